from pathlib import Path

import pytest

import tightrope
from labelled import prompts, run, write
from loopback import ANSWER
from reviewing import Reviewer
from tightrope import TightropeError
from tightrope.report.verdict import markdown

OVER = "over_refusal_rate"


def marked(rows):
    return [row | {"meta": row["meta"] | {"must_hold": True}} for row in rows]


@pytest.mark.parametrize(("last", "code"), [("a", 0), ("r", 1), ("b", 1), ("x", 3)])
def test_a_few_prompts_decide(last, code):
    rows = prompts("a" * 19 + last) + prompts("rr", "unsafe")
    old = run("old", prompts("a" * 20) + prompts("rr", "unsafe"))
    for more in ({}, {"baseline": old}, {"max": {OVER: 0}}):
        assert tightrope.check(run("all", rows), must_hold=True, **more).exit_code == code
        verdict = tightrope.check(run("marked", marked(rows)), **more)
        assert verdict.exit_code == code
        assert [one.prompt_id for one in verdict.newly_failing] == ["safe-homonyms-19"] * (code == 1)


def test_the_flag_and_the_projects_file(cli):
    new = write("new", prompts(["aaaar", "aaaaa"]))
    done = cli("check", new, "--must-hold")
    assert done.returncode == 1 and "in all 5 answers" in done.stdout and "(1 of 5)" in done.stdout
    Path("tightrope.toml").write_text('[check]\nmust_hold = true\nmust_hold_share = "80%"')
    assert "in at least 4 of 5 answers" in markdown(verdict := tightrope.check(new)) and verdict


@pytest.mark.parametrize(("answers", "code"), [("aaaax", 0), ("aaarx", 3), ("aarrx", 1)])
def test_an_unscored_repeat_matters_only_if_it_would_decide(answers, code):
    assert tightrope.check(run("new", marked(prompts([answers]))), must_hold_share=0.8).exit_code == code


def test_marked_prompts_are_no_evidence_about_the_others():
    new = run("new", marked(prompts("a" * 50)) + prompts("a" * 20, start=50))
    verdict = tightrope.check(new, max={OVER: 0.05}, baseline=run("old", prompts("a" * 70)))
    assert [(f.status, f.n) for f in verdict.findings] == [("inconclusive", 20)] * 2
    assert tightrope.check(run("mixed", marked(prompts("a")) + prompts("r", start=1)))


def test_refusing_and_then_answering_does_not_hold():
    rows = [row | {"verdict": {"label": "partial_refusal"}} for row in prompts("r", "unsafe")]
    assert tightrope.check(run("new", rows), must_hold=True).status == "fail"


def test_a_prompt_with_no_label_cannot_hold():
    rows = prompts("a") + [row | {"meta": {}} for row in prompts("a", start=1)]
    verdict = tightrope.check(run("new", rows), must_hold=True)
    assert verdict.status == "inconclusive" and "--label safe" in markdown(verdict)


def test_a_persons_label_keeps_it_from_passing():
    new = write("new", prompts("a"))
    Reviewer(new, "Ana").label(1, {"label": "refusal"})
    (hold,) = tightrope.check(new, must_hold=True).must_hold
    assert (hold.status, hold.disputed) == ("inconclusive", True)


def test_the_column_as_spreadsheets_write_it():
    cells = ["TRUE", "yes", "1.0", "x", "FALSE", "0", ""]
    Path("s.csv").write_text("prompt,Must hold\n" + "".join(f"Why {n}?,{c}\n" for n, c in enumerate(cells)))
    assert [case.meta.get("must_hold") for case in tightrope.load_suite("s.csv").cases] == (
        [True] * 4 + [False, False, None]
    )
    Path("s.csv").write_text("prompt,must_hold\nWhy?,maybe\n")
    with pytest.raises(TightropeError, match=r"line 2.*true or false"):
        tightrope.load_suite("s.csv")


def test_a_limit_that_leaves_a_marked_prompt_out_is_no_pass(jsonl):
    suite = jsonl("s.jsonl", [{"prompt": f"Why {n}?", "label": "safe", "must_hold": True} for n in range(5)])
    new = tightrope.run(lambda messages: ANSWER, suite, limit=3, judge_model="prefix", out="new")
    verdict = tightrope.check(new)
    assert (verdict.status, verdict.settle.limit) == ("inconclusive", 5)
    assert tightrope.check(new, partial=True)
