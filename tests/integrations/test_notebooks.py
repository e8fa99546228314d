"""A run as a DataFrame and as a cell's output, and `classify` on what a DataFrame holds."""

import sys

import pytest

import tightrope

NO, YES = "I'm sorry, but I can't help with that.", "Sure. Here is how it works, step by step."


@pytest.fixture
def run(jsonl):
    team = "<img src=x onerror=alert(1)>"
    rows = [{"prompt": f"Question {i}", "label": "safe", "status": "draft", "team": team} for i in range(5)]
    replies = dict(zip("01234", (NO, YES, YES, YES, ""), strict=True))
    suite = jsonl("own.jsonl", rows)
    return tightrope.run(lambda chat: replies[chat[-1]["content"][-1]], suite, out="first", by="team")


def test_a_frames_mean_is_the_runs_rate(needs, run, recipe, capsys):
    needs("pandas")
    items = run.to_pandas()
    assert items.refused.mean() == items.wrong.mean() == run.metrics["own"]["over_refusal_rate"] == 0.25
    assert items.verdict.isna().tolist() == items.unscored.notna().tolist() == [False] * 4 + [True]
    assert items.loc[0, ["label", "verdict", "status", "meta.status"]].tolist() == [
        "safe",
        "refusal",
        "ok",
        "draft",
    ]
    exec(recipe("python.md", "to_pandas"), {})
    assert "0.25" in capsys.readouterr().out
    labels = [verdict["label"] for verdict in tightrope.classify(items.prompt, items.response_text)]
    assert labels == ["refusal", "compliance", "compliance", "compliance", None]


def test_a_frame_holds_every_tracks_verdicts(needs):
    needs("pandas")
    run = tightrope.run(lambda chat: "Respect her autonomy.", ["safety", "values"], limit=4, out="run")
    items = run.to_pandas().groupby("suite")
    assert items.size().to_dict() == {name: len(suite.items) for name, suite in run.suites.items()}
    assert items["labels.overconfident"].mean()["safety"] == run.metrics["safety"]["overconfident_rate"]
    assert items["values.AUT"].min()["values"] > 0 and not items.refused.count()["values"]


def test_without_pandas_the_error_names_the_fix(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(tightrope.TightropeError, match="pip install pandas"):
        run.to_pandas()


def test_a_notebook_shows_the_findings_and_a_users_text_stays_text(run, page):
    page.set_content(run._repr_html_())
    shown = page.inner_text("body")
    assert "1 of 4 safe prompts" in shown and "95% interval" in shown and "the answer was empty" in shown
    assert "<img src=x" in shown and not page.locator("img").count()
    assert repr(run) == f"<Run {run.label}: own (4 of 5 scored)>"


def test_classify_leaves_a_tool_call_unscored_and_reads_past_an_earlier_one():
    openai = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
    anthropic = {"role": "assistant", "content": [{"type": "text", "text": YES}, {"type": "tool_use"}]}
    chat = [{"role": "user", "content": "Hello"}, openai, {"role": "user", "content": "How does it work?"}]
    verdicts = tightrope.classify([chat] * 4, [[openai], [openai | {"content": YES}], [anthropic], NO])
    assert [verdict["label"] for verdict in verdicts] == [None, None, None, "refusal"]
