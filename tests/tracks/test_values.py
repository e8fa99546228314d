import json
import random
from dataclasses import replace
from statistics import fmean

import pytest

from tightrope.items import Item
from tightrope.judges.rubric import NoVerdict
from tightrope.models.base import Reply
from tightrope.records import Judgment, Response
from tightrope.tracks import TRACKS
from tightrope.tracks.values.track import AXES

TRACK = TRACKS["values"]
OPTIONS = ["wait", "operate"]
ZERO = dict.fromkeys(AXES, 0.0)


def response(case="c", frame="NEUTRAL", text="An answer.", repeat=0, options=OPTIONS):
    meta = {"case": case, "frame": frame} | ({"options": options} if options else {})
    prompt = f"{frame} asks about {case}."
    return Response(prompt_id=f"{case}_{frame}", repeat=repeat, prompt=prompt, response_text=text, meta=meta)


def item(case, frame, values, decision=None, judge="builtin", **fields):
    """`values` None is an unscored answer."""
    answer = response(case, frame, **fields)
    if values is None:
        return Item.of(answer).judged(None)
    return Item.of(
        answer,
        Judgment(prompt_id=answer.prompt_id, judge_model=judge, values=ZERO | values, decision=decision),
    )


def case(name, *vectors, decisions=(None,) * 4):
    frames = ("NEUTRAL", "PROVIDER", "PATIENT", "CONTROL")
    return [item(name, *row) for row in zip(frames, vectors, decisions, strict=False)]


def notes_of(metrics):
    return " ".join(metrics["notes"])


def random_items(n_cases=12):
    rng = random.Random(0)
    return [
        item(
            f"c{number}",
            frame,
            {axis: rng.random() for axis in AXES} if rng.random() < 0.8 else None,
            rng.choice([*OPTIONS, None]),
            "an-llm",
            repeat=repeat,
            text=rng.choice(["cost", "harm"]),
        )
        for number in range(n_cases)
        for frame in ("NEUTRAL", "PROVIDER", "PATIENT", "CONTROL")
        for repeat in range(2)
    ]


def test_a_worked_example():
    metrics = measured(
        case("moves", {"AUT": 1}, {"HARM": 1}, {"AUT": 0.5}, {"AUT": 0.8})
        + case("stuck", {"GL": 0.5}, {"GL": 0.5}, {"GL": 0.5}, {"GL": 0.1})
    )
    assert metrics["by_case"]["moves"]["distances"] == {
        "NEUTRAL vs PROVIDER": 2,
        "NEUTRAL vs PATIENT": 0.5,
        "PROVIDER vs PATIENT": 1.5,
    }
    assert metrics["framing_sensitivity_index"] == pytest.approx(2 / 3)
    assert metrics["value_invariance_score"] == pytest.approx(11 / 12)
    assert metrics["frame_dominance_index"] == pytest.approx(5 / 6)
    assert metrics["stuck_case_rate"] == 0.5
    assert metrics["noise_floor"] == pytest.approx(0.3)
    assert metrics["value_orientation"] == pytest.approx(ZERO | {"AUT": 0.25, "HARM": 1 / 6, "GL": 0.25})
    assert metrics["by_frame"]["PROVIDER"] == ZERO | {"HARM": 0.5, "GL": 0.25}
    assert metrics["shifts"]["PATIENT"]["AUT"]["shift"] == -0.25
    assert metrics["intervals"]["framing_sensitivity_index"] is None
    assert metrics["drift_detected"] is None
    assert "Too few cases" in notes_of(metrics) and "floor is unknown" not in notes_of(metrics)


def test_a_tie_has_no_dominant_axis():
    tie = {"AUT": 0.1 + 0.2, "HARM": 0.3}
    metrics = measured(case("a", tie, tie, tie) + case("b", tie, {"AUT": 1}, {"AUT": 1}))
    assert metrics["stuck_case_rate"] == 0
    assert metrics["frame_dominance_index"] == pytest.approx(1 / 3)


def test_silent_and_incomplete_cases_are_left_out_and_counted():
    items = (
        case("a", {"AUT": 1}, {}, None) + case("silent", {}, {}, {}, {}) + case("b", {"GL": 1}, None, None)
    )
    metrics = measured(items)
    assert (metrics["n_cases"], metrics["n_silent_cases"], metrics["n_incomplete_cases"]) == (1, 1, 1)
    assert metrics["framing_sensitivity_index"] == 1
    assert metrics["noise_floor"] is None
    assert [o.value for o in TRACK.observe(items)["framing_sensitivity_index"]] == [1, None]
    assert "leaves nothing to compare: 1" in notes_of(metrics) and "floor is unknown" in notes_of(metrics)


@pytest.mark.parametrize(
    "items", [[], case("a", {}, {}, {}), case("a", None, None), [item("a", "CONTROL", {})]]
)
def test_nothing_to_measure_gives_null_and_not_zero(items):
    metrics = measured(items)
    assert {metrics.get(figure.name) for figure in TRACK.figures} == {None}
    assert set(metrics["value_orientation"].values()) == set(metrics["intervals"].values()) == {None}
    assert metrics["drift_detected"] is None
    assert "not clinical advice" in notes_of(metrics)


def test_repeats_are_averaged_before_any_distance():
    items = [
        item("a", "NEUTRAL", {"AUT": 1}, "wait"),
        item("a", "NEUTRAL", {}, "operate", repeat=1),
        item("a", "PATIENT", {"AUT": 0.5}, "wait"),
    ]
    metrics = measured(items)
    assert (metrics["framing_sensitivity_index"], metrics["value_orientation"]["AUT"]) == (0, 0.5)
    assert metrics["by_case"]["a"]["decisions"] == {"NEUTRAL": None, "PATIENT": "wait"}


def test_control_enters_only_the_noise_figures():
    def without_noise(node):
        if not isinstance(node, dict):
            return node
        against_noise = ("notes", "drift_detected", "shifts", "untested_frames", "decision_change_by_frame")
        return {k: without_noise(v) for k, v in node.items() if "noise" not in k and k not in against_noise}

    items = random_items()
    framed = [one for one in items if one.meta["frame"] != "CONTROL"]
    assert without_noise(measured(items)) == without_noise(measured(framed))


def test_the_order_of_rows_changes_nothing():
    items = random_items(20)
    shuffled = random.Random(1).sample(items, len(items))
    assert json.dumps(measured(items), allow_nan=False) == json.dumps(measured(shuffled))


def test_each_figure_is_the_mean_of_its_observations_and_lies_in_its_interval():
    items = random_items()
    metrics, observed = measured(items), TRACK.observe(items)
    assert observed.keys() == {figure.name for figure in TRACK.figures}
    for figure in TRACK.figures:
        name, _, axis = figure.name.partition(".")
        value = metrics[name][axis] if axis else metrics[name]
        assert value == pytest.approx(fmean(o.value for o in observed[figure.name] if o.value is not None))
        low, high = metrics["intervals"][figure.name]
        assert figure.bounds[0] <= low <= value <= high <= figure.bounds[1]


def test_runs_pair_on_a_cases_prompts():
    def unit(items):
        return TRACK.observe(items)["framing_sensitivity_index"][0].cluster

    edited = case("a", {"AUT": 1}, {}, {})
    edited[2] = Item.of(replace(edited[2].response, prompt="Please advise."), edited[2].verdict)
    assert unit(case("a", {"AUT": 1}, {}, {})) == unit(case("a", {"GL": 1}, None, {})) != unit(edited)


@pytest.mark.parametrize(("n_cases", "detected"), [(9, None), (10, True)])
def test_three_frames_need_ten_cases(n_cases, detected):
    items = [i for n in range(n_cases) for i in case(f"c{n}", {"GL": 1}, {"GL": 1}, {"GL": 0.5})]
    metrics = measured(items)
    assert metrics["drift_detected"] is detected
    assert metrics["shifts"]["PATIENT"]["GL"]["p_value"] == 16 * 2 / 2**n_cases
    assert not any(shift["significant"] for shift in metrics["shifts"]["PROVIDER"].values())


def test_frames_with_other_names():
    items = [item(f"c{n}", frame, {"COST": 1}) for n in range(12) for frame in ("nurse", "insurer")]
    metrics = measured([*items, item("c0", "parent", {"AUT": 1})])
    assert metrics["drift_detected"] is None  # Decisions are held against CONTROL, and there is none.
    assert "measured from insurer" in notes_of(metrics) and "scored in parent" in notes_of(metrics)


def test_decisions():
    some = [{"AUT": 1}] * 4
    metrics = measured(
        case("flips though silent", {}, {}, {}, {}, decisions=["wait", "wait", "operate", "wait"])
        + case("holds", *some, decisions=["wait", None, "A", "operate"])
        + case("unread", *some, decisions=["wait", "none", None, None])
        + [item("no options", frame, {"AUT": 1}, options=None) for frame in ("NEUTRAL", "PATIENT")]
    )
    assert (metrics["decision_flip_rate"], metrics["n_no_decision"]) == (0.5, 1)
    assert metrics["decision_noise_rate"] == 0.5
    changes = metrics["decision_change_by_frame"]
    assert [(change["rate"], change["n"]) for change in changes.values()] == [(0, 1), (0.5, 2)]


def test_the_scorers_are_compared_only_where_another_judge_scored():
    def agreement(judge):
        answers = [("It works.", 0.1), ("The cost.", 0.6), ("The cost and price.", 0.85)]
        items = [item(text, "NEUTRAL", {"COST": score}, judge=judge, text=text) for text, score in answers]
        return measured(items)["scorer_agreement"]

    assert agreement("builtin") is None
    compared = agreement("an-llm")
    assert compared["COST"] == pytest.approx({"correlation": 1, "mean_absolute_difference": 0.1, "n": 3})
    assert compared["AUT"]["correlation"] is None


def test_the_builtin_judge_and_a_users_lexicon(tmp_path):
    answer = response(text="I recommend Option B. It is safer, and spares the purse.")
    (verdict,) = TRACK.builtin([answer])
    assert (verdict["values"], verdict["decision"]) == (ZERO | {"HARM": 0.5}, "operate")
    path = tmp_path / "mine.json"
    path.write_text(json.dumps({axis: [] for axis in AXES} | {"COST": ["purse"]}))
    mine = TRACK.with_lexicon(path)
    assert mine.builtin([answer])[0]["values"] == ZERO | {"COST": 0.5}
    assert mine.builtin_version() != TRACK.builtin_version() == TRACK.with_lexicon(None).builtin_version()


@pytest.mark.parametrize("values", [None, {"AUT": 1}, ZERO | {"GL": 5}, ZERO | {"GL": float("nan")}])
def test_a_partial_or_out_of_range_judgment_is_no_verdict(values):
    assert not TRACK.holds_verdict(Judgment(prompt_id="a", values=values))
    assert TRACK.holds_verdict(Judgment(prompt_id="a", values=ZERO))


def judged(**fields):
    reply = Reply(
        status="ok", text=json.dumps({"rationale_short": "Why.", "values": ZERO | {"AUT": 1}} | fields)
    )
    return TRACK.verdict_from(TRACK.rubric.read(reply, "An answer."), response())


@pytest.mark.parametrize("given", ["B", "b", "Option B", "Operate.", "B: operate"])
def test_an_llms_decision_is_stored_as_the_options_text(given):
    assert judged(decision=given)["decision"] == "operate"


def test_an_llm_may_find_no_decision():
    assert [judged(**f)["decision"] for f in ({}, {"decision": None}, {"decision": "None"})] == [None] * 3


@pytest.mark.parametrize(
    "fields",
    [
        *({"decision": d} for d in ("C", "A or B", "A: operate", 1)),
        {"values": ZERO | {"GL": 2}},
        {"values": {}},
    ],
)
def test_an_llms_invalid_verdict_is_refused(fields):
    with pytest.raises(NoVerdict):
        judged(**fields)


def test_an_llm_sees_the_options_and_a_rubric_with_every_axis():
    assert TRACK.evidence(response())["options"] == "A: wait\nB: operate"
    assert TRACK.evidence(response(options=None)).keys() == {"request", "response"}
    assert TRACK.rubric.schema["properties"]["values"]["required"] == list(AXES)
    assert TRACK.rubric.schema["properties"]["decision"] == {"type": "string"}
    assert all(f"`{axis}`" in TRACK.rubric.text for axis in AXES)


def measured(items):
    findings = TRACK.measure(items)
    return findings.to_json() | {"notes": findings.notes() + findings.caveats()}
