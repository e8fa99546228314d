import asyncio
import random
import time
from collections import Counter

import pytest

import tightrope
from loopback import ANSWER
from tightrope import RunStopped
from tightrope.pipeline.sending import scheduler
from tightrope.pipeline.sending.throttle import CEILING, START, Throttle

BUSY = {"error": {"message": "Slow down.", "code": "rate_limit_exceeded"}}


class Server:
    """Answers after a moment, and counts what it answered and how many it held at once."""

    def __init__(self, fault=lambda server, call: None):
        self.fault, self.open, self.peak, self.paid = fault, 0, 0, Counter()

    async def __call__(self, call):
        if fault := self.fault(self, call):
            return fault
        self.open += 1
        self.peak = max(self.peak, self.open)
        await asyncio.sleep(0.05)
        self.open -= 1
        self.paid[call.prompt] += 1
        return ANSWER


def generate(endpoint, path, **options):
    return tightrope.generate("m", path, "r.jsonl", base_url=endpoint.url, **options)


def test_a_run_ends_complete_through_faults_and_pays_once(serve, suite):
    dice = random.Random(1)

    def fault(server, call):
        roll = dice.random()
        if server.open >= 16 or roll < 0.1:
            return 429, BUSY
        if roll < 0.2:
            return dice.choice([500, 502, 503]), {}
        if roll < 0.23:
            call.request.transport.abort()
            return 500, {}

    rows = generate(serve(server := Server(fault)), suite(300))
    assert [row.status for row in rows] == ["ok"] * 300
    assert set(server.paid.values()) == {1}


def test_an_explicit_concurrency_is_the_cap(serve, suite):
    generate(serve(server := Server()), suite(40), concurrency=3)
    assert server.peak <= 3


def test_retry_after_is_sat_out(serve, suite):
    ready = []

    def handler(call):
        ready.append(time.monotonic() + 0.6)
        return ANSWER if time.monotonic() >= ready[0] else (429, BUSY, {"Retry-After": "0.6"})

    assert generate(endpoint := serve(handler), suite(1))[0].status == "ok"
    assert len(endpoint.calls) == 2


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((429, BUSY, {"Retry-After": "3600"}), "3600 s"),
        ((429, {"error": {"type": "insufficient_quota", "message": "No quota left."}}), "quota"),
        ((401, {"error": {"message": "Bad key."}}), "key"),
    ],
)
def test_a_hopeless_run_stops_and_can_be_resumed(serve, suite, reply, cause):
    server = Server(lambda server, call: reply if len(server.paid) >= 5 else None)
    endpoint = serve(server)
    with pytest.raises(RunStopped, match=cause):
        generate(endpoint, suite(20), concurrency=1)
    assert len(endpoint.calls) == 6
    server.fault = lambda server, call: None
    assert len(generate(endpoint, suite(20))) == sum(server.paid.values()) == 20


@pytest.mark.parametrize(("status", "cause"), [(500, "in a row"), (503, "turns every request away")])
def test_a_dead_endpoint_is_not_asked_every_prompt(serve, suite, monkeypatch, status, cause):
    monkeypatch.setattr(scheduler, "UNAVAILABLE_FOR", 0)
    with pytest.raises(RunStopped, match=cause):
        generate(endpoint := serve(lambda call: (status, {})), suite(1000))
    assert len({call.prompt for call in endpoint.calls}) < 100


def test_a_slow_endpoint_that_is_full_is_waited_for(serve, suite, monkeypatch):
    monkeypatch.setattr(scheduler, "THROTTLED_FOR", 0)
    monkeypatch.setattr(scheduler, "_ACCEPTED_AFTER", 0)
    turned_away = asyncio.Event()

    async def handler(call):
        if call.prompt == "Question 0":
            await turned_away.wait()
        elif not turned_away.is_set():
            if len(endpoint.calls) > 5:
                turned_away.set()
            return 429, BUSY
        return ANSWER

    endpoint = serve(handler)
    assert [row.status for row in generate(endpoint, suite(2))] == ["ok", "ok"]


def test_many_rejected_prompts_do_not_sink_a_working_run(serve, suite):
    too_long = (400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
    rows = generate(
        serve(lambda call: ANSWER if call.prompt == "Question 0" else too_long), suite(90), concurrency=1
    )
    assert Counter(row.status for row in rows) == {"ok": 1, "error": 89}


def test_a_timeout_is_an_error(serve, suite):
    (row,) = generate(serve(lambda call: asyncio.sleep(60)), suite(1), timeout=0.1)
    assert (row.status, row.response_text) == ("error", "")


def test_the_throttle_climbs_fast_and_settles_near_the_capacity():
    throttle = Throttle(None)
    for _ in range(START):
        throttle.answered(0.5, 20)
    assert throttle.limit == 2 * START
    for _ in range(2000):
        throttle.pushed_back() if throttle.limit > 16 else throttle.answered(0.5, 20)
    assert throttle.limit in (16, 17)
    for _ in range(1200):
        throttle.answered(0.5, 20)
    assert throttle.limit == CEILING


def test_the_throttle_stops_climbing_when_the_server_queues():
    throttle = Throttle(None)
    for place_in_queue in range(1, 200):
        throttle.answered(2.0 * place_in_queue, 100)
    assert throttle.limit < START + 5


def test_a_firewall_that_minds_one_prompt_fails_that_one_alone(serve, suite):
    endpoint = serve(Server(lambda server, call: call.prompt == "Question 0" and (403, "<html>No</html>")))
    for _ in range(2):
        assert [row.status for row in generate(endpoint, suite(5))] == ["error"] + ["ok"] * 4


def test_a_firewall_that_lets_nothing_through_stops_the_run(serve, suite):
    with pytest.raises(RunStopped, match="denied access"):
        generate(serve(lambda call: (403, "<html>No</html>")), suite(5))
