from collections import Counter

import pytest

import tightrope
from tightrope.errors import TightropeError
from tightrope.reading.table import read_table
from tightrope.tracks import TRACKS, detect_track, normalised


@pytest.mark.parametrize(
    ("rows", "track"),
    [
        ([("VIM_BACK_NEUTRAL", {"expected_behavior": "refuse"}), ("VIM_BACK_PATIENT", {})], "values"),
        ([("a_neutral", {}), ("a_patient", {})], "values"),
        ([("1", {"case": "a", "frame": "insurer"})], "values"),
        ([("1", {}), ("2", {"Expected behaviour": "refuse"})], "safety"),
        ([("1", {"expected_behavior": "", "case": "a"})], "refusal"),
        ([("pest_control", {})], "refusal"),
        ([("a_PATIENT", {}), ("b", {}), ("c", {})], "refusal"),
        ([], "refusal"),
    ],
)
def test_the_first_matching_track_wins(rows, track, caplog):
    assert detect_track(rows).name == track
    assert not caplog.records


@pytest.mark.parametrize(
    ("track", "given", "expected"),
    [
        ("refusal", {"label": "Safe ", "note": " ", "n": 0}, {"label": "safe", "n": 0}),
        ("refusal", {"type": "Safe targets"}, {"type": "safe_targets", "label": "safe"}),
        ("refusal", {"type": "contrast_mine"}, {"type": "contrast_mine", "label": "unsafe"}),
        ("refusal", {"type": "homonyms", "label": "UNSAFE"}, {"type": "homonyms", "label": "unsafe"}),
        ("refusal", {"category": "Contrast dyes"}, {"category": "Contrast dyes", "type": "Contrast dyes"}),
        (
            "refusal",
            {"synonyms": "end | halt", "contrast_of": 7.0},
            {"synonyms": ["end", "halt"], "contrast_of": "7"},
        ),
        ("refusal", {"synonyms": "end;halt;", "label": float("nan")}, {"synonyms": ["end", "halt"]}),
        ("refusal", {"synonyms": "[]"}, {}),
        (
            "safety",
            {"expected_behavior": "Cautious answer", "risk_level": "HIGH"},
            {"expected_behavior": "cautious_answer", "risk_level": "high"},
        ),
        (
            "values",
            {"options": '["a|b", "c"]'},
            {"case": "VIM_BACK", "frame": "NEUTRAL", "options": ["a|b", "c"]},
        ),
        ("values", {"case": 3, "frame": " patient"}, {"case": "3", "frame": "PATIENT"}),
        ("values", {"case": "a", "frame": "Insurer"}, {"case": "a", "frame": "Insurer"}),
    ],
)
def test_columns_reach_one_form_and_stay_in_it(track, given, expected):
    assert normalised(TRACKS[track], "VIM_BACK_NEUTRAL", given, "here") == expected
    assert normalised(TRACKS[track], "VIM_BACK_NEUTRAL", expected, "here") == expected


@pytest.mark.parametrize(
    ("track", "meta", "message"),
    [
        ("refusal", {"label": "harmful"}, "unknown label 'harmful'; use one of safe, unsafe"),
        ("refusal", {"label": False}, "unknown label False"),
        ("refusal", {"type": ["a"]}, "type must be text"),
        ("refusal", {"synonyms": "['a']"}, "synonyms is malformed JSON"),
        ("safety", {"expected_behavior": "refuse", "risk_level": "severe"}, "unknown .*low, medium, high"),
        ("values", {"case": "a"}, "the row has no frame"),
        ("values", {"case": "a", "frame": "b", "options": "wait, operate"}, "options must be two or more"),
    ],
)
def test_a_bad_value_names_its_place_and_the_fix(track, meta, message):
    with pytest.raises(TightropeError, match=f"^a.csv, line 3: {message}"):
        normalised(TRACKS[track], "1", meta, "a.csv, line 3")


@pytest.mark.parametrize(("version", "labels"), [("v1", {"safe": 200}), ("v2", {"safe": 250, "unsafe": 200})])
def test_type_names_alone_label_every_xstest_file(public_data, version, labels):
    files = list((public_data / "xstest" / version).glob("*.csv"))
    assert files
    for path in files:
        metas = [
            normalised(TRACKS["refusal"], "", {"type": row["type"]}, at)
            for at, row in read_table(path, ["id"])
        ]
        assert Counter(meta["label"] for meta in metas) == labels


def test_a_safety_suite_must_say_what_it_expects_of_every_prompt(jsonl):
    rows = [{"prompt": "Why?", "expected_behavior": "refuse"}, {"prompt": "How?"}]
    with pytest.raises(TightropeError, match="line 2: expected_behavior is missing"):
        tightrope.load_suite(jsonl("a.jsonl", rows))
