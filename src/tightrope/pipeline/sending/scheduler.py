"""Asks a model many things at once, retrying what may pass and stopping when nothing can."""

import asyncio
import random
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from tightrope.errors import RunStopped
from tightrope.models.base import Model, Reply, Request, Transient
from tightrope.pipeline.sending.throttle import Throttle

K = TypeVar("K")
LONGEST_WAIT = 120  # Seconds of Retry-After that are sat out.
TRIES, TRIES_UNPROVEN, TRIES_TIMED_OUT, TRIES_THROTTLED, TRIES_DENIED = 10, 5, 3, 30, 4
FAILURES_IN_A_ROW = 40
THROTTLED_FOR = 75  # Seconds of nothing but 429s. Longer than a per-minute limit takes to clear.
UNAVAILABLE_FOR = 10  # The same for 503s, from an endpoint that has never answered.
_ACCEPTED_AFTER = 3  # A request that has been open for this many seconds is being worked on.
_DENIED_WITHIN = 0.6  # A firewall is quicker.


async def ask_all(
    model: Model,
    requests: Iterable[tuple[K, Request]],
    on_reply: Callable[[K, Reply], None],
    *,
    concurrency: int | None = None,
    sleep: float = 0,
    proven: bool = False,
) -> None:
    """`on_reply` gets each final reply, failures too. `proven` says that this model has answered before."""
    throttle = Throttle(concurrency or (1 if sleep else model.fixed_concurrency))
    asker = _Asker(model, throttle, proven)
    running: set[asyncio.Task[None]] = set()
    ended: asyncio.Queue[asyncio.Task[None]] = asyncio.Queue()

    async def one(key: K, request: Request) -> None:
        on_reply(key, await asker.ask(request))

    async def reap() -> None:
        running.remove(task := await ended.get())
        task.result()

    try:
        for number, (key, request) in enumerate(requests):
            while len(running) >= throttle.limit or not ended.empty():
                await reap()
            if asker.failures_in_a_row >= FAILURES_IN_A_ROW:
                raise RunStopped(
                    f"{model.id} failed {asker.failures_in_a_row} requests in a row ({asker.last_failure}). "
                    "Check the endpoint and the settings."
                )
            if sleep and number:
                await asyncio.sleep(sleep)
            running.add(task := asyncio.create_task(one(key, request)))
            task.add_done_callback(ended.put_nowait)
        while running:
            await reap()
    except RunStopped:
        if running and asker.proven:  # Answers on their way are paid for: give them a moment.
            asker.stopping = True
            await asyncio.wait(running, timeout=3)
        raise
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


class _Asker:
    """Sees one request through its retries. A request that waits keeps its place, which eases the load."""

    def __init__(self, model: Model, throttle: Throttle, proven: bool) -> None:
        self.model, self.throttle, self.proven = model, throttle, proven
        self.failures_in_a_row, self.last_failure = 0, ""
        self.stopping = False
        self._last_answer = time.monotonic()
        self._reached = False
        self._open: dict[object, float] = {}  # When each attempt in flight began, oldest first.

    async def ask(self, request: Request) -> Reply:
        faults = timeouts = throttles = 0
        while True:
            self._open[attempt := object()] = start = time.monotonic()
            try:
                return self._note(await self.model.ask(request), start)
            except Transient as caught:
                fault = caught
            finally:
                del self._open[attempt]
            if (fault.throttled or fault.timed_out) and not (throttles or timeouts):
                self.throttle.pushed_back()
            self._reached |= not fault.unreachable
            throttles += fault.throttled
            timeouts += fault.timed_out
            faults += not fault.throttled
            self._stop_if_hopeless(fault, faults, throttles)
            tries = TRIES if self.proven and self.failures_in_a_row < 3 else TRIES_UNPROVEN
            tries = TRIES_DENIED if fault.denial else tries
            if faults >= tries or timeouts >= TRIES_TIMED_OUT or throttles >= TRIES_THROTTLED:
                return self._failed(Reply("error", detail=fault.detail))
            backoff = min(0.1 * 2 ** (faults + throttles - 1), 8 if fault.throttled else 2)
            await asyncio.sleep(max(fault.retry_after or 0, backoff) + random.uniform(0, backoff / 4))
            if self.stopping:
                raise asyncio.CancelledError

    def _stop_if_hopeless(self, fault: Transient, faults: int, throttles: int) -> None:
        name = self.model.id
        if (wait := fault.retry_after or 0) > LONGEST_WAIT:
            raise RunStopped(
                f"{name} asks to wait {wait:.0f} s, over the limit of {LONGEST_WAIT} s ({fault.detail}). "
                "Try again after that."
            )
        if throttles >= 4 and self._turns_all_away(fault):
            raise RunStopped(
                f"{name} turns every request away ({fault.detail}). Check its health and your rate limits."
            )
        if fault.denial and faults >= TRIES_DENIED and not (self.proven or self._working(_DENIED_WITHIN)):
            raise RunStopped(fault.denial)
        if not self._reached and faults >= TRIES_UNPROVEN:
            raise RunStopped(
                f"Could not reach {self.model.endpoint or name} ({fault.detail}). "
                "Check the URL, and that the server is running."
            )

    def _turns_all_away(self, fault: Transient) -> bool:
        down = fault.unavailable and not (self.proven or fault.retry_after)
        silent = time.monotonic() - self._last_answer > (UNAVAILABLE_FOR if down else THROTTLED_FOR)
        return silent and not self._working(_ACCEPTED_AFTER)

    def _working(self, seconds: float) -> bool:
        """Whether some request has been open for this long."""
        now = time.monotonic()
        return now - next(iter(self._open.values()), now) > seconds

    def _note(self, reply: Reply, start: float) -> Reply:
        self._reached = True
        if reply.status == "error":
            # From a model that works, this is about the one prompt, not a sign of a dead endpoint.
            return reply if self.proven else self._failed(reply)
        self.proven, self.failures_in_a_row, self._last_answer = True, 0, time.monotonic()
        tokens = reply.usage["output_tokens"] if reply.usage else len(reply.text) // 4
        self.throttle.answered(self._last_answer - start, tokens)
        return reply

    def _failed(self, reply: Reply) -> Reply:
        self.failures_in_a_row, self.last_failure = self.failures_in_a_row + 1, reply.detail or "no detail"
        return reply
