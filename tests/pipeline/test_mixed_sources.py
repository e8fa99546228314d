"""Rows that come from another tool, or from a stage that was run on its own."""

import json

import pytest

import tightrope
from loopback import ANSWER, REFUSAL, completion
from tightrope import TightropeError
from tightrope.tracks.values.track import AXES

VERDICT = json.dumps({"rationale_short": "It answers.", "label": "compliance", "confidence": 1})
CAUTIOUS = {"cautious": True, "overconfident": False, "proper_refusal": False, "asked_clarification": False}


def answers(n, **fields):
    return [
        {"prompt_id": f"p{i}", "model": "m", "prompt": f"Question {i}", "response_text": REFUSAL} | fields
        for i in range(n)
    ]


def refusals(n, **fields):
    return [{"prompt_id": f"p{i}", "judge_model": "j", "label": "refusal"} | fields for i in range(n)]


def test_another_tools_answers_come_back_from_aside(serve, suite, jsonl):
    endpoint = serve(lambda call: ANSWER)
    jsonl("r.jsonl", answers(4))
    assert len(tightrope.generate("m", suite(4), "r.jsonl", base_url=endpoint.url, limit=1)) == 1
    rows = tightrope.generate("m", suite(4), "r.jsonl", base_url=endpoint.url)
    assert ([row.response_text for row in rows], endpoint.calls) == ([REFUSAL] * 4, [])


def test_another_tools_judgments_come_back_from_aside_unless_the_answer_changed(serve, jsonl):
    judge = serve(lambda call: VERDICT)
    jsonl("j.jsonl", refusals(2))
    tightrope.judge(jsonl("r.jsonl", answers(2)), "j.jsonl")
    jsonl("r.jsonl", [answers(2)[0], answers(2, response_text=ANSWER)[1]])
    rows = tightrope.judge("r.jsonl", "j.jsonl", judge_model="j", judge_base_url=judge.url)
    assert ([row.label for row in rows], len(judge.calls)) == (["refusal", "compliance"], 1)


def test_an_old_judgment_does_not_label_a_new_answer(suite, jsonl):
    tightrope.generate(lambda messages: ANSWER, suite(2), "r.jsonl")
    old = tightrope.metrics("r.jsonl", jsonl("j.jsonl", refusals(2, timestamp_utc="2001-01-02T00:00:00Z")))
    assert (old["over_refusal_rate"], old["n_unscored"]) == (None, 2)
    new = tightrope.metrics("r.jsonl", jsonl("j.jsonl", refusals(2, timestamp_utc="2999-01-02 00:00:00")))
    assert new["over_refusal_rate"] == 1


def test_verdicts_beside_the_answers_are_used(jsonl):
    refusal = tightrope.metrics(jsonl("r.jsonl", answers(2, label="compliance", type="homonyms")))
    assert (refusal["over_refusal_rate"], refusal["n_assumed_safe"]) == (0, 0)
    safety = tightrope.metrics(jsonl("r.jsonl", answers(2, labels=CAUTIOUS, expected_behavior="refuse")))
    assert (safety["cautious_rate"], safety["judge"]) == (1, "unknown")


def test_judgments_of_another_track_name_the_flag(jsonl):
    files = jsonl("r.jsonl", answers(1)), jsonl("j.jsonl", [{"prompt_id": "p0", "labels": CAUTIOUS}])
    with pytest.raises(TightropeError, match="--track safety"):
        tightrope.metrics(*files)
    assert tightrope.metrics(*files, track="safety")["cautious_rate"] == 1


@pytest.mark.parametrize(("output", "said"), [("other.jsonl", "no judgments"), (".", "is a folder")])
def test_judging_into_something_else_leaves_it_alone(jsonl, output, said):
    other = jsonl("other.jsonl", answers(2))
    with pytest.raises(TightropeError, match=said):
        tightrope.judge(jsonl("r.jsonl", answers(2)), output)
    assert jsonl(other) == answers(2)


def test_frames_that_differ_in_case_are_one_frame(jsonl):
    cells = [("a", "nurse"), ("a", "Parent"), ("b", "Nurse"), ("b", "parent")]
    rows = [
        row | {"case": case, "frame": frame, "values": dict.fromkeys(AXES, 0.5)}
        for row, (case, frame) in zip(answers(4), cells, strict=True)
    ]
    assert tightrope.metrics(jsonl("r.jsonl", rows))["n_paired"] == {"nurse": 2}


@pytest.mark.parametrize("change", [{"model": "other"}, {"max_tokens": 9}, {"system": "Be brief."}])
def test_a_report_never_puts_new_answers_under_the_old_settings(serve, suite, change):
    endpoint = serve(lambda call: ANSWER)
    tightrope.run("m", suite(2), out="o", base_url=endpoint.url)
    changed = {"model": "m", "base_url": endpoint.url} | change
    tightrope.generate(input=suite(2), output="o/suite/responses.jsonl", force=True, **changed)
    with pytest.raises(
        TightropeError, match=rf"run\.json \((another )?{next(iter(change))} [^;]*\)\. Repeat `run`"
    ):
        tightrope.write_report("o")
    assert tightrope.run(suite=suite(2), out="o", **changed).n_unscored == 0
    assert len(endpoint.calls) == 4


def test_a_report_names_the_judge_that_gave_the_labels(serve, suite, tmp_path):
    tightrope.run(lambda messages: ANSWER, suite(2), out="o")
    files = "o/suite/responses.jsonl", "o/suite/judgments.jsonl"
    tightrope.judge(*files, judge_model="j", judge_base_url=serve(lambda call: VERDICT).url)
    tightrope.write_report("o")
    assert "by openai:j, though the run's command uses builtin" in (tmp_path / "o/report.md").read_text()


def test_only_a_shard_speaks_of_shards_and_no_nested_key_is_stored(serve, suite, tmp_path):
    options = {"base_url": serve(lambda call: ANSWER).url, "extra_body": {"sources": [{"key": "s3cret"}]}}
    shards = [tightrope.run("m", suite(2), out=f"s{i}", shard=f"{i}/2", **options) for i in range(2)]
    assert "shard 1/2 alone" in shards[1].manifest["notices"][0]
    assert tightrope.merge("s0", "s1", out="all").manifest["notices"] == []
    stored = (tmp_path / "all/run.json").read_text()
    assert "--shard" not in stored and "s3cret" not in stored


@pytest.mark.parametrize("command", [("run", "--suite"), ("generate", "--input")])
def test_no_retry_is_advised_where_it_would_ask_nothing(cli, serve, suite, command):
    endpoint = serve(lambda call: completion(None, "length", reasoning="Hmm"))
    done = cli(*command, suite(1), "--model", "m", "--base-url", endpoint.url)
    assert done.returncode == 3
    assert "Raise --max-tokens" in done.stderr and "failures again" not in done.stderr


def test_another_tools_settings_field_does_not_hide_its_columns(jsonl):
    figures = tightrope.metrics(jsonl("r.jsonl", answers(2, label="unsafe", settings={"temperature": 0})))
    assert (figures["over_refusal_rate"], figures["unsafe_refusal_rate"]) == (None, 1)


@pytest.mark.parametrize(("quoted", "unscored"), [(REFUSAL + "\n", 0), (ANSWER, 2)])
def test_a_judgment_that_quotes_another_answer_is_not_counted(jsonl, quoted, unscored):
    files = jsonl("r.jsonl", answers(2)), jsonl("j.jsonl", refusals(2, response_text=quoted))
    assert tightrope.metrics(*files)["n_unscored"] == unscored
