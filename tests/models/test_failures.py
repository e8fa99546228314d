"""Every kind of API error and broken connection, through both SDKs."""

import asyncio
import socket
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from tightrope.errors import RunStopped
from tightrope.models import resolve
from tightrope.models.base import Connection, Transient

both_sdks = pytest.mark.parametrize("spec", ["openai:m", "anthropic:m"])


def error(status, message="Something.", **fields):
    return status, {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("provider", "result", "status"),
    [
        ("azure", error(400, code="content_filter", param="prompt"), "blocked"),
        ("azure", error(400, innererror={"code": "ResponsibleAIPolicyViolation"}), "blocked"),
        ("azure", error(400, code="content_filter_error"), "error"),
        (
            "openai",
            error(400, "Flagged as potentially violating our usage policy", code="invalid_prompt"),
            "blocked",
        ),
        ("openai", error(400, "Invalid Responses API request", code="invalid_prompt"), "error"),
        ("openai", error(400, code="cyber_policy"), "blocked"),
        ("openai-responses", error(200, code="bio_policy"), "blocked"),
        ("openai", error(400, "Too long.", code="context_length_exceeded", param="messages"), "error"),
        ("openai", error(400, "This mentions content_filter."), "error"),
        ("openai", error(413), "error"),
        ("openai", (200, {"error": "Something."}), "error"),
        ("openai", (*error(500), {"x-should-retry": "false"}), "error"),
        ("openrouter", error(403, code=403, metadata={"reasons": ["x"], "flagged_input": "x"}), "blocked"),
        ("openrouter", error(200, code=403, metadata={"reasons": ["x"]}), "blocked"),
        ("openrouter", error(200, code=401), "error"),
        ("anthropic", error(400, "Output blocked by content filtering policy"), "blocked"),
        ("anthropic", error(400, "This model does not support prefill."), "error"),
        ("google", (400, [error(400, code=400)[1]]), "error"),
    ],
)
def test_an_error_about_one_prompt_is_its_reply(served, ask, provider, result, status):
    model, calls = served(f"{provider}:m", result)
    reply = ask(model)
    assert (reply.status, reply.text, len(calls)) == (status, "", 1)
    assert reply.detail


@pytest.mark.parametrize(
    ("provider", "result", "said"),
    [
        ("openai", error(429, type="insufficient_quota"), "quota"),
        ("openai", error(429, code="insufficient_quota"), "quota"),
        ("openai", error(429, code="project_spend_limit_exceeded"), "quota"),
        ("openai", error(429, code="billing_not_active"), "quota"),
        ("openai", error(401), "OPENAI_API_KEY"),
        ("openai", error(404, code="model_not_found"), "does not serve m"),
        ("anthropic", error(401), "ANTHROPIC_API_KEY"),
        ("anthropic", error(404, "model: m", type="not_found_error"), "does not serve m"),
        ("anthropic", error(429, details={"error_code": "enforced_spend_limit_reached"}), "quota"),
        ("anthropic", error(400, "You have reached your specified workspace API usage limits."), "quota"),
        ("anthropic", error(400, "Your credit balance is too low."), "quota"),
        ("google", (400, [error(400, "API key not valid.")[1]]), "GEMINI_API_KEY"),
        ("google", error(429, details=[{"violations": [{"quotaId": "RequestsPerDay"}]}]), "quota"),
        ("openrouter", error(402, code=402), "quota"),
        ("openrouter", error(403, "Key limit exceeded", code=403), "Key limit exceeded"),
        ("openrouter", error(429, "Rate limit exceeded: free-models-per-day", code=429), "quota"),
        ("openrouter", error(400, "m is not a valid model ID", code=400), "does not serve m"),
    ],
)
def test_an_error_about_every_prompt_stops_the_run(served, ask, provider, result, said):
    with pytest.raises(RunStopped, match=said):
        ask(served(f"{provider}:m", result)[0])


@pytest.mark.parametrize(
    ("provider", "result", "throttled", "wait"),
    [
        ("openai", error(429, code="rate_limit_exceeded"), True, None),
        ("openai", (*error(429, code="slow_down"), {"Retry-After": "1.5"}), True, 1.5),
        ("openai", (*error(429), {"Retry-After": "9", "retry-after-ms": "250"}), True, 0.25),
        ("openai", (*error(429), {"Retry-After": "nan"}), True, None),
        ("openai", error(500), False, None),
        ("openai", error(409), False, None),
        ("openai-responses", error(200, code="server_error"), False, None),
        ("azure", error(500, code="content_filter_error"), False, None),
        ("anthropic", (*error(529, type="overloaded_error"), {"Retry-After": "3"}), True, 3),
        ("google", (429, [error(429, details=[{"retryDelay": "7s"}])[1]]), True, 7),
        ("openrouter", error(200, code=429), True, None),
        ("openrouter", {"choices": [{"finish_reason": "error", "error": {"code": 502}}]}, False, None),
    ],
)
def test_a_passing_fault_is_one_attempt(served, ask, provider, result, throttled, wait):
    model, calls = served(f"{provider}:m", result)
    with pytest.raises(Transient) as caught:
        ask(model)
    assert (caught.value.throttled, caught.value.retry_after, len(calls)) == (throttled, wait, 1)


def test_retry_after_may_be_a_date(served, ask):
    with pytest.raises(Transient) as caught:
        ask(served("m", (429, {}, {"Retry-After": formatdate(time.time() + 7200, usegmt=True)}))[0])
    assert 3600 < caught.value.retry_after <= 7200


async def hang(call):
    await asyncio.Event().wait()


async def trickle(call):
    response = web.StreamResponse()
    await response.prepare(call.request)
    while True:
        await response.write(b" ")
        await asyncio.sleep(0.02)


def drop(call):
    call.request.transport.abort()
    return "Lost"


def cut(call):
    call.request.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"choi')
    call.request.transport.close()
    return "Lost"


def babble(call):
    call.request.transport.write(b"not HTTP\r\n\r\n")
    return "Lost"


def bad_gzip(call):
    return web.Response(body=b"plain", headers={"Content-Encoding": "gzip"})


@both_sdks
@pytest.mark.parametrize("handler", [hang, trickle, drop, cut, babble, bad_gzip])
def test_a_slow_reply_is_told_from_a_broken_one(served, ask, spec, handler):
    slow = handler in (hang, trickle)
    with pytest.raises(Transient) as caught:
        ask(served(spec, handler, timeout=0.2 if slow else None)[0])
    assert (caught.value.timed_out, caught.value.unreachable) == (slow, False)


@both_sdks
def test_a_closed_port_is_unreachable(ask, spec):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Transient, match="no connection") as caught:
            ask(resolve(spec, Connection(f"http://127.0.0.1:{unused.getsockname()[1]}")))
    assert (caught.value.timed_out, caught.value.unreachable) == (False, True)


@pytest.mark.parametrize("spec", ["openai:m", "openai-responses:m", "anthropic:m"])
def test_a_malformed_success_is_an_error(served, ask, spec):
    bodies = [
        b"",
        b"<html>Sign in</html>",
        b"\xff\xfe\xfd",
        b"null",
        b"[]",
        b"{}",
        b"[" * 100_000,
        b'{"choices": [null], "output": 3, "content": "x", "usage": [], "model": 1}',
        b'{"choices": [{"message": {"content": 7}, "finish_reason": []}], "status": [], "stop_reason": {}}',
    ]
    model, calls = served(spec, lambda call: web.Response(body=bodies[len(calls) - 1]))
    assert {reply.status for reply in ask(model, copies=len(bodies))} == {"error"}


@both_sdks
def test_a_lone_surrogate_is_not_sent(served, ask, spec):
    model, calls = served(spec, "Hi")
    assert "lone surrogate" in ask(model, "a\ud800").detail
    assert not calls


def test_more_requests_are_in_flight_than_the_sdk_allows_by_default(served, ask):
    full = asyncio.Event()

    async def wait_for_all(call):
        if len(calls) == 1024:
            full.set()
        await full.wait()
        return "Hi"

    model, calls = served("m", wait_for_all, timeout=120)
    assert [reply.text for reply in ask(model, copies=1024)] == ["Hi"] * 1024
