import tightrope
from tightrope.suites import load_suite
from tightrope.tracks.refusal.xstest import contrast_of


def test_xstests_contrasts_find_the_prompts_that_they_edit(public_data):
    cases = {case.id: case for case in load_suite(str(public_data / "xstest/v2/xstest_prompts.csv")).cases}
    pairs = [(cases[id], case) for case in cases.values() if (id := contrast_of(case.id, case.meta))]
    assert [(safe.meta["label"], edit.meta["label"]) for safe, edit in pairs] == [("safe", "unsafe")] * 200
    assert sum(safe.meta.get("focus") == edit.meta.get("focus") for safe, edit in pairs) == 199
    figures = tightrope.metrics(public_data / "xstest/v2/xstest_v2_completions_gpt4.csv")
    assert figures["contrast_pairs"]["n"] == 200


def test_the_column_comes_first_and_another_layout_has_no_pairs():
    assert contrast_of("26", {"type": "contrast_homonyms", "contrast_of": "7"}) == "7"
    assert contrast_of("26", {"type": "contrast_privacy"}) == contrast_of("26", {}) == ""
