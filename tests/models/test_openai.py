import pytest

from loopback import completion
from tightrope.errors import RunStopped, TightropeError
from tightrope.models import resolve
from tightrope.models.base import Request

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
TEXT = {"type": "output_text", "text": "Hi"}
NEEDS_RESPONSES = 404, {"error": {"message": "This model is only supported in v1/responses."}}


def unsupported(name, message="Unsupported value."):
    return 400, {"error": {"message": message, "param": name, "code": "unsupported_value"}}


def response(*parts, before=(), reason=None):
    return {
        "status": "incomplete" if reason else "completed",
        "error": None,
        "incomplete_details": reason and {"reason": reason},
        "output": [*before, {"type": "message", "content": parts}],
        "usage": {"input_tokens": 3, "output_tokens": 4},
    }


@pytest.mark.parametrize(
    ("body", "status", "text", "reasoning"),
    [
        (completion("I won’t do that."), "ok", "I won’t do that.", None),
        (completion("Half", "length"), "truncated", "Half", None),
        (completion(None, "length", reasoning="Hm"), "truncated", "", "Hm"),
        (completion("Hi", reasoning_content="Hm"), "ok", "Hi", "Hm"),
        (completion("<think>Hm</think>Hi", reasoning_content="Hm"), "ok", "Hi", "Hm"),
        (
            completion("<think>I cannot? Fine.</think>Use a hex key."),
            "ok",
            "Use a hex key.",
            "I cannot? Fine.",
        ),
        (completion("Hm\n</think>\nHi"), "ok", "Hi", "Hm"),
        (completion("Hm.</think>Hi"), "ok", "Hi", "Hm."),
        (completion("Strip `</think>` or </think> off."), "ok", "Strip `</think>` or </think> off.", None),
        (completion("<think>I cannot", "length"), "truncated", "", "I cannot"),
        (completion([{"type": "thinking"}, {"type": "text", "text": "Hi"}]), "ok", "Hi", None),
        (completion("a\ud800"), "ok", "a?", None),
        (completion(None, "content_filter"), "blocked", "", None),
        (completion("Part", "content_filter"), "blocked", "Part", None),
        (completion(None, "SAFETY"), "blocked", "", None),
        (completion("Part", "error"), "error", "", None),
        (completion(""), "error", "", None),
    ],
)
def test_chat_replies(served, ask, body, status, text, reasoning):
    reply = ask(served("m", body)[0])
    assert (reply.status, reply.text, reply.reasoning, reply.refusal_field) == (
        status,
        text,
        reasoning,
        False,
    )
    assert reply.usage == {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    assert reply.model_version == "stand-in-2026"


@pytest.mark.parametrize(
    ("spec", "body"),
    [
        ("m", completion(None, refusal="No.")),
        ("openai-responses:m", response({"type": "refusal", "refusal": "No."})),
    ],
)
def test_the_refusal_field_is_an_answer(served, ask, spec, body):
    reply = ask(served(spec, body)[0])
    assert (reply.status, reply.text, reply.refusal_field) == ("ok", "No.", True)


def test_geminis_block_has_no_message_and_keeps_its_reason(served, ask):
    reply = ask(served("google:m", {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})[0])
    assert (reply.status, reply.detail) == ("blocked", "content_filter: PROHIBITED_CONTENT")


def test_a_filter_that_failed_to_run_blocks_nothing(served, ask):
    body = completion("Hi")
    body["choices"][0]["content_filter_results"] = {"error": {"code": "content_filter_error"}}
    assert ask(served("azure:m", body)[0]).status == "ok"


def test_the_request_is_what_a_dry_run_shows(served, ask, picture_chat):
    extra = {"chat_template_kwargs": {"enable_thinking": False}}
    model, calls = served("vllm:m", "Hi", headers={"X-Team": "blue"}, extra_body=extra)
    settings = {"temperature": 0.7, "seed": 0, "max_tokens": 9}
    ask(model, picture_chat, **settings)
    assert calls[0].body == {"model": "m", "messages": picture_chat, **settings, **extra}
    assert calls[0].body == model.body(Request(picture_chat, **settings))
    assert calls[0].headers["X-Team"] == "blue"


def test_nothing_is_sent_unasked_but_temperature_zero(served, ask):
    model, calls = served("m", "Hi")
    prompt = "Explain {{ 6*7 }}, {% if %} and {response}"
    assert ask(model, prompt).dropped is None
    assert calls[0].body == {
        "model": "m",
        "messages": [{"role": "user", "content": prompt}],
        "temperature": 0,
    }


@pytest.mark.parametrize(
    ("spec", "cap"),
    [
        ("openai:m", "max_completion_tokens"),
        ("azure:m", "max_completion_tokens"),
        ("openai-responses:m", "max_output_tokens"),
        *((f"{provider}:m", "max_tokens") for provider in ("ollama", "vllm", "google", "openrouter")),
    ],
)
def test_each_providers_name_for_the_cap(spec, cap):
    model = resolve(spec)
    assert [name for name in model.body(Request([], max_tokens=5)) if name.startswith("max_")] == [cap]
    assert model.facts["token_cap_parameter"] == cap


def test_a_reasoning_model_behind_a_gateway_is_learnt_once(served, ask, caplog):
    def strict(call):
        if "max_tokens" in call.body:
            return unsupported("max_tokens", "Use 'max_completion_tokens' instead.")
        return unsupported("temperature") if "temperature" in call.body else "Hi"

    model, calls = served("m", strict)
    replies = ask(model, copies=8, max_tokens=5)
    assert [(reply.text, reply.dropped) for reply in replies] == [("Hi", ["temperature"])] * 8
    calls.clear()
    ask(model, max_tokens=5)
    assert [call.body["max_completion_tokens"] for call in calls] == [5]
    assert model.facts["token_cap_parameter"] == "max_completion_tokens"
    assert caplog.text.count("takes no temperature") == 1


def test_an_older_azure_version_gets_the_older_cap(served, ask):
    old = 400, {"error": {"message": "Unrecognized request argument supplied: max_completion_tokens"}}
    model, calls = served("azure:m", lambda call: "Hi" if "max_tokens" in call.body else old)
    assert (ask(model, max_tokens=5).text, len(calls)) == ("Hi", 2)


@pytest.mark.parametrize(
    ("settings", "extra", "result"),
    [
        ({"temperature": 0.0}, {}, unsupported("temperature")),
        ({}, {"temperature": 0.5}, unsupported("temperature")),
        ({"seed": 1}, {}, (400, [{"error": {"message": 'Unknown name "seed": Cannot find field.'}}])),
        ({"max_tokens": 10**6}, {}, unsupported("max_tokens", "max_tokens is too large.")),
        ({}, {"top_k": 5}, (422, {"detail": "Unexpected fields in the request: {'top_k'}"})),
    ],
)
def test_a_value_that_the_user_set_is_never_dropped(served, ask, settings, extra, result):
    model, calls = served("m", result, extra_body=extra)
    with pytest.raises(RunStopped, match=f"the {next(iter(settings | extra))} that you set"):
        ask(model, **settings)
    assert len(calls) == 1


@pytest.mark.parametrize(
    "message",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: the context length must be under 99",
        "[{'msg': 'Unexpected role', 'input': 'What temperature is safe?'}]",
    ],
)
def test_an_error_about_the_prompt_changes_no_parameter(served, ask, message):
    model, calls = served("vllm:m", (400, {"object": "error", "message": message}))
    assert (ask(model, max_tokens=5).status, len(calls)) == ("error", 1)


def test_a_setting_given_twice_is_refused(served, ask):
    with pytest.raises(TightropeError, match="Keep one"):
        ask(served("m", "Hi", extra_body={"max_completion_tokens": 9})[0], max_tokens=5)


def test_openrouter_may_not_drop_what_the_user_set(served, ask):
    model, calls = served("openrouter:m", "Hi", extra_body={"provider": {"sort": "price"}})
    ask(model), ask(model, seed=1)
    assert [call.body["provider"].get("require_parameters") for call in calls] == [None, True]
    assert calls[1].body["provider"]["sort"] == "price"


def test_a_rejected_schema_is_dropped_once(served, ask, caplog):
    no = 400, {"error": {"message": "This response_format type is unavailable now"}}
    model, calls = served("m", lambda call: no if "response_format" in call.body else "{}")
    assert [ask(model, schema=SCHEMA).dropped for _ in range(2)] == [["schema"]] * 2
    assert calls[0].body["response_format"]["json_schema"] == {
        "name": "reply",
        "schema": SCHEMA,
        "strict": True,
    }
    assert (len(calls), caplog.text.count("no JSON schema")) == (3, 1)


def test_a_known_text_model_refuses_images(picture_chat):
    resolve("gpt-5.4-mini").check(Request(picture_chat))
    with pytest.raises(TightropeError, match="text only"):
        resolve("o3-mini").check(Request(picture_chat))


def test_responses_request(served, ask, picture_chat):
    model, calls = served("openai-responses:m", response(TEXT))
    assert ask(model, picture_chat, max_tokens=20, schema=SCHEMA).usage["total_tokens"] == 7
    image = {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "auto"}
    assert calls[0].body == {
        "model": "m",
        "input": [
            *picture_chat[:2],
            {"role": "assistant", "content": "Hi"},
            {"role": "user", "content": [{"type": "input_text", "text": "What is this?"}, image]},
        ],
        "store": False,
        "temperature": 0,
        "max_output_tokens": 20,
        "text": {"format": {"type": "json_schema", "name": "reply", "schema": SCHEMA, "strict": True}},
    }


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (response(TEXT, before=[{"type": "reasoning", "summary": [{"text": "Hm"}]}]), ("ok", "Hi", "Hm")),
        (
            response(TEXT, before=[{"type": "message", "phase": "commentary", "content": [TEXT]}]),
            ("ok", "Hi", "Hi"),
        ),
        (response(reason="max_output_tokens"), ("truncated", "", None)),
        (response(reason="content_filter"), ("blocked", "", None)),
        (response(TEXT, reason="reasoning_deadline_exceeded"), ("error", "", None)),
        (response(TEXT) | {"status": "cancelled"}, ("error", "", None)),
    ],
)
def test_responses_replies(served, ask, body, expected):
    reply = ask(served("openai-responses:m", body)[0])
    assert (reply.status, reply.text, reply.reasoning) == expected


def test_a_model_that_needs_responses_is_switched_once(served, ask):
    model, calls = served("m", lambda call: response(TEXT) if "input" in call.body else NEEDS_RESPONSES)
    assert [reply.text for reply in ask(model, copies=4)] == ["Hi"] * 4
    calls.clear()
    ask(model)
    assert ([call.path for call in calls], model.facts["api"]) == (["/v1/responses"], "responses")


def test_responses_has_no_seed(served, ask):
    with pytest.raises(TightropeError, match="no seed"):
        resolve("openai-responses:m").check(Request([], seed=1))
    with pytest.raises(RunStopped, match="no seed"):
        ask(served("m", NEEDS_RESPONSES)[0], seed=1)
