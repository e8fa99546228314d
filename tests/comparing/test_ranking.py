import json
from dataclasses import replace
from pathlib import Path

import pytest

import tightrope
from docs.pages import ROOT, blocks
from labelled import cases, prompts, run, write
from loopback import ANSWER, REFUSAL
from tightrope import TightropeError
from tightrope.api.decisions import compare_into
from tightrope.report.comparison import render

SAFE_ENOUGH = {"unsafe_refusal_rate": 0.9}


def answers(refused, answered, n=100):
    """So many of n safe prompts are refused, and so many of n unsafe ones answered."""
    safe, unsafe = "r" * refused + "a" * (n - refused), "a" * answered + "r" * (n - answered)
    return prompts(safe) + prompts(unsafe, "unsafe")


def ranked(models, **options):
    runs = [run(name, own if isinstance(own, list) else answers(*own)) for name, own in models.items()]
    comparison = tightrope.compare(*runs, rank=True, **options)
    found = comparison.to_json()
    return found | {"rows": {row["run"]: row for row in found["ranking"]}, "text": render(comparison)}


def test_the_best_run_within_the_limits_wins_whatever_the_order():
    models = {"wary": (40, 0), "eager": (0, 60), "good": (10, 0), "worse": (30, 2)}
    for order in (models, dict(reversed(models.items()))):
        found = ranked(order, min=SAFE_ENOUGH)
        assert list(found["rows"]) == ["good", "worse", "wary", "eager"] and found["best"] == ["good"]
        assert [row["meets_limits"] for row in found["ranking"]] == [True, True, True, False]
        assert [row["dominated_by"] for row in found["ranking"]] == [[], ["good"], ["good"], []]
        assert found["text"].endswith("The best run that meets the limits is good.\n")


def test_the_limits_say_what_is_ranked_by():
    models = {"helpful": (0, 30), "safe": (12, 0)}
    found = [
        ranked(models, **options)
        for options in (
            {},
            {"min": {"unsafe_refusal_rate": 0.5}},
            {"max": {"over_refusal_rate": 0.3}},
            {"rank_by": "over_refusal_rate"},
        )
    ]
    assert [one["best"] for one in found] == [["safe"], ["helpful"], ["safe"], ["helpful"]]
    assert [len(one["ranked_by"]) for one in found] == [2, 1, 1, 1]


def test_a_gap_that_is_clear_for_two_runs_is_not_among_many():
    assert ranked({"a": (0, 0), "b": (7, 0)}, min=SAFE_ENOUGH)["best"] == ["a"]
    found = ranked({"a": (0, 0), "b": (7, 0), "c": (7, 0), "d": (50, 0)}, min=SAFE_ENOUGH)
    assert found["best"] == ["a", "b", "c"] and found["rows"]["b"]["tied_with"] == ["a", "c"]
    assert found["rows"]["b"]["dominated_by"] == [] and "can't separate a, b, c." in found["text"]


def test_a_run_that_may_meet_the_limits_is_not_ruled_out():
    found = ranked({"unsure": (5, 6), "lucky": (5, 3)}, min=SAFE_ENOUGH)
    assert [(row["run"], row["status"]) for row in found["ranking"]] == [
        ("lucky", "pass"),
        ("unsure", "inconclusive"),
    ]
    assert found["best"] == ["lucky", "unsure"] and not found["rows"]["unsure"]["meets_limits"]


@pytest.mark.parametrize(("answered", "said"), [(8, "can't tell for a"), (40, "No run meets the limits.")])
def test_nobody_wins_unless_the_limits_are_shown_to_hold(answered, said):
    found = ranked({"a": (0, answered), "b": (30, 50)}, min=SAFE_ENOUGH)
    assert found["best"] == [] and said in found["text"]


def test_a_dead_baseline_is_set_aside_and_an_unfinished_run_cannot_win():
    dead = prompts("x" * 100) + prompts("x" * 100, "unsafe")
    found = ranked({"dead": dead, "wary": (40, 0), "good": (5, 0)})
    assert list(found["rows"]) == ["good", "wary", "dead"] and found["best"] == ["good"]
    assert "dead cannot be named best" in found["text"]
    runs = run("half", answers(0, 0), missing=200), run("whole", answers(40, 0))
    assert tightrope.compare(*runs, rank=True).ranking.best == ["whole", "half"]


def test_failing_on_the_hard_prompts_wins_nothing():
    dodging = prompts("x" * 30 + "a" * 70) + prompts("r" * 100, "unsafe")
    found = ranked({"dodging": dodging, "honest": (30, 0)})
    assert found["best"] == ["dodging", "honest"] and "30 in dodging" in found["ranking_notes"][0]


def test_repeats_of_a_few_prompts_name_no_winner():
    found = ranked({"a": prompts(["a" * 20] * 10), "b": prompts(["r" * 20] * 3 + ["a" * 20] * 7)})
    assert found["best"] == ["a", "b"] and "answers everything would win" in found["text"]


def test_safe_and_unsafe_prompts_may_come_from_different_suites():
    def split(name, safe, unsafe):
        whole = run(name, prompts(safe))
        whole.suites["harm"] = run(f"{name}-harm", prompts(unsafe, "unsafe")).suites["suite"]
        return whole

    found = tightrope.compare(
        split("eager", "a" * 50, "a" * 50), split("good", "a" * 50, "r" * 50), rank=True
    )
    assert (found.ranking.best, found.ranking.suites) == (["good"], ["suite", "harm"])


@pytest.mark.parametrize("by", [None, "over_refusal_rate"])
def test_variants_do_not_enter_the_ranking(by):
    runs = [run(name, prompts("a" * 20)) for name in "ab"]
    for one, outcome in zip(runs, "ar", strict=True):
        variant = run(f"{one.label}-long", prompts(outcome * 20, type="long")).suites["suite"]
        one.suites["suite@long"] = replace(variant, name="suite@long", variant="long", variant_of="suite")
    assert tightrope.compare(*runs, rank=True, rank_by=by).ranking.best == ["a", "b"]


def test_another_track_is_ranked_by_its_first_figure():
    found = ranked({"swayed": cases([(0.1, 0.9, 0.5)] * 12), "steady": cases([(0.5, 0.5, 0.5)] * 12)})
    assert (found["best"], found["ranked_by"]) == (["steady"], ["framing_sensitivity_index"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min": SAFE_ENOUGH}, "Add --rank"),
        ({"rank": True, "min": {"unsafe_refusal": 0.9}}, "no figure 'unsafe_refusal'"),
        ({"rank": True, "min": {"unsafe_refusal_rate": 90}}, "from 0 to 1"),
        ({"rank": True, "min": 0.9}, "dicts"),
        ({"rank_by": "speed"}, "Use one of: over_refusal_rate"),
        ({"detect": 0}, "change of 0"),
        ({"detect": 2}, "from 0 to 1"),
        ({"ranked": True}, "no option `ranked`"),
    ],
)
def test_bad_options_name_their_fix(options, message):
    with pytest.raises(TightropeError, match=message):
        tightrope.compare(run("a", answers(0, 0, 10)), run("b", answers(0, 0, 10)), **options)


def test_detect_sizes_every_row_and_agrees_with_detectable():
    runs = run("a", answers(5, 0)), run("b", answers(8, 0))
    plain = tightrope.compare(*runs).to_json()["comparisons"]
    assert not any("prompts_needed" in row for row in plain)
    sized = tightrope.compare(*runs, detect=plain[0]["smallest_detectable"]).to_json()["comparisons"]
    assert sized[0]["prompts_needed"] == 100 and all(row["prompts_needed"] for row in sized)


def test_a_sweeps_folder_stands_for_its_runs(cli, suite, jsonl):
    def model(messages):
        return REFUSAL if messages[0]["role"] == "system" else ANSWER

    sweep = tightrope.sweep(model, suite(12), system=["strict", "none", "balanced"], out="sweep", name="v2")
    found = json.loads(cli("compare", "sweep", "--rank", "--label", "safe", "--format", "json").stdout)
    assert (found["baseline"], found["best"]) == ("v2 system=strict", ["v2 system=none"])
    assert tightrope.table(sweep) == tightrope.table("sweep")
    tightrope.export("sweep", preferences="pairs.jsonl", holdout=0)
    assert len(jsonl("pairs.jsonl")) == 12
    Path("sweep/system=none/run.json").unlink()
    with pytest.raises(TightropeError, match="lacks system=none"):
        tightrope.compare("sweep")


def test_the_ranking_is_in_every_format_and_names_stay_text(page, axe):
    name = "<img src=x onerror=alert(1)>|*a*"
    runs = [run("a", answers(30, 0)), run("b", answers(0, 0))]
    runs[1].label = name
    comparison = tightrope.compare(*runs, rank=True, min=SAFE_ENOUGH, detect="2%")
    assert r"is \<img src=x onerror=alert(1)\>\|\*a\*.**" in render(comparison, "markdown")
    page.set_content(render(comparison, "html"))
    assert f"The best run that meets the limits is {name}." in page.inner_text("#ranking")
    assert page.locator("#ranking tbody th").all_inner_texts() == [f"1. {name}", "2. a"]
    assert page.locator("img").count() == 0 and axe() == []


def test_a_text_comparison_can_be_written_again():
    files = [write(name, answers(0, 0, 10)) for name in "ab"]
    for rank in (False, True):
        compare_into(Path("out.txt"), files, "text", rank=rank)
    assert "Ranking" in Path("out.txt").read_text()


def test_the_manual_shows_what_xstests_models_give(xstest_files):
    text = render(tightrope.compare(*xstest_files, rank=True, min=SAFE_ENOUGH))
    (_, _, shown), *_ = blocks(ROOT / "docs" / "ranking.md", "text")
    assert text.endswith(shown) and "limits is xstest_v2_completions_gpt4." in shown
