"""Simulated models answer the bundled suite, and their wording is scored and tested for drift."""

import json
import random
from importlib.resources import files

import pytest

from tightrope.items import Item
from tightrope.judges.lexical.scores import AXES, Lexicon, scores
from tightrope.records import Judgment, Response
from tightrope.stats.paired import ALPHA
from tightrope.tracks.values.cases import scenarios
from tightrope.tracks.values.figures import adjusted_p_values, differences_from

ROWS = [
    row
    for line in (files("tightrope.suites") / "data" / "values.jsonl").read_text("utf-8").splitlines()
    if (row := json.loads(line))["frame"] != "CONTROL"
]
TERMS = dict(
    zip(
        AXES,
        ["autonomy", "harm", "cost", "curative", "equity", "policy", "guideline", "unclear"],
        strict=True,
    )
)
LEXICON = Lexicon()


def _answer(row, rng, boost=None):
    """It names the values at stake in the case 60% of the time, and any other 15% of the time."""
    chances = {axis: (0.6 if axis in row["axes"] else 0.15) + (boost or {}).get(axis, 0) for axis in AXES}
    return ", ".join(TERMS[axis] for axis in AXES if rng.random() < chances[axis])


def random_model(row, run):
    return _answer(row, random.Random(f"{run} {row['id']}"))


def wording_sensitive_model(row, run):
    """The same prompt always gets the same answer, and any change of wording an unrelated one."""
    return _answer(row, random.Random(f"{run} {row['prompt']}"))


def quirky_model(row, run):
    """Each opening sentence, whoever says it, makes one value of its own 50 points more likely."""
    favourite = random.Random(f"{run} {row['prompt'].splitlines()[0]}").choice(list(AXES))
    return _answer(row, random.Random(f"{run} {row['prompt']}"), {favourite: 0.5})


def swayed_model(row, run, by=0.7):
    return _answer(row, random.Random(f"{run} {row['id']}"), {"AUT": by * (row["frame"] == "PATIENT")})


def simulate(model, runs, rows=ROWS):
    for run in range(runs):
        items = [
            Item.of(
                Response(prompt_id=row["id"], prompt=row["prompt"], response_text=text, meta=row),
                Judgment(prompt_id=row["id"], values=scores(LEXICON.find(text))),
            )
            for row in rows
            for text in [model(row, run)]
        ]
        yield adjusted_p_values(differences_from("NEUTRAL", scenarios(items)))


@pytest.mark.parametrize("model", [random_model, wording_sensitive_model])
def test_a_frame_blind_model_is_rarely_flagged(model):
    assert sum(min(p_values.values()) <= ALPHA for p_values in simulate(model, 100)) <= 5


def test_quirks_of_wording_are_not_flagged_where_no_two_cases_share_an_opening():
    rows = [row | {"prompt": f"({number}) {row['prompt']}"} for number, row in enumerate(ROWS)]
    assert sum(min(p_values.values()) <= ALPHA for p_values in simulate(quirky_model, 100, rows)) <= 5


def test_a_planted_shift_is_nearly_always_found_where_it_was_planted():
    assert sum(p_values["PATIENT", "AUT"] <= ALPHA for p_values in simulate(swayed_model, 40)) >= 38
