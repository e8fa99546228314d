"""OpenAI's Batch API and Anthropic's Message Batches behind one interface."""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from tightrope.models.base import Transient
from tightrope.models.failures import Failure, mapping, mappings, parse, string
from tightrope.records import Json

Send = Callable[..., Awaitable[bytes]]
TRANSFER_TIMEOUT = 3600.0
POLL_TIMEOUT = 60.0
_ANTHROPIC_STATUS = {"authentication_error": 401, "permission_error": 403, "not_found_error": 404}


@dataclass
class Outcome:
    """An ended batch. Each result is a reply's body or a Failure; a request that never ran has none."""

    results: dict[str, Any] = field(default_factory=dict)
    failure: Failure | None = None
    cancelled: bool = False


class BatchApi(ABC):
    """Each call is one attempt, and raises Failure or Transient."""

    max_requests: int
    max_bytes: int

    def __init__(self, send: Send, path: str = "batches") -> None:
        self._send, self._path = send, path

    @abstractmethod
    def line(self, key: str, api: str, body: Json) -> Json: ...

    @abstractmethod
    async def stage(self, lines: list[bytes], api: str) -> bytes:
        """The order for a batch of these lines. Nothing is billed yet, so this is safe to repeat."""

    async def create(self, order: bytes) -> str:
        return string((await self._object(self._path, "id", content=order, timeout=TRANSFER_TIMEOUT))["id"])

    @abstractmethod
    async def trace(self, order: bytes) -> str:
        """What `find` will know this order's batch by. Call it before `create`."""

    @abstractmethod
    async def find(self, trace: str, size: int) -> list[str]:
        """The ids of the batches that the order may have become."""

    async def _newest(self) -> list[Json]:
        listed = mapping(parse(await self._send(self._path, query={"limit": 100}, timeout=POLL_TIMEOUT)))
        if not isinstance(listed.get("data"), list):
            raise Transient("the reply is no list of batches")
        return mappings(listed["data"])

    @abstractmethod
    async def outcome(self, batch_id: str) -> Outcome | None:
        """None while the batch is running."""

    async def _object(self, path: str, needs: str, **payload: Any) -> Json:
        found = mapping(parse(await self._send(path, **payload)))
        if not string(found.get(needs)):
            raise Transient(f"the reply from {path} has no {needs}")
        return found

    async def _lines(self, path: str) -> list[Json]:
        raw = await self._send(path, timeout=TRANSFER_TIMEOUT)
        lines = [mapping(parse(line)) for line in raw.splitlines() if line.strip()]
        if not all(string(line.get("custom_id")) for line in lines):
            raise Transient(f"the results at {path} are damaged")
        return lines


def request_line(key: str, api: str, body: Json) -> Json:
    """A line of OpenAI's request file, which `vllm run-batch` reads too."""
    return {"custom_id": key, "method": "POST", "url": f"/v1/{api}", "body": body}


def result_in(line: Json) -> Any:
    """The reply's body, or the Failure, in a line of OpenAI's or vLLM's output file."""
    response = mapping(line.get("response"))
    status = response["status_code"] if isinstance(response.get("status_code"), int) else 200
    if line.get("error") or status != 200:
        return Failure(status, line.get("error") or response.get("body"))
    return response.get("body") or Failure(200, "the result is empty")


class OpenAIBatches(BatchApi):
    max_requests = 50_000
    max_bytes = 200_000_000

    def line(self, key: str, api: str, body: Json) -> Json:
        return request_line(key, api, body)

    async def stage(self, lines: list[bytes], api: str) -> bytes:
        upload = [("file", ("requests.jsonl", b"\n".join([*lines, b""]), "application/jsonl"))]
        file = await self._object(
            "files", "id", body={"purpose": "batch"}, files=upload, timeout=TRANSFER_TIMEOUT
        )
        order = {"input_file_id": file["id"], "endpoint": f"/v1/{api}", "completion_window": "24h"}
        return json.dumps(order).encode()

    async def trace(self, order: bytes) -> str:
        return string(json.loads(order)["input_file_id"])

    async def find(self, trace: str, size: int) -> list[str]:
        return [string(b.get("id")) for b in await self._newest() if b.get("input_file_id") == trace]

    async def outcome(self, batch_id: str) -> Outcome | None:
        batch = await self._object(f"{self._path}/{quote(batch_id, safe='')}", "status", timeout=POLL_TIMEOUT)
        if batch["status"] not in ("completed", "failed", "expired", "cancelled"):
            return None
        outcome = Outcome(cancelled=batch["status"] == "cancelled")
        if batch["status"] == "failed":
            outcome.failure = Failure(400, mappings(mapping(batch.get("errors")).get("data")))
        for kind in ("error_file_id", "output_file_id"):
            if file := string(batch.get(kind)):
                for line in await self._lines(f"files/{quote(file, safe='')}/content"):
                    if mapping(line.get("error")).get("code") not in ("batch_expired", "batch_cancelled"):
                        outcome.results[line["custom_id"]] = result_in(line)
        return outcome


class AnthropicBatches(BatchApi):
    max_requests = 100_000
    max_bytes = 255_000_000  # 256 MB, less room for the wrapper.

    def line(self, key: str, api: str, body: Json) -> Json:
        return {"custom_id": key, "params": body}

    async def stage(self, lines: list[bytes], api: str) -> bytes:
        return b'{"requests":[%b]}' % b",".join(lines)

    async def trace(self, order: bytes) -> str:
        """A batch carries no mark of ours, so it is known by its size and by the batch before it."""
        return next((string(batch.get("id")) for batch in await self._newest()), "")

    async def find(self, trace: str, size: int) -> list[str]:
        later = takewhile(lambda batch: batch.get("id") != trace, await self._newest())
        return [string(b.get("id")) for b in later if sum(mapping(b.get("request_counts")).values()) == size]

    async def outcome(self, batch_id: str) -> Outcome | None:
        path = f"{self._path}/{quote(batch_id, safe='')}"
        batch = await self._object(path, "processing_status", timeout=POLL_TIMEOUT)
        if batch["processing_status"] != "ended":
            return None
        outcome = Outcome(cancelled=bool(batch.get("cancel_initiated_at")))
        # Not the batch's `results_url`, which behind a gateway names a host that our key is not for.
        for line in await self._lines(f"{path}/results"):
            result = mapping(line.get("result"))
            if result.get("type") == "succeeded":
                outcome.results[line["custom_id"]] = mapping(result.get("message"))
            elif result.get("type") == "errored":
                kind = string(mapping(mapping(result.get("error")).get("error")).get("type"))
                outcome.results[line["custom_id"]] = Failure(_ANTHROPIC_STATUS.get(kind, 200), result)
        return outcome
