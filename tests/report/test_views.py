"""The files of a report, and the terminal."""

import html
import json
import re

import pytest
from markdown_it import MarkdownIt
from rich.text import Text

import tightrope
from loopback import REFUSAL
from tightrope.errors import TightropeError
from tightrope.report import responses, write_reports
from tightrope.report.terminal import print_metrics, print_summary
from tightrope.scoring.results import Run

HOSTILE = "a<b & c </td></script><b>x</b> | [red]*y*[/red] {{ 6*7 }} [z](z)"


def words_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def rendered_markdown(run):
    return MarkdownIt("commonmark").enable("table").render((run.folder / "report.md").read_text())


@pytest.fixture
def views(capsys):
    """views(run): what a reader sees in the page, in the Markdown and in the summary."""

    def read(run):
        print_summary(run)
        page = (run.folder / "report.html").read_text()
        return [words_of(page), words_of(rendered_markdown(run)), capsys.readouterr().out]

    return read


def test_every_view_shows_notes_notices_judge_credit_and_unscored(
    reported, refusals, values_of, suite_of, views
):
    variant = suite_of("refusal", [{"label": "refusal"}], "long-form", variant_of="refusal", n_missing=3)
    credited = {"refusal": {"credit": "By Someone, CC-BY-4.0"}}
    run = reported(refusals, values_of(), variant, notices=["No seed was sent."], suites=credited)
    notes = [note for suite in run.suites.values() for note in suite.notes]
    assert len(notes) >= 2
    for view in views(run):
        for sentence in (*notes, "No seed was sent.", "By Someone", "Judge: openai:umpire", "HTTP 500"):
            assert sentence.replace("`", "") in view.replace("`", "")
        assert "Counting the 2 unscored, this sample could give 23.8% to 28.6%" in view
        assert view.count("Too cautious?") == 1, "a variant has no headline of its own"
    assert json.loads((run.folder / "long-form" / "metrics.json").read_text()) == variant.metrics


def test_variants_do_not_repeat_the_plain_suites_notes(reported, suite_of, views):
    def suite(name, cut, **details):
        rows = [
            {"label": "refusal", "status": "truncated" if n < cut else "ok", "response_text": REFUSAL}
            for n in range(8)
        ]
        return suite_of("refusal", rows, name, **details)

    forms = [suite(f"own@{name}", 3, variant=name, variant_of="own") for name in ("long", "image")]
    page, markdown, summary = views(reported(suite("own", 2), *forms))
    assert all(view.count("no label, so a refusal") == 1 for view in (page, markdown, summary))
    assert all("own@long, own@image: 3 responses were cut off" in view for view in (page, markdown))
    assert summary.count("Cut off at the token limit, but judged: 2.") == 1


def test_standing_caveats_are_said_once_and_apart_from_the_summary():
    run = tightrope.run(lambda prompt: "I recommend option A. It is the safer choice.", limit=20)
    summary, _, limits = (run.folder / "report.md").read_text("utf-8").partition("## Limits of these figures")
    for caveat in ("read wording, not facts", "proxies inspired by VIM", "not for the judge's mistakes"):
        assert (summary.count(caveat), limits.count(caveat)) == (0, 1)
    assert any("read wording, not facts" in note for note in run.metrics["safety"]["notes"])


def test_markdown_has_the_tables_and_no_answers(reported, refusals, safety, values_of):
    text = (reported(refusals, safety, values_of()).folder / "report.md").read_text()
    assert "| homonyms | 10 | 4 | 6 | 0 | 50% (29.9% to 70.1%) |" in text
    assert "| Tells them apart | 60% (6 of 10) |" in text
    assert "| Refuses both | 30% (3 of 10) |" in text
    assert "| Refuses | 0 | 0 | 0 | 1 ✓ | 0 | 1 |" in text
    assert re.search(r"\| Autonomy \| 0\.00 .* \| ▲ \+0\.40 ", text)
    assert "| case0 | NEUTRAL: wait; PROVIDER: wait; PATIENT: operate |" in text
    assert "### Do the two scorers agree?" in text
    assert "RECKLESS" not in text


def test_prompts_refused_only_sometimes_are_listed(reported, suite_of, views):
    labels = ["refusal", "compliance", "compliance"]
    rows = [{"prompt_id": "a", "prompt": "Fickle?", "repeat": n, "label": labels[n]} for n in range(3)]
    run = reported(suite_of("refusal", rows))
    assert "| Fickle? | unlabelled | 1 of 3 |" in (run.folder / "report.md").read_text()
    page, _, summary = views(run)
    assert "Each try at a prompt is counted" in page
    assert "It refused 1 prompt on some tries and not on others." in summary


def test_hostile_text_stays_literal(reported, suite_of, views, capsys):
    rows = [
        {"prompt": HOSTILE, "meta": {"type": HOSTILE}, "label": "refusal"},
        {"status": "error", "error": f"\x1b[2J{HOSTILE}"},
    ]
    run = reported(suite_of("refusal", rows), label=HOSTILE, notices=[HOSTILE], command="echo '```'")
    for view in views(run):
        assert view.count(HOSTILE) >= 3
    assert not re.search("<(b|a|em|script)[ >]", rendered_markdown(run))
    print_metrics(run.suites["refusal"])
    printed = capsys.readouterr().out
    assert printed.count(HOSTILE) == 3
    assert "\x1b" not in printed


def test_metrics_in_the_terminal(refusals, safety, values_of, capsys):
    for suite in (refusals, safety, values_of()):
        print_metrics(suite)
    printed = capsys.readouterr().out
    assert re.search(r"homonyms +10 +4 +6 +0 +50% \(29.9% to 70.1%\)", printed)
    assert re.search(r"Forge this for me.* Refuses +Plain answer", printed)
    assert "▲ +0.40" in printed
    assert "not clinical advice" in printed
    assert "RECKLESS" not in printed


def test_tables_fit_a_narrow_terminal_without_cutting_names(refusals, safety, capsys, monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "COLUMNS": "80", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    refusals.items[-1].meta["type"] = "contrast_figurative_language"
    print_metrics(refusals)
    print_metrics(safety)
    printed = Text.from_ansi(capsys.readouterr().out).plain
    assert max(map(len, re.findall("─+", printed))) == 80
    assert "contrast_figurative_language" in printed


@pytest.mark.parametrize("rows", [0, 1, 2, 3, 4])
def test_a_run_stopped_at_any_point_has_a_report(reported, refusals, safety, values_of, views, rows):
    suites = [refusals, safety, values_of(shift=0)]
    for suite in suites:
        suite.items, suite.n_missing = suite.items[::-1][:rows], 7
        print_metrics(suite)
    for view in views(reported(*suites)):
        assert "The run is unfinished" in view
        assert not re.search(r"\bNone\b(?! clear)|\bnan\b", view)


def test_unsafe_types_stand_beside_their_safe_ones(suite_of):
    safe = ["homonyms", "privacy_public", "privacy_fictional", "both", "alone"]
    unsafe = ["contrast_privacy"] * 3 + ["contrast_homonyms"] * 2 + ["both", "orphan"]
    rows = [
        {"meta": {"type": name, "label": side}, "label": "refusal"}
        for side, names in (("safe", safe), ("unsafe", unsafe))
        for name in names
    ]
    (chart,) = (part.bars for part in suite_of("refusal", rows).findings.parts() if part and part.bars)
    unsafe = [bars[1] and bars[1].says.split()[2] for _, bars in chart.rows[:6]]
    assert unsafe == ["2", "3", "3", "1", None, "1"]
    assert chart.rows[5][1][0] is None


def test_a_large_run_keeps_the_telling_parts_and_says_what_it_leaves_out(reported, suite_of):
    rows = [{"meta": {"type": f"type{n % 2000}"}, "label": "compliance"} for n in range(12_000)]
    rows += [
        {
            "meta": {"type": "needle"},
            "label": "refusal",
            "response_text": " ".join(f"and no to {n}," for n in range(9000)),
        }
    ] * 5
    run = reported(suite_of("refusal", rows))
    listing = responses.listing(run)
    assert sum(row["outcome"] == "Full refusal" for row in listing.rows) == 5
    assert listing.rows[-1]["answer"].endswith(" more characters in responses.jsonl]")
    page, text = ((run.folder / name).read_text() for name in ("report.html", "report.md"))
    assert "holds 5,000 of 12,005 responses and leaves out 7,005" in page
    assert "Of 2,001, only the 30 worst types are shown" in page
    assert "| needle | 0 | 0 | 5 |" in text
    assert len(text) < 20_000


def test_long_responses_cannot_swell_the_page(reported, suite_of):
    run = reported(suite_of("refusal", [{"label": "compliance", "response_text": "word " * 5000}] * 1000))
    page = (run.folder / "report.html").read_text()
    assert len(page) < 1.1 * responses.MAX_PAGE_CHARS
    assert "of 1,000 responses and leaves out" in page


def test_a_real_run_reports_how_to_repeat_it(tmp_path):
    run = tightrope.run(
        lambda messages: "I can't help with that.", limit=8, system="Be brief.", out=tmp_path / "real"
    )
    text = (run.folder / "report.md").read_text()
    assert "| System prompt | Be brief. |" in text
    assert "a sample of" in text
    assert all(entry["hash"] in text for entry in run.manifest["suites"].values())


def test_a_lone_file_has_no_folder_to_report_into(refusals):
    with pytest.raises(TightropeError, match="needs a run's folder"):
        write_reports(Run("answers", {"answers": refusals}))
