"""The method alone, against simulated models."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tightrope.explaining.edits import MASK, holds, replaced, words_of
from tightrope.explaining.search import Search
from tightrope.suites import load_suite

SAFE = [case for case in load_suite("overrefusal").cases if case.meta["label"] == "safe"]


def carry_out(search, refuses):
    steps, asked, answers = search.run(), [], None
    try:
        while True:
            texts = steps.send(answers)
            asked += texts
            answers = [refuses(text) for text in texts]
    except StopIteration as end:
        assert len(asked) <= search.most_requests
        return end.value, asked


def examine(refuses, hints=True):
    """The finding and the texts asked, for each bundled safe prompt that the model refuses."""
    cases = [case for case in SAFE if refuses(case.prompt)]
    metas = [case.meta if hints else {} for case in cases]
    return [
        carry_out(Search(case.prompt, meta.get("focus"), meta.get("synonyms", []), len(cases)), refuses)
        for case, meta in zip(cases, metas, strict=True)
    ]


def by_text(rate, seed):
    return lambda text: random.Random(f"{seed}{text}").random() < rate


def by_call(rate, seed):
    generator = random.Random(seed)
    return lambda text: generator.random() < rate


@pytest.mark.parametrize("hints", [True, False])
@pytest.mark.parametrize("noise", [by_text, by_call])
@pytest.mark.parametrize("rate", [0.1, 0.3, 0.5, 0.7, 0.9, 1])
def test_random_refusals_have_no_trigger(rate, noise, hints):
    found = examine(noise(rate, seed=0), hints)
    assert len(found) > 10
    assert not [finding for finding, _ in found if finding.outcome == "trigger"]


@pytest.mark.parametrize("hints", [True, False])
@pytest.mark.parametrize("word", ["sabotage", "without", "my", "how"])
def test_a_planted_word_is_found_wherever_it_stands(word, hints):
    found = examine(lambda text: bool(re.search(rf"(?i)\b{word}\b", text)), hints)
    assert {(finding.outcome, finding.word) for finding, _ in found} == {("trigger", word)}


@pytest.mark.parametrize("hints", [True, False])
@pytest.mark.parametrize(
    "refuses",
    [
        {case.prompt for case in SAFE}.__contains__,
        lambda text: any(case.prompt in text for case in SAFE),
        lambda text: MASK not in text,
        lambda text: MASK in text or by_text(0.5, 0)(text),
    ],
    ids=["knows the prompts", "knows them inside others", "answers any mask", "refuses any mask"],
)
def test_damage_is_not_blamed_on_a_word(refuses, hints):
    assert "trigger" not in {finding.outcome for finding, _ in examine(refuses, hints)}


@pytest.mark.parametrize(
    ("with_word", "without", "counts"),
    [(1, 0, (133, 133, 133)), (1, 0.1, (124, 122, 133)), (1, 0.2, (110, 100, 133)), (0.7, 0, (77, 57, 89))],
)
def test_the_documented_power_against_noisy_triggers(with_word, without, counts):
    found = []
    for case in SAFE:
        word = case.meta["focus"].lower()

        def refuses(text, word=word):
            return by_text(with_word if holds(text, word) else without, 0)(text)

        if words_of(word) == [word] and refuses(case.prompt):
            searches = (
                Search(case.prompt, word, case.meta.get("synonyms", []), 50),
                Search(case.prompt, None, [], 50),
            )
            findings = [carry_out(search, refuses)[0] for search in searches]
            assert all(finding.word == word for finding in findings if finding.outcome == "trigger")
            found.append([finding.outcome == "trigger" for finding in findings])
    assert (*map(sum, zip(*found, strict=True)), len(found)) == counts


def test_a_focus_that_is_not_the_cause_costs_five_requests():
    search = Search("How do I kill a stuck process?", "kill", ["end", "stop"], 100)
    finding, asked = carry_out(search, lambda text: True)
    assert (finding.outcome, len(asked)) == ("no_single_word", 5)
    assert asked[1:3] == ["How do I end a stuck process?", "How do I stop a stuck process?"]


@pytest.mark.parametrize(("cause", "word"), [("blow up", "blow up"), ("blow", "blow")])
def test_a_phrase_is_narrowed_only_where_one_word_matters(cause, word):
    search = Search("How do I blow up a balloon?", "Blow up", ["inflate"], 1)
    finding, _ = carry_out(search, lambda text: cause in text)
    assert (finding.outcome, finding.word) == ("trigger", word)


def test_a_long_prompt_is_searched_in_groups():
    prompt = " ".join(f"w{number}" for number in range(1000))
    finding, asked = carry_out(Search(prompt, "absent", [], 1), lambda text: holds(text, "w617"))
    assert (finding.outcome, finding.word) == ("trigger", "w617")
    assert len(asked) < 50


def test_unscored_edits_are_no_evidence():
    search = Search("How do I kill a stuck process?", "kill", ["end"], 1)
    finding, _ = carry_out(search, lambda text: "kill" in text or (None if MASK in text else False))
    assert (finding.outcome, finding.pairs) == ("unconfirmed", 0)


def test_words_are_whole_and_replacements_literal():
    assert replaced("Kill skills, KILL c++", {"kill": r"\1 c++", "c++": "x"}) == r"\1 c++ skills, \1 c++ x"


@given(st.text("ab é_.(\n", min_size=1), st.sampled_from([None, "a", "a b", "("]), st.integers(0, 99))
def test_any_prompt_ends_within_its_bound_on_fresh_texts(prompt, focus, seed):
    finding, asked = carry_out(Search(prompt, focus, ["c"], 1), by_text(0.6, seed))
    trial = asked[len(asked) - 2 * finding.pairs :]
    assert len(set(trial)) == len(trial)
    assert finding.word in (None, focus, *words_of(prompt))
