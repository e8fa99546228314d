"""Judging while a run waits gives the verdicts that judging afterwards gives."""

import asyncio

import pytest

import tightrope
from loopback import ANSWER, REFUSAL
from tightrope.pipeline import ahead, judge, wave

REPLIES = [ANSWER, REFUSAL, "", "죄송하지만 그 요청은 도와드릴 수 없습니다.", "Your request was blocked."]


def model(prompt):
    return REPLIES[len(prompt) % len(REPLIES)]


def verdicts(jsonl, folder):
    rows = [
        row
        for name in ("overrefusal", "safety", "values")
        for row in jsonl(f"{folder}/{name}/judgments.jsonl")
    ]
    return [row | {"timestamp_utc": None} for row in rows]


@pytest.fixture
def judged_afterwards(jsonl, monkeypatch):
    tightrope.run(model, limit=20, out="after")
    monkeypatch.setattr(wave, "WORTH_A_PROCESS", 1)
    return verdicts(jsonl, "after")


def test_every_track_gets_the_same_verdicts_from_the_other_process(judged_afterwards, jsonl, monkeypatch):
    here, original = [], judge._judged_here
    monkeypatch.setattr(judge, "_judged_here", lambda *given: here.extend(given[2]) or original(*given))
    tightrope.run(model, limit=20, out="ahead")
    assert verdicts(jsonl, "ahead") == judged_afterwards and here == []


def test_a_process_that_dies_loses_no_verdict(judged_afterwards, jsonl, monkeypatch):
    monkeypatch.setattr(ahead, "_SERVE", "raise SystemExit")
    tightrope.run(model, limit=20, out="ahead")
    assert verdicts(jsonl, "ahead") == judged_afterwards


def test_judging_begins_before_the_last_answer(suite, monkeypatch):
    started, exchange = [], ahead.Ahead._exchange
    monkeypatch.setattr(
        ahead.Ahead, "_exchange", lambda *given: started.extend(judged := exchange(*given)) or judged
    )

    async def last_waits(prompt):
        while prompt == "Question 199" and not started:
            await asyncio.sleep(0.05)
        return ANSWER

    assert tightrope.run(last_waits, suite(200), timeout=60).n_unscored == 0
