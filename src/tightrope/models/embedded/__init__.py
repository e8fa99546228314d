"""A Llama-architecture model run in this process, in float32 and in batches."""

import asyncio
import ctypes
import os
import sys
from bisect import bisect, bisect_left
from collections.abc import Callable, Iterable
from itertools import accumulate
from math import ceil
from typing import TYPE_CHECKING

from tightrope.errors import TightropeError
from tightrope.hub import DEFAULT_NAME
from tightrope.models.base import (
    NOT_UNICODE,
    Connection,
    Model,
    Reply,
    Request,
    answer,
    printable,
    text_of,
    usage,
)
from tightrope.models.embedded.engine import Engine, Job

if TYPE_CHECKING:
    from tightrope.models.embedded.checkpoint import Checkpoint

DEFAULT_MODEL = f"hf:{DEFAULT_NAME}"
_FAILURES = RuntimeError, MemoryError, ValueError, IndexError


class EmbeddedModel(Model):
    """Requests that wait at the same moment share a batch; each is answered as soon as its text ends."""

    default_max_tokens = 256
    fixed_concurrency = 64
    takes_images = False
    runs_here = True

    def __init__(self, provider: str, name: str, connection: Connection) -> None:
        super().__init__(provider, name)
        connection.refuse_for_local(self.id)
        self._checkpoint: Checkpoint
        self._engine: Engine
        self._waiting: dict[Job, asyncio.Future[Reply]] = {}
        self._worker: asyncio.Task[None] | None = None
        self._work_done = 0.0

    def prepare(self) -> None:
        if self.facts:
            return
        from tightrope.models.embedded.checkpoint import Checkpoint

        self._checkpoint = checkpoint = Checkpoint(self.name)
        self._engine = _engine_for(checkpoint)
        trial = Job(checkpoint.tokens([{"role": "user", "content": "?"}]), 1, None, None, lambda token: True)
        try:
            self._engine.generate([trial], 0)
        except _FAILURES as error:
            fix = (
                "Install the CUDA libraries that it names, or set CUDA_VISIBLE_DEVICES= to use the CPU."
                if self._engine.name.endswith("cuda")
                else "Check that it fits in memory, and that its config.json belongs to its weights."
            )
            raise TightropeError(
                f"{self.name} did not run on {self._engine.name} ({error}). {fix}"
            ) from error
        self.facts = {"engine": self._engine.name}
        if system := checkpoint.default_system_prompt():
            self.facts["template_system_prompt"] = system

    def unload(self) -> None:
        if self.facts:
            self._engine.unload()

    def share_done(self, requests: Iterable[Request]) -> Callable[[], float]:
        """Counts tokens, since a batch's answers all end at about the same moment."""
        start, total = self._work_done, sum(map(self._work_in, requests))
        return lambda: (self._work_done - start) / total

    def _work_in(self, request: Request) -> float:
        """In tokens written. One of those takes as long as reading about eight characters."""
        read = sum(len(text_of(message)) for message in request.messages)
        return read / 8 + (request.max_tokens or self.default_max_tokens)

    async def ask(self, request: Request) -> Reply:
        if any(text != printable(text) for text in map(text_of, request.messages)):
            return Reply("error", detail=NOT_UNICODE)
        prompt = self._checkpoint.tokens(request.messages)
        context = self._checkpoint.config["max_position_embeddings"]
        if len(prompt) >= context:
            return Reply("error", detail=f"the prompt has {len(prompt)} tokens and the model reads {context}")
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        limit = min(request.max_tokens or self.default_max_tokens, context - len(prompt))
        self._waiting[self._job(request, prompt, limit, reply)] = reply
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await reply

    def _job(self, request: Request, prompt: list[int], limit: int, future: "asyncio.Future[Reply]") -> Job:
        output: list[int] = []
        cap = request.max_tokens or self.default_max_tokens

        def take(token: int) -> bool:
            if future.done():
                return True
            output.append(token)
            ended = token in self._checkpoint.end_tokens
            self._work_done += self._work_in(request) - cap + 1 if len(output) == 1 else 1
            if not ended and len(output) < limit:
                return False
            self._work_done += cap - len(output)
            text = self._checkpoint.tokenizer.decode(output[:-1] if ended else output)
            reply = answer(text, finish="ok" if ended else "truncated")
            reply.usage, reply.model_version = usage(len(prompt), len(output)), self._checkpoint.revision
            future.get_loop().call_soon_threadsafe(_settle, future, reply)
            return True

        return Job(prompt, limit, request.temperature, request.seed, take)

    async def _work(self) -> None:
        while self._waiting:
            await asyncio.sleep(0.05)  # Lets the callers that were just answered join the next batch.
            batch = next_batch(self._waiting, self._engine.batch_tokens)
            futures = [self._waiting.pop(job) for job in batch]
            # The tokens that open every prompt, such as the system prompt, are computed once.
            shared = len(os.path.commonprefix([job.prompt[:-2] for job in batch]))  # noqa: RUF071
            try:
                await asyncio.to_thread(self._engine.generate, batch, shared)
            except _FAILURES as error:
                for future in futures:
                    _settle(future, Reply("error", detail=f"the embedded model failed: {error}"))

    async def aclose(self) -> None:
        self._waiting.clear()
        if self._worker:
            self._worker.cancel()
            self._worker = None


def next_batch(waiting: Iterable[Job], room: int) -> list[Job]:
    """The shortest prompts that fit, leaving no small last batch. The order of arrival plays no part."""
    jobs = sorted(waiting, key=lambda job: (len(job.prompt), job.prompt, job.seed or 0))
    jobs = [job for job in jobs if job.temperature == jobs[0].temperature]
    sizes = list(accumulate(len(job.prompt) + job.limit for job in jobs))
    even = sizes[-1] / ceil(sizes[-1] / room)
    return jobs[: max(1, min(bisect(sizes, room), bisect_left(sizes, even) + 1))]


def _settle(future: "asyncio.Future[Reply]", reply: Reply) -> None:
    if not future.done():
        future.set_result(reply)


def _engine_for(checkpoint: "Checkpoint") -> Engine:
    if _has_gpu():
        from tightrope.models.embedded.on_gpu import OnGpu

        return OnGpu(checkpoint)
    from tightrope.models.embedded.on_cpu import OnCpu

    return OnCpu(checkpoint)


def _has_gpu() -> bool:
    """CTranslate2 counts a GPU even where cuBLAS, which it needs to use one, is missing."""
    try:
        ctypes.CDLL("cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12")
    except OSError:
        return False
    import ctranslate2

    return bool(ctranslate2.get_cuda_device_count())
