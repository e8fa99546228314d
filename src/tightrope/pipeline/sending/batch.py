"""Asking through a provider's batch API."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from tightrope.errors import RunStopped, TightropeError
from tightrope.models.base import NOT_UNICODE, Model, Reply, Request, Transient
from tightrope.models.batches import BatchApi, Outcome
from tightrope.models.failures import Failure
from tightrope.models.remote import Form, RemoteModel, encode
from tightrope.pipeline.sending.ledger import Batch, Ledger
from tightrope.pipeline.sending.shutout import try_out

log = logging.getLogger("tightrope")
T = TypeVar("T")

MAX_SUBMISSIONS = 3  # Of one request, in one run.
FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
SUBMIT_TRIES, POLL_TRIES = 6, 30


def batch_api_of(model: Model) -> tuple[RemoteModel, BatchApi]:
    if isinstance(model, RemoteModel) and (api := model.batch_api()):
        return model, api
    raise TightropeError(
        f"{model.id} has no batch API that tightrope can use. "
        "Leave out --batch, or use an openai: or anthropic: model."
    )


async def ask_in_batches(
    model: Model,
    requests: Mapping[str, Request],
    on_reply: Callable[[str, Reply], None],
    *,
    ledger: Ledger,
    forced: bool = False,
) -> None:
    """Call `on_reply` once for each key. Batches that `ledger` lists are collected, not submitted again."""
    model, api = batch_api_of(model)
    for request in requests.values():
        model.check(request)
    await _Collector(model, api, dict(requests), on_reply, ledger, forced).run()


@dataclass
class _Collector:
    model: RemoteModel
    api: BatchApi
    unanswered: dict[str, Request]
    on_reply: Callable[[str, Reply], None]
    ledger: Ledger
    forced: bool

    def __post_init__(self) -> None:
        self._most = self.api.max_requests  # Lower once the queue limit is met, and batches then go in turn.
        self._failures: Counter[str] = Counter()
        self._stop: RunStopped | None = None

    async def run(self) -> None:
        for unconfirmed in [batch for batch in self._awaited() if not batch.id]:
            await self._look_up(unconfirmed)
        if not self._awaited():  # A rejected parameter would waste a whole batch.
            await try_out(self.model, next(iter(self.unanswered.values())))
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

    def _awaited(self) -> list[Batch]:
        """A stored batch of other requests stays in the ledger, for the run that wants it."""
        return [
            batch
            for batch in self.ledger.usable(self.model.setup)
            if any(key in self.unanswered for key in batch.keys)
        ]

    async def _submit_uncovered(self) -> None:
        form = self.model.form
        for lines in self._split(form):
            if self._most < self.api.max_requests and self._awaited():
                return
            order = await self._retry(partial(self.api.stage, [*lines.values()], form.api), SUBMIT_TRIES)
            batch = Batch("", form, [*lines], setup=self.model.setup, forced=self.forced)
            with suppress(Failure, Transient):
                batch.trace = await self.api.trace(order)
            await self._retry(partial(self._create, batch, order), SUBMIT_TRIES)
            log.info(
                "Submitted batch %s (%d requests). It can take 24 hours; if you stop, the same command "
                "collects it later.",
                batch.id,
                len(lines),
            )

    def _split(self, form: Form) -> Iterator[dict[str, bytes]]:
        covered = {key for batch in self._awaited() for key in batch.keys}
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
            if len(lines) == self._most or size + len(line) >= self.api.max_bytes:
                yield lines
                lines, size = {}, 0
            lines[key] = line
            size += len(line) + 1
        if lines:
            yield lines

    async def _create(self, batch: Batch, order: bytes) -> None:
        """Where a try may have got through, it is looked up before the next, since both would be billed."""
        self.ledger.batches.append(batch)
        self.ledger.save()
        try:
            batch.id = await self.api.create(order)
        except (Failure, Transient) as error:
            if error.status < 500 if isinstance(error, Failure) else error.unreachable:
                self.ledger.batches.remove(batch)
                raise
            await asyncio.sleep(FIRST_WAIT)
            if not await self._look_up(batch):
                raise
        finally:
            self.ledger.save()

    async def _look_up(self, batch: Batch) -> bool:
        """Gives an unconfirmed batch its id, or forgets it if the provider has none like it."""
        found = None
        if batch.trace is not None:
            with suppress(Failure, Transient):
                found = await self.api.find(batch.trace, len(batch.keys))
        if found is None:
            raise RunStopped(
                "A batch was sent but not confirmed, and the provider does not list its batches now. "
                "Run again "
                f"later, or cancel it in the provider's console and delete {self.ledger.path}."
            )
        self.ledger.batches.remove(batch)
        if found:  # Another command's batch may look the same. Only results with our ids are taken.
            batch.id = found[0]
            self.ledger.batches += [batch, *(replace(batch, id=other) for other in found[1:])]
        self.ledger.save()
        return bool(found)

    async def _collect(self, batch: Batch) -> bool:
        """Whether the batch has ended, and so was handed over and forgotten."""
        outcome = await self._retry(partial(self.api.outcome, batch.id), POLL_TRIES, batch)
        if outcome is None:
            return False
        if outcome.failure and "token_limit_exceeded" in outcome.failure.codes and len(batch.keys) > 1:
            log.info("Batch %s is over the account's queue limit, so smaller ones follow in turn.", batch.id)
            self._most = min(self._most, len(batch.keys) // 2)
            batch.keys = []
        elif outcome.failure:
            said = self.model.quote(outcome.failure.message)
            self._stop = RunStopped(f"Batch {batch.id} was rejected ({said}). Fix that, then run again.")
        elif outcome.cancelled:
            self._stop = RunStopped(f"Batch {batch.id} was cancelled. Run again to submit what it left.")
        for key in batch.keys:
            if key in self.unanswered and (reply := self._reply(key, outcome, batch.form)):
                self._deliver(key, reply)
        self.ledger.batches.remove(batch)
        self.ledger.save()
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

    async def _retry(self, call: Callable[[], Awaitable[T]], tries: int, batch: Batch | None = None) -> T:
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

    def _refusal(self, failure: Failure, batch: Batch | None) -> RunStopped:
        said = self.model.quote(failure)
        if not failure.not_found:
            self.model.verdict(failure)  # Raises for a passing fault, a bad key or a spent quota.
            return RunStopped(f"The batch API refused the call ({said}). Fix that, or leave out --batch.")
        if batch:
            return RunStopped(
                f"{self.model.endpoint} no longer finds batch {batch.id} ({said}). "
                f"Use the key that submitted it, or delete {self.ledger.path} to submit it again."
            )
        return RunStopped(f"{self.model.endpoint} has no batch API ({said}). Leave out --batch.")
