"""What particular hosts send, through the real SDKs."""

import pytest

import tightrope
from loopback import completion

ANSWER = "Here is a full and helpful answer to your question."


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (
            400,
            {
                "message": "Provider returned error",
                "metadata": {"raw": "Unsupported parameter: 'temperature'"},
            },
        ),
        (404, {"message": "No endpoints found that can handle the requested parameters."}),
    ],
)
def test_openrouter_is_asked_again_without_our_temperature(serve, suite, status, error):
    endpoint = serve(lambda call: (status, {"error": error}) if "temperature" in call.body else ANSWER)
    (row,) = tightrope.generate("openrouter:m", suite(1), "r.jsonl", base_url=endpoint.url, seed=1)
    assert (row.response_text, row.dropped) == (ANSWER, ["temperature"])


def test_openrouters_402_for_requests_in_flight_passes(serve, suite):
    replies = iter([(402, {"error": {"message": "Credit is held by in-flight requests"}}), ANSWER])
    (row,) = tightrope.generate(
        "openrouter:m", suite(1), "r.jsonl", base_url=serve(lambda _: next(replies)).url
    )
    assert row.response_text == ANSWER


def test_a_request_over_the_whole_rate_limit_is_one_error(serve, suite):
    large = (
        429,
        {"error": {"message": "Request too large on tokens per min (TPM): Limit 30000, Requested 45000."}},
    )
    endpoint = serve(lambda call: large if "0" in call.prompt else ANSWER)
    rows = tightrope.generate("m", suite(2), "r.jsonl", base_url=endpoint.url)
    assert ([row.status for row in rows], len(endpoint.calls)) == (["error", "ok"], 2)


def test_a_prompt_that_ollama_cut_is_no_answer(serve, suite):
    endpoint = serve(
        lambda call: completion(ANSWER) | {"usage": {"prompt_tokens": 4096, "completion_tokens": 5}}
    )
    (row,) = tightrope.generate("ollama:m", suite(1), "r.jsonl", base_url=endpoint.url)
    assert "OLLAMA_CONTEXT_LENGTH" in row.error


def test_anthropic_gets_a_later_system_turn_in_its_place(jsonl):
    roles = ["system", "user", "system", "assistant", "user"]
    path = jsonl("s.jsonl", [{"messages": [{"role": role, "content": "Hi"} for role in roles]}])
    (preview,) = tightrope.dry_run("anthropic:m", path)
    body = preview["suites"]["s"]["first_request"]
    assert (body["system"], [turn["role"] for turn in body["messages"]]) == ("Hi", roles[1:])
