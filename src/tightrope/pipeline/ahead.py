"""Judges answers while a run waits for more. A thread would hold up the requests, so this is a process."""

import asyncio
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from tightrope.records import Judgment, Key, Response

WORTH_A_PROCESS = 200  # Fewer answers are judged in less time than it takes to start one.
_AT_ONCE = 256
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Ahead:
    """`judge` must survive pickling. Whatever the process fails to judge is simply left to the caller."""

    def __init__(self, judge: Callable[[Sequence[Response]], list[Judgment]]) -> None:
        self._judge = judge
        self._waiting: deque[Response] = deque()
        self._owed: set[Key] = set()
        self._judged: dict[Key, Judgment] = {}
        self._arrived, self._progressed = asyncio.Event(), asyncio.Event()
        self._process = subprocess.Popen(
            [sys.executable, "-c", _SERVE, *map(str, sys.path)],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Its idle threads would spin.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._worker = asyncio.create_task(self._work())
        self._worker.add_done_callback(lambda _: self._progressed.set())

    def add(self, response: Response) -> None:
        self._waiting.append(response)
        self._owed.add(response.key)
        self._arrived.set()

    async def take(self, keys: Sequence[Key]) -> dict[Key, Judgment]:
        """The verdicts on those of these answers that were added."""
        while not (self._owed.isdisjoint(keys) or self._worker.done()):
            self._progressed.clear()
            await self._progressed.wait()
        return {key: self._judged.pop(key) for key in keys if key in self._judged}

    async def _work(self) -> None:
        with suppress(OSError, EOFError, ValueError, pickle.PickleError):
            while await self._arrived.wait():
                responses = [self._waiting.popleft() for _ in range(min(len(self._waiting), _AT_ONCE))]
                if not self._waiting:
                    self._arrived.clear()
                self._judged |= {row.key: row for row in await asyncio.to_thread(self._exchange, responses)}
                self._owed.difference_update(response.key for response in responses)
                self._progressed.set()

    def _exchange(self, responses: list[Response]) -> list[Judgment]:
        assert self._process.stdin and self._process.stdout
        pickle.dump((self._judge, responses), self._process.stdin)
        self._process.stdin.flush()
        judgments: list[Judgment] = pickle.load(self._process.stdout)
        return judgments

    def close(self) -> None:
        self._worker.cancel()
        with suppress(OSError), self._process:
            self._process.kill()


def serve() -> None:
    """Ends with an EOFError when the run does, however that ends."""
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # Nothing that a library prints may get between the verdicts.
        while True:
            judge, responses = pickle.load(sys.stdin.buffer)
            pickle.dump(judge(responses), replies)
            replies.flush()
