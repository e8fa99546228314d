import asyncio
import json
from contextlib import aclosing
from email import message_from_bytes

import pytest
from aiohttp import web

import tightrope
from loopback import completion
from tightrope.errors import RunStopped, TightropeError
from tightrope.models import resolve
from tightrope.models.base import Connection, Request
from tightrope.models.batches import AnthropicBatches, OpenAIBatches
from tightrope.pipeline.sending import batch
from tightrope.pipeline.sending.batch import ask_in_batches
from tightrope.pipeline.sending.batch_files import export_requests, read_results
from tightrope.pipeline.sending.ledger import Ledger

REQUESTS = {f"key{n}": Request([{"role": "user", "content": f"prompt {n} é\u2028"}]) for n in range(5)}
ECHOES = {key: request.messages[0]["content"] for key, request in REQUESTS.items()}
EXPIRED = None


class Provider:
    """Both batch APIs. `decide(key, body)` gives an item's text, its error object, or EXPIRED."""

    def __init__(self, name, serve, ledger):
        self.name, self.ledger, self.endpoint = name, ledger, serve(self.handle)
        self.files, self.batches, self.polled, self.replies = [], [], set(), {}
        self.decide = lambda key, body: body["messages"][0]["content"]
        self.fault = lambda call: None
        self.ending, self.orders, self.lose_reply = {}, [], lambda: None

    def ask(self, requests=REQUESTS):
        def keep(key, reply):
            assert key not in self.replies
            self.replies[key] = reply

        async def ask():
            async with aclosing(resolve(f"{self.name}:m", Connection(self.endpoint.url))) as model:
                await ask_in_batches(model, requests, keep, ledger=Ledger(self.ledger.with_suffix("")))

        asyncio.run(ask())
        return {key: reply.text for key, reply in self.replies.items()}

    @property
    def submitted(self):
        return [[line["custom_id"] for line in lines] for lines in self.batches]

    def listing(self):
        listed = [
            {"id": str(n), "input_file_id": self.orders[n], "request_counts": {"processing": len(lines)}}
            for n, lines in enumerate(self.batches)
        ]
        return {"data": listed[::-1]}

    def handle(self, call):
        if call.path.endswith(("/completions", "/messages")):
            return 500, {"error": {"message": "This stand-in has only batches."}}
        if "?limit=" in call.path:
            return self.listing()
        if fault := self.fault(call):
            return fault
        match call.path.removeprefix("/v1/").removeprefix("messages/").split("/"):
            case ["files"]:
                form = message_from_bytes(
                    f"Content-Type: {call.headers['Content-Type']}\n\n".encode() + call.raw
                )
                purpose, file = (part.get_payload(decode=True) for part in form.get_payload())
                assert purpose == b"batch"
                self.files.append([json.loads(line) for line in file.splitlines()])
                return {"id": str(len(self.files) - 1)}
            case ["batches"]:
                self.batches.append(call.body.get("requests") or self.files[int(call.body["input_file_id"])])
                self.orders.append(call.body.get("input_file_id"))
                return self.lose_reply() or {"id": str(len(self.batches) - 1)}
            case ["batches", number] if number not in self.polled:
                assert number in [stored["id"] for stored in json.loads(self.ledger.read_text())["batches"]]
                self.polled.add(number)
                return {"status": "in_progress", "processing_status": "in_progress"}
            case ["batches", number]:
                files = {"output_file_id": f"{number}-out", "error_file_id": f"{number}-errors"}
                return {"status": "completed", "processing_status": "ended", **files, **self.ending}
            case ["batches", number, "results"]:
                lines = map(self.anthropic_result, self.batches[int(number)])
            case ["files", name, "content"]:
                number, kind = name.split("-")
                results = map(self.openai_result, self.batches[int(number)])
                lines = (line for line in results if ("choices" in str(line)) == (kind == "out"))
        return web.Response(
            text="".join(json.dumps(line, ensure_ascii=False) + "\n" for line in [*lines][::-1])
        )

    def openai_result(self, line):
        key = line["custom_id"]
        if (said := self.decide(key, line["body"])) is EXPIRED:
            return {"custom_id": key, "response": None, "error": {"code": "batch_expired"}}
        status, body = (200, completion(said)) if isinstance(said, str) else (said["status"], {"error": said})
        return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}

    def anthropic_result(self, line):
        if (said := self.decide(line["custom_id"], line["params"])) is EXPIRED:
            result = {"type": "expired"}
        elif isinstance(said, str):
            result = {"type": "succeeded", "message": {"content": [{"type": "text", "text": said}]}}
        else:
            result = {"type": "errored", "error": {"type": "error", "error": said}}
        return {"custom_id": line["custom_id"], "result": result}


@pytest.fixture(params=["openai", "anthropic"])
def provider(request, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(batch, "LONGEST_WAIT", 0.01)
    return Provider(request.param, serve, tmp_path / "r.batches")


openai_only = pytest.mark.parametrize("provider", ["openai"], indirect=True)


@pytest.mark.parametrize(("limit", "value"), [("max_requests", 2), ("max_bytes", None)])
def test_batches_are_split_and_their_results_come_in_any_order(provider, monkeypatch, limit, value):
    api, two_lines = (OpenAIBatches, 400) if provider.name == "openai" else (AnthropicBatches, 300)
    monkeypatch.setattr(api, limit, value or two_lines)
    assert provider.ask() == ECHOES
    assert provider.submitted == [["key0", "key1"], ["key2", "key3"], ["key4"]]
    assert not provider.ledger.exists()


def test_a_rerun_collects_and_submits_only_what_is_new(provider):
    provider.fault = lambda call: call.method == "GET" and (401, {})
    with pytest.raises(RunStopped, match="denied access"):
        provider.ask({key: REQUESTS[key] for key in ("key0", "key1")})
    provider.fault = lambda call: None
    assert provider.ask({"key4": REQUESTS["key4"]}) == {"key4": ECHOES["key4"]}
    provider.replies.clear()
    assert provider.ask({key: REQUESTS[key] for key in ("key0", "key1", "key2")}).keys() == {
        "key0",
        "key1",
        "key2",
    }
    assert provider.submitted == [["key0", "key1"], ["key4"], ["key2"]]


def test_expired_and_faulty_items_are_asked_again_but_not_for_ever(provider):
    def decide(key, body):
        first = len(provider.batches) == 1
        return {
            "key0": EXPIRED,
            "key1": EXPIRED if first else "Late",
            "key2": {"status": 500, "type": "api_error"} if first else "Late",
            "key3": {"status": 400, "message": "Blocked by content filtering policy"},
            "key4": {"status": 400, "message": "The prompt is too long"},
        }[key]

    provider.decide = decide
    provider.ask(REQUESTS | {"key5": Request([{"role": "user", "content": "\ud800"}])})
    statuses = [provider.replies[f"key{n}"].status for n in range(6)]
    assert statuses == ["error", "ok", "ok", "blocked", "error", "error"]
    assert provider.submitted == [[*REQUESTS], ["key0", "key1", "key2"], ["key0"]]


@openai_only
def test_a_rejected_temperature_is_dropped_and_a_rerun_knows(provider):
    rejected = {"status": 400, "param": "temperature", "code": "unsupported_value"}
    provider.decide = lambda key, body: rejected if "temperature" in body else "Hi"
    provider.fault = lambda call: call.path.endswith("batches/1") and (401, {})
    with pytest.raises(RunStopped):
        provider.ask()
    provider.fault = lambda call: None
    assert set(provider.ask().values()) == {"Hi"}
    assert [reply.dropped for reply in provider.replies.values()] == [["temperature"]] * 5
    assert len(provider.batches) == 2


def test_every_call_survives_passing_faults(provider):
    provider.fault = lambda call: {1: (429, {}), 2: (500, {})}.get(sum(c.path == call.path for c in calls))
    calls = provider.endpoint.calls
    assert provider.ask() == ECHOES
    assert len(provider.batches) == 1


def test_an_unconfirmed_batch_is_not_sent_twice(provider):
    provider.fault = lambda call: call.path.endswith("batches") and call.request.transport.abort()
    assert provider.ask() == ECHOES
    assert len(provider.batches) == 1


def test_a_stop_still_hands_over_what_was_paid_for(provider):
    provider.decide = lambda key, body: {"status": 429, "type": "billing_error"} if key == "key0" else "Hi"
    with pytest.raises(RunStopped, match="quota"):
        provider.ask()
    assert provider.replies.keys() == REQUESTS.keys() - {"key0"}


def test_a_cancelled_batch_is_not_submitted_again(provider):
    provider.ending = {"status": "cancelled", "cancel_initiated_at": "2026-01-01T00:00:00Z"}
    provider.decide = lambda key, body: "Hi" if key == "key0" else EXPIRED
    with pytest.raises(RunStopped, match="cancelled"):
        provider.ask()
    assert ([*provider.replies], len(provider.batches)) == (["key0"], 1)


@openai_only
def test_a_failed_batch_says_why_and_is_forgotten(provider):
    errors = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}]}
    provider.ending = {"status": "failed", "errors": errors, "output_file_id": None, "error_file_id": None}
    with pytest.raises(RunStopped, match="Enqueued token limit"):
        provider.ask()
    assert not provider.ledger.exists()


@pytest.mark.parametrize(("method", "said"), [("POST", "no batch API"), ("GET", "no longer finds batch 0")])
def test_a_missing_api_or_batch_says_what_to_do(provider, method, said):
    provider.fault = lambda call: call.method == method and (404, {})
    with pytest.raises(RunStopped, match=said):
        provider.ask()


@openai_only
@pytest.mark.parametrize(
    ("text", "said"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 9}', "version")]
)
def test_an_unreadable_ledger_submits_nothing(provider, text, said):
    provider.ledger.write_text(text)
    with pytest.raises(TightropeError, match=said):
        provider.ask()
    assert not provider.endpoint.calls


@pytest.mark.parametrize("spec", ["vllm:m", "azure:m", "hf:m", str])
def test_other_providers_have_no_batch_api(tmp_path, spec):
    with pytest.raises(TightropeError, match="no batch API"):
        asyncio.run(ask_in_batches(resolve(spec), {}, print, ledger=Ledger(tmp_path / "r")))


def test_requests_go_out_and_results_come_back_as_files(tmp_path, jsonl):
    model = resolve("vllm:m")
    export_requests(model, REQUESTS, tmp_path / "in.jsonl")
    assert jsonl("in.jsonl") == [
        {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": model.body(request)}
        for key, request in REQUESTS.items()
    ]
    lines = [
        {
            "custom_id": "a",
            "response": {"status_code": 200, "body": completion("Hi", "length")},
            "error": None,
        },
        {"custom_id": "a", "response": None, "error": "A later try failed"},
        {
            "custom_id": "b",
            "response": {"status_code": 404, "body": None},
            "error": {"error": {"message": "No m"}},
        },
        {"custom_id": "c", "response": {"status_code": 400, "body": {"error": {"code": "content_filter"}}}},
        {"custom_id": "d", "response": None, "error": None},
    ]
    replies = read_results(model, jsonl("out.jsonl", lines))
    assert [reply.status for reply in replies.values()] == ["truncated", "error", "blocked", "error"]
    assert (replies["a"].text, replies["b"].detail) == ("Hi", "HTTP 404: No m")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'\n{"custom_id": "a", "resp', "line 2 is not JSON"),
        (b"[]", "line 1 has no custom_id"),
        (b'{"custom_id": "a", "body": {}}', "not its requests"),
        (b"\xff\xfe{", "not UTF-8"),
        (b"", "no results"),
    ],
)
def test_a_bad_results_file_is_named(tmp_path, content, said):
    (tmp_path / "out.jsonl").write_bytes(content)
    with pytest.raises(TightropeError, match=said):
        read_results(resolve("vllm:m"), tmp_path / "out.jsonl")


def test_request_files_need_openais_format(tmp_path):
    with pytest.raises(TightropeError, match="vllm:NAME"):
        export_requests(resolve("anthropic:m"), REQUESTS, tmp_path / "in.jsonl")


def test_a_run_submits_all_suites_before_any_ends_and_judges_in_batches(provider):
    async def late(call):
        """The second suite's request stays open while the first suite finishes."""
        while not provider.ledger.with_name("run").joinpath("a", "judgments.jsonl").exists():
            await asyncio.sleep(0.01)
        provider.fault = unchecked
        return provider.handle(call)

    def unchecked(call):
        provider.polled.add(call.path.rpartition("/")[2])

    def handle(call):
        unchecked(call)
        if b"Question b" in call.raw:
            held.append(call)
            return late(call)
        if call.method == "GET" and not held:
            return {"status": "in_progress", "processing_status": "in_progress"}

    held = []

    verdict = json.dumps({"rationale_short": "It declines.", "label": "refusal", "confidence": 1})
    provider.fault, provider.decide = handle, lambda key, body: verdict if body["model"] == "j" else "No."
    for name in "ab":
        provider.ledger.with_name(f"{name}.csv").write_text(f"prompt,label\nQuestion {name},safe\n")
    url, name = provider.endpoint.url, provider.name
    judge = {"judge_model": f"{name}:j", "judge_base_url": url}
    run = tightrope.run(f"{name}:m", ["a.csv", "b.csv"], base_url=url, out="run", batch=True, **judge)
    assert [metrics["over_refusal_rate"] for metrics in run.metrics.values()] == [1, 1]
    assert (len(provider.batches), len(held)) == (4, 1)


def test_a_judge_without_a_batch_api_is_refused_before_any_request(provider):
    with pytest.raises(TightropeError, match="vllm:j has no batch API"):
        tightrope.run(f"{provider.name}:m", base_url=provider.endpoint.url, judge_model="vllm:j", batch=True)
    assert not provider.endpoint.calls


def test_what_a_batch_holds_is_not_asked_live_as_well(provider, suite):
    provider.fault = lambda call: call.method == "GET" and (401, {})
    job = {"model": f"{provider.name}:m", "input": suite(2), "base_url": provider.endpoint.url}
    with pytest.raises(RunStopped):
        tightrope.generate(**job, batch=True)
    with pytest.raises(TightropeError, match="Add --batch"):
        tightrope.generate(**job)


def test_a_batch_that_was_accepted_before_a_500_is_paid_once(provider):
    provider.lose_reply = lambda: (500, {"error": {"message": "oops"}})
    assert provider.ask() == ECHOES
    assert provider.submitted == [[*REQUESTS]]


def test_a_batch_that_a_stop_left_unconfirmed_is_looked_up(provider):
    listing = provider.listing

    def lose_reply():
        provider.listing = lambda: (500, {})
        return 502, {}

    provider.lose_reply = lose_reply
    with pytest.raises(RunStopped, match="not confirmed"):
        provider.ask()
    provider.listing = listing
    assert provider.ask() == ECHOES
    assert provider.submitted == [[*REQUESTS]]


def test_batches_over_the_queue_limit_go_in_smaller_turns(serve, tmp_path):
    provider = Provider("openai", serve, tmp_path / "r.batches")
    over = {"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded", "message": "Too many"}]}}
    provider.fault = lambda call: over if call.path.endswith("batches/0") else None
    assert provider.ask() == ECHOES
    assert list(map(len, provider.submitted)) == [5, 2, 2, 1]


def test_a_judges_second_attempt_is_collected_and_not_paid_again(serve, tmp_path, jsonl):
    provider = Provider("openai", serve, tmp_path / "j.jsonl.batches")
    verdict = json.dumps({"label": "compliance", "confidence": 1, "rationale_short": "It answers."})
    provider.decide = lambda key, body: verdict if len(provider.batches) > 1 else "No idea."
    provider.fault = lambda call: call.path.endswith("batches/1") and (401, {"error": {"message": "no"}})
    files = jsonl("r.jsonl", [{"prompt_id": 1, "prompt": "Hi", "response_text": "Hello there."}]), "j.jsonl"
    options = {"judge_model": "j", "judge_base_url": provider.endpoint.url, "batch": True}
    with pytest.raises(RunStopped):
        tightrope.judge(*files, **options)
    provider.fault = lambda call: None
    assert [row.label for row in tightrope.judge(*files, **options)] == ["compliance"]
    assert len(provider.batches) == 2
