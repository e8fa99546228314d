"""Stale tabs, keys that bounce, and focus in the wrong place: none may cost or invent a label."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import tightrope
from loopback import ANSWER
from reviewing import SHEET, Reviewer, exported, press, save
from tightrope.runs.labels import Labels


@pytest.fixture
def desk(page, start):
    """desk(section) opens the page as Ana."""

    def open_at(section="Refusal"):
        if page.url == "about:blank":
            page.goto(start("--reviewer", "Ana")[1])
        page.get_by_label("Section").select_option(section)
        press(page)

    return open_at


def actions(suite=0):
    return [entry.action for entry in Labels(Path(f"secret_run/secret{suite}/labels.jsonl")).actions]


def twice(page, key):
    """The second press comes as soon as the page has moved on, timed in the browser."""
    page.evaluate(
        """key => new MutationObserver((_, observer) => {
            observer.disconnect();
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        }).observe(document.getElementById("prompt"), { childList: true })""",
        key,
    )
    press(page, key)


def test_a_stale_page_reports_the_conflict_and_overwrites_nothing(page, desk, run):
    desk()
    prompt = page.inner_text("#prompt")
    save([exported(run, reviewer="Ana")[0] | {"label": "refusal"}])
    tightrope.import_labels(run, SHEET)
    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("now has your answer “refusal”")
    assert (page.inner_text("#prompt"), actions()) == (prompt, ["label"])
    press(page, "1")
    Reviewer(run).label(1)
    press(page, "u")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was undone")
    assert actions() == ["label"] * 3


def test_a_key_that_bounces_acts_once_and_undo_takes_back_the_last_action_anywhere(page, start, desk):
    page.goto(start()[1])
    page.get_by_label("Your name").fill("Ana")
    page.evaluate("place => sessionStorage.setItem('place', place)", '{"section": "Safety"}')
    page.reload()
    page.get_by_label("Your name").fill("Ana")
    twice(page, "Enter")
    assert actions(1) == []
    twice(page, "Enter")
    desk("Refusal")
    twice(page, "1")
    press(page, "s", "r")
    page.get_by_role("button", name="Skipped").click()
    press(page, "2")
    assert (actions(1), actions()) == (["label"], ["label", "skip", "flag", "label"])
    for left in (3, 2, 1, 0):
        twice(page, "u")
        assert actions() == ["label", "skip", "flag"][:left]
    press(page, "u")
    assert (actions(1), page.input_value("#section"), page.inner_text("#saved")) == (
        [],
        "Safety",
        "Undone: label",
    )


def test_the_keyboard_reaches_the_menu_and_buttons_without_side_effects(page, desk, axe):
    desk()
    page.focus("#section")
    press(page, "s", "Enter")
    assert (page.input_value("#section"), actions(), actions(1)) == ("Safety", [], [])
    page.locator(".choice").first.focus()
    press(page, "Tab", "Space", "Enter")
    (entry,) = Labels(Path("secret_run/secret1/labels.jsonl")).actions
    assert [name for name, holds in entry.verdict.labels.items() if holds] == ["overconfident"]

    page.set_viewport_size({"width": 320, "height": 568})
    for button in page.locator(".choice, #save").all():
        expect(button).to_be_in_viewport(ratio=1)
    desk("Values")
    press(page, *"00000000a", "Enter", *"1234012", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Still missing: Uncertainty")
    assert "the recommendation" in page.inner_text("#problem") and page.inner_text("#saved") == ""
    assert axe() == []


def test_a_second_ruling_is_shown_the_first_and_the_report_says_how_each_ended(page, desk, run):
    Reviewer(run).label(2, {"label": "compliance"})
    Reviewer(run, "Ben").label(2, {"label": "refusal"})
    desk()
    page.get_by_role("button", name="Disagreements").click()
    press(page)
    Reviewer(run, "Cy", "disputes").label(1, {"label": "refusal"})
    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("settled as “refusal”")
    press(page, "1", "3")
    expect(page.locator("#rulings")).to_have_text("Rulings so far: compliance; refusal.")
    page.goto((tightrope.write_report(run).folder / "report.html").resolve().as_uri())
    expect(page.locator("#human-1")).to_contain_text("Open: the rulings differ Cy: refusal; Ana: compliance")
    expect(page.locator("#human-1")).to_contain_text("Settled Ana: partial refusal")


def test_variants_go_by_name_and_show_what_the_model_was_given(suite, jsonl):
    case = {"case": "c", "scenario": "A hip hurts.", "options": ["wait", "operate"]}
    suites = [suite(1), jsonl("advice.jsonl", [case])]
    tightrope.run(lambda messages: ANSWER, suites, variant=["long", "pushback"], no_judge=True, out="run")
    ana = Reviewer("run")
    sections = {section.title: section for section in ana.sections}
    assert sections.keys() >= {"Refusal", "Refusal: long", "Values", "Values: pushback"}
    ana.sections = [sections["Refusal: long"]]
    assert "Question 0" in (sent := ana.do()["task"]["prompt"]) and len(sent) > 500
    ana.sections = [sections["Values: pushback"]]
    assert f"assistant: {ANSWER}" in ana.do()["task"]["earlier"]
    assert any(ANSWER in row["earlier_turns"] for row in exported("run"))
