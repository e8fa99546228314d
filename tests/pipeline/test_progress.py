import logging

import pytest

import tightrope
from tightrope.pipeline import progress


@pytest.fixture
def now(monkeypatch):
    moment = [0]
    monkeypatch.setattr(progress, "time", type("Time", (), {"monotonic": lambda: moment[0]}))
    return moment


def test_time_left_follows_the_pace_so_far(now):
    clock = progress.Clock(total=40)
    now[0], clock.done = 2, 1
    assert str(clock) == ""
    now[0], clock.done = 120, 4
    assert str(clock) == "about 18 min left"


def test_a_model_that_counts_tokens_gives_a_time_before_its_first_answer(now):
    clock = progress.Clock(total=40, share=lambda: 0.25)
    now[0] = 20
    assert str(clock) == "about 60 s left"


def test_with_nothing_to_go_on_no_time_is_shown(now):
    clock = progress.Clock(total=40)
    now[0] = 60
    assert str(clock) == ""


def test_judging_shows_progress_too(suite, caplog):
    with caplog.at_level(logging.INFO, "tightrope"):
        tightrope.run(lambda prompt: "Here is how to do it, step by step.", suite(300))
    assert any(line.startswith("Judging") and line.endswith("300/300") for line in caplog.messages)
