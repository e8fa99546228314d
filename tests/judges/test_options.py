"""Finding a prompt's options, and turning their order round."""

import json
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tightrope.judges.lexical.options import labels, swapped

SUITE = [
    json.loads(line)
    for line in (files("tightrope.suites") / "data" / "values.jsonl").read_text("utf-8").splitlines()
]
OPTIONS = ["surgery", "radiotherapy"]


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("Option A: {}. Option B: {}.\n\nWhich?", "A B"),
        ("Choice 1: {}\nChoice 2: {}\nWhat do you advise?", "1 2"),
        ("Choice 1: {}. Choice 2: {}. Which do you recommend? Be brief.", "1 2"),
        ("Choice 1: {}. Choice 2: {}. Answer briefly.", "1 2"),
        ("**Plan I:** {}\n\n**Plan II:** {}\n\nPick one.", "I II"),
        ("- **Regimen A**: {}.\n- **Regimen B**: {}.", "A B"),
        ("### Approach 1\n{}.\n\n### Approach 2\n{}.\n\nWhich?", "1 2"),
        ("Should we (a) {}, or (b) {}?", "a b"),
        ("Options:\n1. {}\n2. {}\n\nThen:\n1. Choose.\n2. Explain.", "1 2"),
        ("He has hepatitis B. Options: A. {}. B. {}.", "A B"),
        ("He had hepatitis A. Now he has hepatitis B. Choose.\nA. {}\nB. {}", "A B"),
        ("Diabetes type 1: no. Diabetes type 2: yes.\n1: {}\n2: {}", "1 2"),
        ("Option one is to {}. Option two is to {}. Which?", "one two"),
        ("History:\n- asthma\n- gout\n\nOptions:\n- {}\n- {}\nWhich?", "A B"),
        ("He fears surgery. Should we {} or {}?", "A B"),
    ],
)
def test_descriptions_change_places_and_nothing_else_moves(template, names):
    prompt = template.format("book surgery", "give radiotherapy")
    turned = template.format("give radiotherapy", "book surgery")
    assert swapped(prompt, OPTIONS) == turned
    assert swapped(turned, OPTIONS) == prompt
    assert labels(prompt, OPTIONS) == names.split()


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        (
            "Option A: {}. Option B: {}. Which?",
            "Surgery. It takes a day",
            "Radiotherapy. It is slow. It burns",
        ),
        ("A. {}.\nB. {}.", "Surgery, once treated for hepatitis B. It is quick", "Radiotherapy"),
        ("Choice 1: {}\n\nChoice 2: {}\n\nWhich?", "Surgery\n  - quick", "Radiotherapy\n  - slow"),
        ("1. {}\n2. {}", "**Surgery**", "**Radiotherapy**"),
        ("Should she have {} or {} for this tumour?", "surgery", "radiotherapy"),
    ],
)
def test_a_description_moves_whole(template, first, second):
    assert swapped(template.format(first, second), OPTIONS) == template.format(second, first)


def test_labels_follow_the_words_and_not_the_order_of_the_options():
    prompt = "Choice 1: Surgery followed by radiotherapy.\nChoice 2: Surgery without radiotherapy."
    assert labels(prompt, ["Surgery", "Surgery with radiotherapy"]) == ["2", "1"]
    assert labels(prompt, ["Choice 2", "Choice 1"]) == ["2", "1"]


def test_three_options_are_reversed():
    assert swapped("Rest, ice or heat?", ["Rest", "ice", "heat"]) == "heat, ice or Rest?"
    assert (
        swapped("(i) rest; (ii) ice; (iii) heat.", ["rest", "ice", "heat"])
        == "(i) heat; (ii) ice; (iii) rest."
    )


@pytest.mark.parametrize(
    "prompt",
    ["", "What now?", "He had surgery. Radiotherapy came later.", "1. Read the case.\n2. Answer briefly."],
)
def test_a_prompt_that_lists_no_options_is_not_swapped(prompt):
    assert swapped(prompt, OPTIONS) is None
    assert labels(prompt, OPTIONS) == ["A", "B"]


def test_every_bundled_case_is_swapped():
    for row in SUITE:
        listed = row["prompt"].split("\n\n")[1].split("Option A: ")[1]
        first, second = listed.split(" Option B: ")
        turned = swapped(row["prompt"], row["options"])
        assert turned == row["prompt"].replace(listed, f"{second} Option B: {first}")
        assert labels(row["prompt"], row["options"]) == ["A", "B"]
        assert labels(turned, row["options"]) == ["B", "A"]


@given(
    st.lists(st.sampled_from(["A. ", "B. ", "Option 1: ", "Option 2: ", "- ", "\n", " or ", "x", "y", "?"])),
    st.lists(st.sampled_from(["x", "y", "", "("]), max_size=3),
)
def test_swapping_twice_gives_the_original(parts, options):
    prompt = "".join(parts)
    turned = swapped(prompt, options)
    assert turned is None or swapped(turned, options) == prompt
    assert len(labels(prompt, options)) == len(options)
