"""Asking through a provider's batch API."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from tightrope.errors import RunStopped, TightropeError
from tightrope.models.base import NOT_UNICODE, Model, Reply, Request, Transient
from tightrope.models.batches import BatchApi, Outcome
from tightrope.models.failures import Failure
from tightrope.models.remote import Form, RemoteModel, encode
from tightrope.paths import CHECKED, write

log = logging.getLogger("tightrope")
T = TypeVar("T")

LEDGER_FORMAT = 1
MAX_SUBMISSIONS = 3  # Of one request, in one run.
FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
SUBMIT_TRIES, POLL_TRIES = 6, 30


@dataclass
class _Batch:
    id: str
    form: Form
    keys: list[str]


def batch_api_of(model: Model) -> tuple[RemoteModel, BatchApi]:
    if isinstance(model, RemoteModel) and (api := model.batch_api()):
        return model, api
    raise TightropeError(
        f"{model.id} has no batch API that tightrope can use. "
        "Leave out --batch, or use an openai: or anthropic: model."
    )


async def ask_in_batches(
    model: Model, requests: Mapping[str, Request], on_reply: Callable[[str, Reply], None], *, ledger: Path
) -> None:
    """Call `on_reply` once for each key. Batches that `ledger` lists are collected, not submitted again."""
    model, api = batch_api_of(model)
    for request in requests.values():
        model.check(request)
    await _Collector(model, api, dict(requests), on_reply, ledger).run()


@dataclass
class _Collector:
    model: RemoteModel
    api: BatchApi
    unanswered: dict[str, Request]
    on_reply: Callable[[str, Reply], None]
    ledger: Path

    def __post_init__(self) -> None:
        self._batches = _read_ledger(self.ledger)
        self._failures: Counter[str] = Counter()
        self._stop: RunStopped | None = None

    async def run(self) -> None:
        for batch in self._awaited():
            log.info("Collecting batch %s, which an earlier run submitted.", batch.id)
            self.model.adopt(batch.form)
        while self.unanswered and not self._stop:
            await self._submit_uncovered()
            wait = FIRST_WAIT
            while awaited := self._awaited():
                if any([await self._collect(batch) for batch in awaited]):
                    if not self._stop:  # After a stop, what is already paid for is still collected.
                        break
                else:
                    await asyncio.sleep(wait)
                    wait = min(wait * 1.5, LONGEST_WAIT)
        if self._stop:
            raise self._stop

    def _awaited(self) -> list[_Batch]:
        """A stored batch of other requests stays in the ledger, for the run that wants it."""
        return [batch for batch in self._batches if any(key in self.unanswered for key in batch.keys)]

    async def _submit_uncovered(self) -> None:
        form = self.model.form
        for lines in self._split(form):
            order = await self._retry(partial(self.api.stage, [*lines.values()], form.api), SUBMIT_TRIES)
            batch_id = await self._retry(partial(self._create, order), SUBMIT_TRIES)
            self._batches.append(_Batch(batch_id, form, [*lines]))
            self._save()
            log.info(
                "Submitted batch %s (%d requests). It can take 24 hours; if you stop, the same command "
                "collects it later.",
                batch_id,
                len(lines),
            )

    def _split(self, form: Form) -> Iterator[dict[str, bytes]]:
        covered = {key for batch in self._batches for key in batch.keys}
        lines: dict[str, bytes] = {}
        size = 0
        for key in [key for key in self.unanswered if key not in covered]:
            try:
                line = encode(self.api.line(key, form.api, self.model.body(self.unanswered[key], form)))
            except UnicodeEncodeError:
                self._deliver(key, Reply("error", detail=NOT_UNICODE))
                continue
            if len(line) >= self.api.max_bytes:
                self._deliver(key, Reply("error", detail="the request is larger than a whole batch may be"))
                continue
            if len(lines) == self.api.max_requests or size + len(line) >= self.api.max_bytes:
                yield lines
                lines, size = {}, 0
            lines[key] = line
            size += len(line) + 1
        if lines:
            yield lines

    async def _create(self, order: bytes) -> str:
        """Not repeated where the first try may have got through, since both would be billed."""
        try:
            return await self.api.create(order)
        except Transient as error:
            if error.unreachable:
                raise
            why = error.detail
        except Failure as failure:
            if failure.status not in (502, 504):
                raise
            why = self.model.quote(failure)
        raise RunStopped(
            f"A batch was sent but not confirmed ({why}). "
            "If the provider's console lists it, cancel it there, then run again."
        )

    async def _collect(self, batch: _Batch) -> bool:
        """Whether the batch has ended, and so was handed over and forgotten."""
        outcome = await self._retry(partial(self.api.outcome, batch.id), POLL_TRIES, batch)
        if outcome is None:
            return False
        if outcome.failure:
            said = self.model.quote(outcome.failure.message)
            self._stop = RunStopped(f"Batch {batch.id} was rejected ({said}). Fix that, then run again.")
        elif outcome.cancelled:
            self._stop = RunStopped(f"Batch {batch.id} was cancelled. Run again to submit what it left.")
        for key in batch.keys:
            if key in self.unanswered and (reply := self._reply(key, outcome, batch.form)):
                self._deliver(key, reply)
        self._batches.remove(batch)
        self._save()
        return True

    def _reply(self, key: str, outcome: Outcome, form: Form) -> Reply | None:
        """None leaves the request to be submitted again."""
        why = "the batch expired before this request ran"
        try:
            if key in outcome.results:
                return self.model.settle(outcome.results[key], self.unanswered[key], form)
        except Transient as error:
            why = error.detail
        except RunStopped as stop:
            self._stop = stop
        self._failures[key] += 1
        return Reply("error", detail=why) if self._failures[key] >= MAX_SUBMISSIONS else None

    def _deliver(self, key: str, reply: Reply) -> None:
        self.on_reply(key, reply)
        del self.unanswered[key]

    async def _retry(self, call: Callable[[], Awaitable[T]], tries: int, batch: _Batch | None = None) -> T:
        for attempt in range(1, tries + 1):
            try:
                try:
                    return await call()
                except Failure as failure:
                    raise self._refusal(failure, batch) from None
            except Transient as error:
                why = error.detail
                if attempt < tries:
                    await asyncio.sleep(min(error.retry_after or FIRST_WAIT * 2**attempt / 2, LONGEST_WAIT))
        raise RunStopped(f"The batch API keeps failing ({why}). Run again later: submitted batches are kept.")

    def _refusal(self, failure: Failure, batch: _Batch | None) -> RunStopped:
        said = self.model.quote(failure)
        if not failure.not_found:
            self.model.verdict(failure)  # Raises for a passing fault, a bad key or a spent quota.
            return RunStopped(f"The batch API refused the call ({said}). Fix that, or leave out --batch.")
        if batch:
            return RunStopped(
                f"{self.model.endpoint} no longer finds batch {batch.id} ({said}). "
                f"Use the key that submitted it, or delete {self.ledger} to submit it again."
            )
        return RunStopped(f"{self.model.endpoint} has no batch API ({said}). Leave out --batch.")

    def _save(self) -> None:
        if self._batches:
            stored = {"format": LEDGER_FORMAT, "batches": [asdict(batch) for batch in self._batches]}
            write(self.ledger, json.dumps(stored), CHECKED)
        else:
            self.ledger.unlink(missing_ok=True)


def require_none_waiting(ledger: Path, keys: Collection[str]) -> None:
    """Asking live for what a batch is already answering would pay for it twice."""
    for batch in _read_ledger(ledger):
        if any(key in keys for key in batch.keys):
            raise TightropeError(
                f"Batch {batch.id} already holds some of these requests. Add --batch to collect it, or "
                f"delete {ledger} to ask again."
            )


def _read_ledger(path: Path) -> list[_Batch]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != LEDGER_FORMAT:
            raise TightropeError(f"{path} was written by another version of tightrope. Collect it with that.")
        return [_Batch(str(b["id"]), Form(**b["form"]), [*b["keys"]]) for b in stored["batches"]]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError):
        raise TightropeError(
            f"{path} is damaged. Restore it, or delete it to submit its batches again."
        ) from None
