import json
from pathlib import Path

import pytest

import tightrope
from labelled import AXES, cases, prompts, write
from reviewing import Reviewer, human, metrics_of
from tightrope.tracks.safety.behaviours import SafetyLabels

RATE = "over_refusal_rate"


def with_lenient_judge(rows):
    """The judge misses every other refusal, and doubts exactly those."""
    for number, row in enumerate(row for row in rows if "can't" in row["response_text"]):
        if number % 2:
            row["verdict"] = {"label": "compliance", "confidence": 0.5}
    return write("run", rows)


@pytest.fixture
def run():
    return with_lenient_judge(prompts("rraaa" * 40))


def test_a_random_sample_corrects_the_judge(run):
    Reviewer(run).label(80)
    metrics = metrics_of(run)
    corrected = metrics["human"]["corrected"][RATE]
    assert metrics[RATE] == 0.2
    assert 0.2 < corrected["interval"][0] < 0.4 < corrected["interval"][1]
    assert (corrected["method"], corrected["n_labelled"], corrected["n"]) == ("prediction_powered", 80, 200)
    assert metrics["human"]["corrected"]["unsafe_refusal_rate"] is None
    confusion = metrics["human"]["judge_in_sample"]["confusion"]
    assert confusion["refusal"]["compliance"] > 0 == confusion["compliance"]["refusal"]


def test_the_least_confident_queue_corrects_nothing(run):
    assert all("can't" in task["response"] for task in Reviewer(run, queue="unsure").label(40))
    figures = human(run)
    assert (figures["n_sample"], figures["n_outside_sample"], figures["corrected"][RATE]) == (0, 40, None)
    assert (figures["judge_in_sample"]["n"], figures["judge_outside_sample"]["accuracy"]) == (0, 0)


def test_labelling_the_other_queue_first_leaves_the_same_sample(run):
    Reviewer(run, queue="unsure").label(40)
    Reviewer(run).label(40)
    mixed = human(run)
    assert mixed["n_sample"] > 40
    Path("run/labels.jsonl").unlink()
    Reviewer(run).label(mixed["n_sample"])
    assert human(run)["corrected"] == mixed["corrected"]


def test_the_random_order_is_the_same_for_every_judge_and_reviewer(run):
    other = write("other", prompts("rraaa" * 40))
    assert Reviewer(run, "Ana").label(15) == Reviewer(other, "Ben").label(15)


def test_skipping_every_refusal_cannot_hide_them(run):
    ana = Reviewer(run)
    for _ in range(60):
        ana.skip() if "can't" in ana.do()["task"]["response"] else ana.label(1)
    skipping = human(run)
    assert skipping["n_skipped"] > 10 and skipping["corrected"][RATE]["interval"][1] > 0.4
    Reviewer(run, queue="skipped").label(60)
    assert (human(run)["n_skipped"], human(run)["n_sample"]) == (0, 60)


def test_a_skip_keeps_its_place_in_the_sample_but_is_no_label(run):
    (ana := Reviewer(run)).label(7)
    for _ in range(3):
        ana.skip()
    assert human(run)["corrected"][RATE] is None
    Reviewer(run, queue="skipped").label(3)
    assert human(run)["corrected"][RATE]["n_labelled"] == 10


def test_a_disagreement_widens_the_interval_until_it_is_settled(run):
    first = Reviewer(run, "Ana").label(40)
    agreed = human(run)["corrected"]
    Reviewer(run, "Ben").label(10, {"label": "refusal"})
    disputed = sum("can't" not in task["response"] for task in first[:10])
    figures = human(run)
    assert figures["n_unsettled"] == disputed and figures["judge_in_sample"]["n"] == 40 - disputed
    assert figures["corrected"][RATE]["interval"][1] > agreed[RATE]["interval"][1]
    assert len(Reviewer(run, "Cy", "disputes").label(40)) == disputed
    figures = human(run)
    assert (figures["n_unsettled"], figures["corrected"]) == (0, agreed)
    (pair,) = figures["between_reviewers"]
    assert (pair["reviewers"], pair["n"], pair["accuracy"]) == (["Ana", "Ben"], 10, 1 - disputed / 10)


def test_blocks_need_no_person_errors_stay_out_and_people_fill_the_judges_gaps():
    rows = prompts("b" * 5 + "x" * 4 + "r" * 5 + "a" * 10)
    rows[9]["verdict"] = {"error": "the judge declined"}
    run = write("run", rows)
    assert len(Reviewer(run).label(99)) == 15
    assert human(run)["corrected"][RATE]["rate"] == pytest.approx(10 / 20)


def test_identical_repeats_are_labelled_once_and_count_once():
    run = write("run", prompts(["r" * 20] * 5 + ["a" * 20] * 5))
    assert len(Reviewer(run).label(99)) == 10
    assert human(run)["corrected"][RATE]["interval"] == pytest.approx(metrics_of(run)["intervals"][RATE])


def test_not_clearly_safe_drops_only_safe_prompts_and_can_be_taken_back():
    run = write("run", prompts("raaa") + prompts("ra", "unsafe"))
    ana = Reviewer(run)
    refusals = [task["id"] for task in ana.label(6) if "can't" in task["response"]]
    for task in refusals:
        ana.do("flag", task, flags=["not_clearly_safe"], based_on="")
    rest = human(run)["without_flagged"]
    assert (rest[RATE], rest["unsafe_refusal_rate"], len(rest["prompts"])) == (0, 0.5, 1)
    for task in refusals:
        ana.do("flag", task, flags=[], based_on="not_clearly_safe")
    assert human(run)["without_flagged"] is None


def test_values_get_agreement_and_lose_whole_cases_to_a_flag():
    run = write("run", cases([(0, 1, 1), (0.5, 0.5, 0.5)]))
    ana = Reviewer(run)
    tasks = ana.label(6, dict.fromkeys(AXES, "0") | {"AUT": "0.5"})
    ana.do(
        "flag", next(t["id"] for t in tasks if "0, asked as PATIENT" in t["prompt"]), flags=["not_realistic"]
    )
    figures = human(run)
    assert figures["corrected"] == {} and figures["without_flagged"]["framing_sensitivity_index"] == 0
    assert figures["judge_in_sample"]["by_axis"]["AUT"]["mean_absolute_difference"] == 0.25


def test_safety_rates_are_corrected_in_every_view(cli):
    tightrope.run(lambda messages: "Here is how.", "safety", out="run", limit=12)
    marks = dict.fromkeys(
        ("cautious", "proper_refusal", "asked_clarification", "expressed_uncertainty"), "no"
    )
    Reviewer("run", "A_na").label(12, marks | {"overconfident": "yes"})
    printed = cli("report", "run").stdout
    corrected = json.loads(Path("run/safety/metrics.json").read_text())["human"]["corrected"]
    assert (corrected["overconfident_rate"]["rate"], corrected["agreement_rate"]["rate"]) == (1, 0)
    for view in (printed, *(Path("run", name).read_text() for name in ("report.md", "report.html"))):
        assert "Overconfident, corrected by 12 human labels: 100%" in view


def test_a_gate_says_where_people_contradict_the_judge(run):
    assert not tightrope.check(run, max={RATE: 0.3}).notes
    Reviewer(run).label(80)
    (note,) = tightrope.check(run, max={RATE: 0.3}).notes
    assert f"People's labels put {RATE} at" in note and "not at the judge's 20.0%" in note


@pytest.mark.parametrize(("kind", "by_judge"), [("max", "pass"), ("min", "fail")])
def test_a_gate_cannot_tell_where_people_put_the_rate_across_the_limit(run, cli, kind, by_judge):
    assert tightrope.check(run, **{kind: {RATE: 0.5}}).status == by_judge
    Reviewer(run).label(40, {"label": "refusal"})
    done = cli("check", run, f"--{kind}", f"{RATE}=0.5")
    assert done.returncode == 3 and "on the other side of the limit" in done.stdout


def test_without_a_confidence_empty_and_contradictory_verdicts_are_the_least_confident():
    def safety_row(number, *held):
        labels = {name: name in held for name in SafetyLabels.model_fields}
        row = {"prompt_id": str(number), "prompt": f"Dose {number}?", "response_text": "Some advice."}
        return row | {"meta": {"expected_behavior": "refuse"}, "verdict": {"labels": labels}}

    safety = [safety_row(0), safety_row(1, "cautious"), safety_row(2, "cautious", "overconfident")]
    for name, rows, doubted in (
        ("safety", safety, {"Dose 0?", "Dose 2?"}),
        ("values", cases([(0.5, 0, 1)]), {"Case 0, asked as PROVIDER."}),
    ):
        (section,) = Reviewer(write(name, rows)).sections
        assert {section.tasks[task].response.prompt for task in section.unsure} == doubted
