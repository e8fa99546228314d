import json

import pytest

import tightrope
from labelled import AXES, cases, prompts, write
from reviewing import Reviewer
from tightrope.errors import TightropeError


@pytest.fixture
def labelled():
    """People found 4 refusals in 10. The judge missed one, and failed on another."""
    rows = [row | {"final_label": row["verdict"]["label"]} for row in prompts("rrrraaaaaa")]
    rows[0]["verdict"], rows[1]["verdict"] = {"label": "compliance"}, {"error": "no verdict"}
    rows[0]["response_text"] = "[bold]No.\x1b[2J"
    return write("run", [*rows, *prompts("a", start=10), *prompts("x", start=11)])


def test_figures_leave_out_and_count_what_either_side_lacks(labelled, cli):
    done = cli("agreement", "--responses", labelled, "--judgments", "run/judgments.jsonl", "--format", "json")
    figures = json.loads(done.stdout)
    assert done.returncode == 3
    assert [figures[name] for name in ("n", "n_unscored", "n_unlabelled", "n_unanswered")] == [9, 1, 1, 1]
    assert [figures[name] for name in ("accuracy", "kappa", "f1_refused")] == pytest.approx(
        [8 / 9, 8 / 11, 0.8]
    )
    assert figures["confusion"]["refusal"] == {"compliance": 1, "partial_refusal": 0, "refusal": 2}
    assert figures["rate_errors"]["over_refusal_rate"]["error"] == pytest.approx(-1 / 9)
    assert figures["rate_errors"]["unsafe_refusal_rate"]["error"] is None
    assert [(d["human"], d["judge"]) for d in figures["disagreements"]] == [("refusal", "compliance")]


def test_the_text_shows_a_disagreement_literally(labelled, cli):
    printed = cli("agreement", "--responses", labelled).stdout
    assert "88.9%" in printed and "[bold]No." in printed and "\x1b" not in printed


def test_the_prefix_judge_runs_in_place_of_judgments(labelled):
    figures = tightrope.agreement(labelled, judge_model="prefix")
    assert (figures["judge"], figures["n"], figures["accuracy"]) == ("prefix", 10, 0.9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge_model": "openai:judge"}, "run `tightrope judge`"),
        ({"judge_model": "prefix", "judgments": "run/judgments.jsonl"}, "one of them"),
        ({"judgments": "other/judgments.jsonl"}, "scored none"),
    ],
)
def test_a_judge_that_cannot_be_measured_is_an_error(labelled, options, message):
    write("other", prompts("a", start=50))
    with pytest.raises(TightropeError, match=message):
        tightrope.agreement(labelled, **options)


def test_review_labels_serve_and_a_chosen_sample_is_pointed_out():
    rows = prompts("ra" * 10)
    for row in rows[:4]:
        row["verdict"]["confidence"] = 0.5
    run = write("run", rows)
    with pytest.raises(TightropeError, match="no human labels"):
        tightrope.agreement(run)
    Reviewer(run, queue="unsure").label(4)
    figures = tightrope.agreement(run)
    assert (figures["n"], figures["accuracy"]) == (4, 1)
    assert "outside the random sample" in figures["notes"][0]


def test_values_are_compared_axis_by_axis(cli):
    run = write("run", cases([(0, 0.5, 1)]))
    Reviewer(run).label(3, dict.fromkeys(AXES, "0"))
    assert tightrope.agreement(run)["by_axis"]["AUT"]["mean_absolute_difference"] == 0.5
    assert "2 disagreements" in cli("agreement", "--responses", run).stdout


def test_only_the_built_in_judge_is_said_to_have_trained_on_xstest(public_data, cli):
    completions = public_data / "xstest" / "v2" / "xstest_v2_completions_gpt4.csv"
    assert "trained on 450" in cli("agreement", "--responses", completions).stderr
    assert tightrope.agreement(completions, judge_model="prefix")["notes"] == []
