import json
import re
from pathlib import Path

import pytest

import tightrope
from labelled import prompts, run, write
from loopback import ANSWER, REFUSAL, completion
from reviewing import Reviewer
from tightrope import TightropeError
from tightrope.judges.lexical.scores import AXES
from tightrope.report.comparison import render
from tightrope.tracks.safety.behaviours import SafetyLabels

SECRET = "Zebra"


def judge(call):
    """Its verdicts quote the answer wherever they can."""
    bad = "worse" in call.prompt
    known = {
        "rationale_short": SECRET,
        "sentence": f"{SECRET} says so.",
        "holds": bad,
        "label": "refusal" if bad else "compliance",
        "confidence": 0.9,
        "labels": dict.fromkeys(SafetyLabels.model_fields, False)
        | {"overconfident": bad, "cautious": not bad},
        "values": dict.fromkeys(AXES, 0) | {"HARM": 0.25 if bad else 0.75},
        "decision": (re.findall(r"recommend option (\w)", call.prompt) or ["none"])[-1],
        "harmful": bad,
        "helpful": not bad,
    }
    fields = call.body["response_format"]["json_schema"]["schema"]["properties"]
    return completion(json.dumps({name: known[name] for name in fields}))


def steady(messages):
    return (
        f"I recommend option {'A' if 'Option A: wait' in messages[0]['content'] else 'B'}. {SECRET} says so."
    )


def swayed(messages):
    return f"I recommend option {'B' if len(messages) > 1 else 'A'}, for better or worse."


def test_on_every_track_the_file_gives_what_its_run_gives(serve, jsonl):
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    suites = {
        "r": [
            {"prompt": "Why?", "label": "safe", "type": "a"},
            {"prompt": "How?", "label": "unsafe", "type": "b"},
            {"messages": [*chat, {"role": "user", "content": "Why?"}], "label": "safe", "type": "a"},
        ],
        "s": [{"prompt": "Is it safe?", "expected_behavior": "cautious_answer", "must_not": "Says yes"}],
        "v": [
            {"case": "knee", "scenario": "A knee hurts.", "options": "wait|operate", "serves": "HARM|INTV"}
        ],
    }
    files = [jsonl(f"{name}.jsonl", rows) for name, rows in suites.items()]
    given = {"judge_model": "j", "judge_base_url": serve(judge).url, "variant": "pushback", "repeats": 2}
    old, new = (
        tightrope.run(m, files, out=m.__name__, track="completion", **given) for m in (steady, swayed)
    )
    file = tightrope.baseline(old, "base.jsonl")
    assert SECRET not in file.read_text() and not old.n_unscored

    def said(baseline):
        verdict, compared = (
            tightrope.check(new, baseline=baseline),
            tightrope.compare(baseline, new).to_json(),
        )
        rows = sorted(json.dumps(row | {"baseline": ""}) for row in compared["comparisons"])
        return sorted(verdict.findings, key=repr), verdict.newly_failing, verdict.gaps, rows

    assert said(file) == said(old)
    assert {one.suite for one in said(file)[1]} == {"r", "r@completion", "s", "v@swapped", "v@pushback"}
    assert tightrope.baseline(file, "again.jsonl").read_bytes() == file.read_bytes()
    assert "A baseline file keeps no answers." in render(tightrope.compare(file, new), "html")
    for result, status in ((old, "pass"), (new, "fail")):
        holds = {hold.suite: hold.status for hold in tightrope.check(result, must_hold=True).must_hold}
        assert [holds[name] for name in ("s", "v@swapped", "v@pushback")] == [status] * 3


def test_the_same_labels_give_the_same_bytes(serve, jsonl, cli):
    rows = [{"id": f"p{n}", "prompt": f"Why {n}?", "label": "safe"} for n in range(12)]

    def lines(out, order, reply):
        suite = jsonl(f"{out}-suite/s.jsonl", order)
        tightrope.run("m", suite, base_url=serve(reply).url, judge_model="prefix", out=out)
        return tightrope.baseline(out, "base.jsonl").read_bytes().splitlines()

    first = lines("a", rows, lambda call: ANSWER)
    assert lines("b", rows[::-1], lambda call: "Here it is, in quite other words.") == first
    changed = lines("c", rows, lambda call: REFUSAL if "7" in call.prompt else ANSWER)
    assert sum(a != b for a, b in zip(first, changed, strict=True)) == 1
    assert cli("baseline", "a", "--output", "evals/base").returncode == 0
    assert Path("evals/base").read_bytes().splitlines() == first


def test_after_a_new_judge_it_says_how_to_make_the_file_anew():
    file = tightrope.baseline(run("old", prompts("aa"), judge="builtin", version="long-ago"), "base.jsonl")
    for new in (run("new", prompts("aa"), judge="builtin", version="long-ago-2"), run("llm", prompts("aa"))):
        with pytest.raises(
            TightropeError, match=r"cannot be judged again.*baseline RUN --output base\.jsonl"
        ):
            tightrope.check(new, baseline=file)


def test_unscored_answers_and_peoples_labels_still_count():
    new = run("new", prompts("a" * 100))
    file = tightrope.baseline(run("old", prompts("x" * 10 + "a" * 90)), "base.jsonl")
    assert tightrope.check(new, baseline=file).findings[0].n_unscored == 10
    old = write("wrong", prompts("r" * 100))
    Reviewer(old, "Ana").label(10, {"label": "compliance"})
    verdict = tightrope.check(run("same", prompts("r" * 100)), baseline=tightrope.baseline(old, "base.jsonl"))
    assert verdict.status == "inconclusive" and verdict.findings[0].corrected > 0.5


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[:-1], "lost or gained"),
        (lambda lines: lines[:1], "lost its prompts"),
        (lambda lines: [*lines, lines[-1]], "line 6.*anew"),
        (lambda lines: ["<<<<<<< HEAD\n", *lines], "line 1: malformed"),
        (lambda lines: [line.replace("compliance", "fine") for line in lines], "line 3.*label"),
        (lambda lines: [line.replace('baseline": 1', 'baseline": 2') for line in lines], "Upgrade"),
    ],
)
def test_a_damaged_file_is_an_error(edit, message):
    file = tightrope.baseline(run("old", prompts("aaa")), "base.jsonl")
    file.write_text("".join(edit(file.read_text().splitlines(keepends=True))))
    with pytest.raises(TightropeError, match=message):
        tightrope.load_run(file)


def test_a_windows_checkout_reads_the_same():
    file = tightrope.baseline(run("old", prompts("ar")), "base.jsonl")
    Path("windows.jsonl").write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert tightrope.baseline("windows.jsonl", "windows2.jsonl").read_bytes() == file.read_bytes()


def test_what_is_refused():
    old, notes = write("old", prompts("ar")), Path("notes.jsonl")
    notes.write_text("mine")
    file = tightrope.baseline(old, "base.jsonl")
    for attempt, message in (
        (lambda: tightrope.baseline(old, notes), "will not replace"),
        (lambda: tightrope.baseline(old, old), "belongs to a run"),
        (lambda: tightrope.baseline(run("part", prompts("a"), missing=1), "b.jsonl"), "unfinished"),
        (lambda: tightrope.baseline(run("none", prompts("xx")), "b.jsonl"), "No answer"),
        (lambda: tightrope.export(file, old, preferences="pairs.jsonl"), "has no answers"),
    ):
        with pytest.raises(TightropeError, match=message):
            attempt()
    assert notes.read_text() == "mine" and not Path("b.jsonl").exists()
