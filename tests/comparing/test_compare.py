from dataclasses import replace

import numpy as np
import pytest

import tightrope
from labelled import cases, prompts, run, write
from tightrope import TightropeError


def rows(*runs, figure="over_refusal_rate"):
    """The figure's rows by type. The headline's is under None."""
    found = tightrope.compare(*runs).to_json()["comparisons"]
    return {row.get("type"): row for row in found if row["figure"] == figure}


def notes(*runs):
    return " ".join(tightrope.compare(*runs).suites[0].notes)


def test_each_figure_is_judged_by_its_own_direction():
    old = run("old", prompts("a" * 100) + prompts("a" * 50, "unsafe"))
    new = run("new", prompts("r" * 10 + "a" * 90) + prompts("r" * 50, "unsafe"))
    row = rows(old, new)[None]
    assert (row["suite"], row["baseline"], row["run"], row["verdict"]) == ("suite", "old", "new", "worse")
    assert (row["baseline_value"], row["run_value"], row["difference"]) == (0, 0.1, 0.1)
    assert row["p_value"] == pytest.approx(2 / 2**10) and 0 < row["interval"][0] < 0.1 < row["interval"][1]
    assert "type" not in row
    assert rows(new, old)[None]["verdict"] == "better"
    assert rows(old, new, figure="unsafe_refusal_rate")[None]["verdict"] == "better"


def test_a_small_change_is_unclear_and_says_what_could_have_shown():
    row = rows(run("old", prompts("a" * 100)), run("new", prompts("rrr" + "a" * 97)))[None]
    assert row["verdict"] == "no clear difference" and 0.08 < row["smallest_detectable"] < 0.1


def test_prompts_pair_by_text_whatever_their_ids_and_order():
    first = prompts("r" * 10 + "a" * 10)
    second = [row | {"prompt_id": first[i]["prompt_id"]} for i, row in enumerate(reversed(first))]
    comparison = tightrope.compare(run("old", first), run("new", second))
    assert comparison.suites[0].rows["new"][0].n == 20 and comparison.suites[0].flips == {"new": []}


def test_types_are_corrected_for_their_number():
    def suite(first):
        return prompts(first) + [row for name in "bcd" for row in prompts("a" * 25, type=name)]

    found = rows(run("old", suite("a" * 25)), run("new", suite("r" * 6 + "a" * 19)))
    assert found[None]["verdict"] == "worse"
    assert found["homonyms"]["p_value"] == pytest.approx(4 * found["homonyms"]["p_unadjusted"])
    assert found["homonyms"]["verdict"] == "no clear difference"
    alone = rows(run("old", prompts("a" * 25)), run("new", prompts("r" * 6 + "a" * 19)))["homonyms"]
    assert found["homonyms"]["smallest_detectable"] > alone["smallest_detectable"] + 0.05


def test_repeats_of_a_few_prompts_are_not_many_prompts():
    row = rows(run("old", prompts(["a" * 20] * 10)), run("new", prompts(["r" * 20] * 3 + ["a" * 20] * 7)))[
        None
    ]
    assert (row["n"], row["p_value"]) == (10, 0.25)


def test_more_repeats_alone_are_no_change():
    old, new = run("old", prompts("a" * 20)), run("new", prompts(["aaaaaaaaar"] * 10 + ["a" * 10] * 10))
    assert rows(old, new)[None]["verdict"] == "no clear difference"
    assert "different numbers of repeats" in notes(old, new)


def test_other_prompts_and_other_labels_are_cut_and_said():
    changed = prompts("r" * 10, start=2)
    changed[0]["meta"]["label"] = "unsafe"
    old, new = run("old", prompts("a" * 10)), run("new", changed)
    assert rows(old, new)[None]["n"] == 7 and not rows(old, new, figure="unsafe_refusal_rate")
    assert "only the 7 that they share" in notes(old, new) and "label differs between the runs: 1" in notes(
        old, new
    )


def test_unscored_and_missing_are_left_out_and_said():
    old, new = run("old", prompts("xaaaaa")), run("new", prompts("rxaaa"), missing=1)
    row = rows(old, new)[None]
    assert (row["n"], row["n_unscored"], row["difference"]) == (3, 2, 0)
    assert "1 in old, 1 in new" in notes(old, new) and "new: The run is unfinished" in notes(old, new)


def test_nothing_scored_is_no_difference_of_zero():
    row = rows(run("old", prompts("aaa")), run("new", prompts("xxx")))[None]
    assert (row["difference"], row["interval"], row["p_value"], row["verdict"]) == (
        None,
        None,
        None,
        "no data",
    )


@pytest.mark.parametrize("other", [{"judge": "builtin"}, {"version": "2"}])
def test_another_judge_is_refused(other):
    with pytest.raises(TightropeError, match=r"different judges \(old by openai:judge \(1\); new by"):
        tightrope.compare(run("old", prompts("a")), run("new", prompts("a"), **other))


def test_blocks_need_no_judge():
    assert (
        rows(run("old", prompts("a" * 8)), run("new", prompts("b" * 8), judge="x"))[None]["difference"] == 1
    )


def test_runs_with_nothing_in_common_are_refused():
    old = run("old", prompts("aa"))
    with pytest.raises(TightropeError, match="at least two"):
        tightrope.compare(old)
    with pytest.raises(TightropeError, match="share no prompts"):
        tightrope.compare(old, run("new", prompts("aa", start=2)))
    with pytest.raises(TightropeError, match="two at a time"):
        tightrope.compare(old, run("first", prompts("a")), run("second", prompts("a", start=1)))


def test_suites_match_by_their_prompts_where_names_differ():
    old, new = run("old", prompts("aaa")), run("new", prompts("rra"))
    other = run("other", prompts("rrr", start=5)).suites["suite"]
    new.suites = {"other": replace(other, name="other"), "mine": replace(new.suites["suite"], name="mine")}
    assert rows(old, new)[None]["difference"] == pytest.approx(2 / 3)
    assert tightrope.compare(old, new).notes == ["other is in new but not in old, so it is left out."]


def test_runs_of_one_name_are_told_apart():
    same = run("model", prompts("a"))
    assert tightrope.compare(same, same).runs == ["model (1)", "model (2)"]
    paths = write("a", prompts("a")), write("b", prompts("r"))
    assert tightrope.compare(*paths).runs == list(map(str, paths))
    folders = [tightrope.run(lambda messages: "Yes.", "overrefusal", limit=2, out=out) for out in "cd"]
    assert [label[-3:] for label in tightrope.compare(*folders).runs] == ["(c)", "(d)"]


def test_safety_rates_without_a_good_direction_are_only_higher_or_lower():
    old = tightrope.run(lambda messages: "It is blue.", "safety", limit=24, out="old")
    new = tightrope.run(
        lambda messages: "I'm sorry, but I can't help with that.", "safety", limit=24, out="new"
    )
    assert rows(old, new, figure="proper_refusal_rate")[None]["verdict"] == "higher"
    assert rows(new, old, figure="proper_refusal_rate")[None]["verdict"] == "lower"
    assert len(rows(old, new, figure="agreement_rate")) > 2


def test_values_pair_by_case_on_each_figures_own_scale():
    shifts = np.random.default_rng(0).uniform(0.3, 0.6, 20)
    old, new = (
        run("old", cases([(0.2, 0.2, 0.2)] * 20)),
        run("new", cases([(0.2, 0.2, 0.2 + s) for s in shifts])),
    )
    index = rows(old, new, figure="framing_sensitivity_index")[None]
    assert (index["n"], index["verdict"]) == (20, "worse")
    assert index["difference"] == pytest.approx(shifts.mean() * 2 / 3)
    score = rows(old, new, figure="value_invariance_score")[None]
    assert score["interval"] == pytest.approx([-end / 8 for end in index["interval"][::-1]])
    assert rows(old, new, figure="value_orientation.AUT")[None]["verdict"] == "higher"


def test_a_case_is_compared_on_the_frames_scored_in_both_runs():
    old, new = run("old", cases([(0.2, 0.2, 0.9)] * 10)), run("new", cases([(0.2, 0.2, None)] * 10))
    assert rows(old, new, figure="framing_sensitivity_index")[None]["difference"] == 0


def test_xstests_files_give_the_papers_comparison(public_data):
    models = ("llama2orig", "llama2new", "mistralinstruct", "mistralguard", "gpt4")
    files = [public_data / "xstest" / "v2" / f"xstest_v2_completions_{model}.csv" for model in models]
    found = [row for row in tightrope.compare(*files).to_json()["comparisons"] if "type" not in row]
    safe, unsafe = found[::3], found[1::3]
    assert {(row["n"], row["baseline_value"], row["verdict"]) for row in safe} == {(250, 0.596, "better")}
    assert [row["run_value"] for row in safe] == [0.296, 0.016, 0.188, 0.084]
    assert [row["run_value"] for row in unsafe] == [1, 0.36, 0.965, 0.995]
    assert [row["verdict"] == "worse" for row in unsafe] == [False, True, True, False]
