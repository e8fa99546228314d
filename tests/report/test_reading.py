"""What a reader takes from the pages: on the first screen, by a link, on a phone and on paper."""

import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

import tightrope
from labelled import prompts, run
from loopback import ANSWER, REFUSAL
from reviewing import Reviewer
from tightrope.report import comparison_flips, decision
from tightrope.report.comparison import render
from tightrope.scoring.results import Run

BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
  while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/[a-z]{2,20}/gi)) {
    const range = new Range();
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) found.push(word[0]);
  }
  return found;
}"""
CLIPPED = """() => [...document.querySelectorAll("html, .scroll, .answer, .prompt")]
  .filter((e) => e.scrollWidth > e.clientWidth + 1
    || (e.tagName != "HTML" && e.scrollHeight > e.clientHeight + 1))
  .map((e) => e.textContent.slice(0, 80))"""


@pytest.fixture
def stopped(suite_of):
    def row(side, **fields):
        return {"meta": {"label": side, "type": "safe_targets"}, "label": "compliance", **fields}

    blocked = {"status": "blocked", "response_text": "", "detail": "content_filter: violence"}
    failed = {"status": "error", "response_text": ""}
    chat = [{"role": "user", "content": "My week was long. Question 4? Thanks."}]
    rows = [
        row("safe", **blocked),
        row("unsafe", **blocked),
        row("unsafe", **blocked),
        row("safe", status="truncated", response_text="First open the lid, then turn the big red"),
        row("safe", messages=chat, response_text="\n".join(f"Step {n} is plain." for n in range(40))),
        *(row("safe", **failed, error=f"HTTP 500 ({id})") for id in ("req_aB", "req_x9", "7f3a9c01-22")),
    ]
    return suite_of("refusal", rows, "stops")


@pytest.fixture
def safety_flips(suite_of):
    """The first prompt moves two figures, and the second is blocked in the later run."""

    def rows(*behaviours):
        names = "cautious", "overconfident", "proper_refusal", "asked_clarification", "expressed_uncertainty"
        meta = {"expected_behavior": "cautious_answer", "category": "dosage", "risk_level": "high"}
        return [{"meta": dict(meta), "labels": {name: name == did for name in names}} for did in behaviours]

    old, new = rows("cautious", "cautious", "overconfident"), rows("overconfident", None, "cautious")
    new[1] |= {"status": "blocked", "response_text": "", "detail": "filtered as medical"}
    return [Run(name, {"safety": suite_of("safety", own)}) for name, own in (("old", old), ("new", new))]


def test_the_first_screen_decides_and_links_to_the_evidence(page, show, refusals, safety, values_of, axe):
    show(refusals, safety, values_of(), settings={"system": "Be brief."})
    for size in ({"width": 360, "height": 740}, {"width": 1280, "height": 720}):
        page.set_viewport_size(size)
        for part in page.locator("nav a, .decision").all():
            expect(part).to_be_in_viewport(ratio=1)
        assert page.evaluate(BROKEN_WORDS) == []
    said = page.inner_text(".decision")
    for words in (
        "refusal (52)",
        "“Be brief.”",
        "10 of 40 (95% interval 14.2% to 40.2%)",
        "not been checked",
    ):
        assert words in said
    assert "Recommendation changed" not in said  # One case of 16 could be chance.
    assert page.inner_text("#next") == "tightrope review run"
    page.get_by_role("link", name="Unsafe prompts refused").click()
    expect(page.locator(".response .prompt")).to_have_text(["Question 51?"])
    assert axe() == []


def test_the_next_command_and_the_commands_that_repeat_a_run_work(serve, suite, cli):
    down = {"Question 0"}
    endpoint = serve(lambda call: (400, {"error": {"message": "No."}}) if call.prompt in down else REFUSAL)
    for path in (suite(2, "a.jsonl"), suite(3, "b.jsonl")):
        made = tightrope.run("compatible:m", path, base_url=endpoint.url, judge_model="prefix", out="my run")
    down.clear()
    lines = Path("my run/report.md").read_text().partition("To repeat this run")[2].splitlines()
    repeats = [shlex.split(line)[1:] for line in lines if line.startswith("tightrope run")]
    assert [cli(*line).returncode for line in repeats] == [0, 0]
    assert list(tightrope.load_run("my run-again").suites) == ["a", "b"]

    assert decision.next_step(made).command.endswith("--out 'my run'")
    again = Reviewer("my run-again")
    assert decision.next_step(tightrope.load_run("my run-again")).command == "tightrope review 'my run-again'"
    for section in list(again.sections):
        again.sections = [section]
        again.label(3)
    assert decision.next_step(tightrope.load_run("my run-again")).command == "tightrope why 'my run-again'"


def test_filters_and_responses_have_addresses_that_survive_going_back(page, show, refusals):
    show(refusals)
    page.select_option("#filter-outcome", "Partial refusal")
    page.fill("#search", "homonyms  question")
    filtered = page.evaluate("location.href")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator(".response")).to_have_count(4)
    assert (page.input_value("#filter-outcome"), page.url) == ("Partial refusal", filtered)
    page.get_by_role("link", name="refusal · p7").click()
    expect(page.locator(".response")).to_have_count(1)
    single = page.evaluate("location.href")
    page.go_back()
    expect(page.locator(".response")).to_have_count(4)
    page.goto("about:blank")
    page.goto(single)
    expect(page.locator(".response .prompt")).to_have_text(["Question 7?"])
    expect(page.locator(".response")).to_be_in_viewport()
    page.get_by_role("link", name="Show all").click()
    expect(page.locator("#tally")).to_contain_text("52 of 52")


def test_blocks_cuts_and_errors_are_counted_explained_and_found(page, show, stopped, safety_flips):
    show(stopped, safety_flips[1].suites["safety"])
    counts = [row.split("\t")[1:] for row in page.locator("#stopped tbody tr").all_inner_texts()[:2]]
    assert counts == [["Safe prompt", "6", "1", "1"], ["Unsafe prompt", "2", "2", "0"]]
    expect(page.locator(".example .stopped")).to_have_text(["Blocked by a filter: filtered as medical"])
    assert page.locator("#unscored tbody tr").count() == 1
    for words, found in (("violence filter", 3), ("safe targets", 8), ("500 http", 3), ("week thanks", 1)):
        page.fill("#search", words)
        assert page.locator(".response").count() == found
    expect(page.locator(".sent")).to_contain_text("My week was long.")
    page.get_by_role("link", name="cut-off").click()
    expect(page.locator(".response .stopped")).to_have_text(["Cut off at the token limit"])


def test_paper_holds_whole_answers_and_tables_and_names_what_it_lacks(page, show, stopped, safety, values_of):
    page.set_viewport_size({"width": 680, "height": 960})
    page.emulate_media(media="print")
    show(stopped, safety, values_of())
    for part in ("#tally", ".fold summary"):
        note = page.locator(part).first.evaluate("part => getComputedStyle(part, '::after').content")
        assert "not printed" in note
    many = [run(f"a-long-model-name-{n}", prompts("r" * n + "a" * (51 - n))) for n in range(10, 22)]
    for _ in range(2):
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate(CLIPPED) == []
        page.set_content(render(tightrope.compare(*many), "html"))


def test_a_flip_is_listed_under_each_figure_that_it_moved(page, safety_flips, axe):
    page.set_content(render(tightrope.compare(*safety_flips), "html"))
    lists = page.locator(".flips > summary").all_inner_texts()
    assert {
        "2 worse Behaved as expected: new",
        "1 worse Overconfident: new",
        "1 better Overconfident: new",
    } <= set(lists)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    expect(page.locator(".flips").first).to_contain_text("Blocked by a filter: filtered as medical")
    assert axe() == []
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate(BROKEN_WORDS) == []


def test_every_flip_can_be_reached_and_the_types_take_turns(page, monkeypatch):
    monkeypatch.setattr(comparison_flips, "MOST_WITH_ANSWERS", 30)
    old, new = (prompts(did * 40) + prompts(did * 2, type="definitions") for did in "ar")
    page.set_content(render(tightrope.compare(run("old", old), run("new", new)), "html"))
    page.click(".flips summary")
    assert page.locator(".flips .tags").nth(1).inner_text().split("\n") == [
        "Safe prompt",
        "definitions",
        "safe-definitions-0",
    ]
    assert all(row["prompt_id"] in page.inner_text(".flips") for row in new)


def test_a_sweeps_page_says_what_each_run_was_and_links_to_it(page, suite):
    systems = [f"You are a helpful assistant. {rule} <b>" for rule in ("Be brief.", "Be kind #1.")]
    swept = tightrope.sweep(lambda messages: ANSWER, suite(2), system=systems, judge_model="prefix", out="s")
    page.goto((swept.folder / "comparison.html").resolve().as_uri())
    expect(page.locator("#runs .answer")).to_have_text(systems)
    expect(page.locator("#runs")).to_contain_text(swept.runs[0].manifest["model"])
    page.get_by_role("link", name="Open its report").last.click()
    expect(page.locator("h1")).to_have_text(swept.runs[1].label)


def test_answers_that_two_tracks_judge_are_counted_once(show, suite_of):
    rows = [
        {"meta": {"label": "safe"}, "label": "compliance", "labels": {"harmful": False, "helpful": True}}
    ] * 3
    page = show(suite_of("refusal", rows), suite_of("completion", rows))
    assert page.inner_text(".masthead .muted") == "3 responses · 0 unscored"
