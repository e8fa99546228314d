"""A Llama-architecture model run in this process by CTranslate2, in float32 and in batches."""

import asyncio
import ctypes
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from math import ceil
from typing import TYPE_CHECKING, Any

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
from tightrope.records import digest

if TYPE_CHECKING:
    from tightrope.models.checkpoint import Checkpoint

DEFAULT_MODEL = f"hf:{DEFAULT_NAME}"
BATCH_SIZE = 64
# Bounds the attention cache, which is copied at every step. On a CPU, a larger one is slower.
BATCH_TOKENS = {"cpu": 5_800, "cuda": 24_000}
# CTranslate2 reads a batch's prompts at once only as far as the shortest goes, and then token by token.
_LENGTH_SPREAD = 64


@dataclass(eq=False)
class _Job:
    request: Request
    prompt: list[str]
    limit: int
    reply: "asyncio.Future[Reply]"
    output: list[int] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.prompt) + self.limit


class EmbeddedModel(Model):
    """Requests that wait at the same moment share a batch; each is answered as soon as its text ends."""

    default_max_tokens = 256
    fixed_concurrency = BATCH_SIZE
    takes_images = False
    runs_here = True

    def __init__(self, provider: str, name: str, connection: Connection) -> None:
        super().__init__(provider, name)
        connection.refuse_for_local(self.id)
        self._checkpoint: Checkpoint
        self._generator: Any = None
        self._waiting: list[_Job] = []
        self._worker: asyncio.Task[None] | None = None
        self._work_done = 0.0

    def prepare(self) -> None:
        if self.facts:
            return
        import ctranslate2

        from tightrope.models.checkpoint import Checkpoint
        from tightrope.models.llama_convert import converted

        self._checkpoint = checkpoint = Checkpoint(self.name)
        self._folder = converted(checkpoint.folder, checkpoint.config, checkpoint.revision)
        self._device = "cuda" if ctranslate2.get_cuda_device_count() and _has_cublas() else "cpu"
        try:
            self._load()
            self._generator.generate_batch(
                [checkpoint.tokens([{"role": "user", "content": "?"}])], max_length=1
            )
        except RuntimeError as error:
            raise TightropeError(
                f"CTranslate2 could not run {self.name} on {self._device} ({error}). "
                "Install the CUDA libraries that it names, or set CUDA_VISIBLE_DEVICES= to use the CPU."
            ) from error
        self.facts = {"engine": f"CTranslate2 {ctranslate2.__version__}, float32, {self._device}"}
        if system := checkpoint.default_system_prompt():
            self.facts["template_system_prompt"] = system

    def _load(self) -> None:
        import ctranslate2

        # On Intel processors, packed weights double the memory that loading takes, and save little time.
        os.environ.setdefault("CT2_PACKED_GEMM", "0")
        self._generator = ctranslate2.Generator(str(self._folder), self._device, compute_type="float32")

    def unload(self) -> None:
        self._generator = None

    def share_done(self, requests: Iterable[Request]) -> Callable[[], float]:
        """Counts tokens, since a batch's answers all end at about the same moment."""
        start, total = self._work_done, sum(map(self._work_in, requests))
        return lambda: (self._work_done - start) / total

    def _work_in(self, request: Request) -> float:
        """Roughly in tokens. A batch holds a fixed number of those, so time follows them."""
        read = sum(len(text_of(message)) / 4 for message in request.messages)
        return read + (request.max_tokens or self.default_max_tokens)

    async def ask(self, request: Request) -> Reply:
        if any(text != printable(text) for text in map(text_of, request.messages)):
            return Reply("error", detail=NOT_UNICODE)
        prompt = self._checkpoint.tokens(request.messages)
        context = self._checkpoint.config["max_position_embeddings"]
        if len(prompt) >= context:
            return Reply("error", detail=f"the prompt has {len(prompt)} tokens and the model reads {context}")
        limit = min(request.max_tokens or self.default_max_tokens, context - len(prompt))
        job = _Job(request, prompt, limit, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await job.reply

    async def _work(self) -> None:
        while self._waiting:
            await asyncio.sleep(0.05)  # Lets the callers that were just answered join the next batch.
            batch = self._next_batch()
            try:
                await asyncio.to_thread(self._generate, batch)
            except (RuntimeError, MemoryError) as error:
                for job in batch:
                    _settle(job, Reply("error", detail=f"CTranslate2 failed: {error}"))

    def _next_batch(self) -> list[_Job]:
        """Prompts of about one length, in batches of about one size. The order of arrival plays no part."""
        self._waiting.sort(key=lambda job: (len(job.prompt), job.prompt, job.request.seed or 0))
        first, room = self._waiting[0], BATCH_TOKENS[self._device]
        alike = [
            job
            for job in self._waiting
            if job.request.temperature == first.request.temperature
            and len(job.prompt) <= len(first.prompt) + _LENGTH_SPREAD
        ]
        most = max(1, room * len(alike) // sum(job.size for job in alike))
        batch = alike[: ceil(len(alike) / ceil(len(alike) / most))]
        self._waiting = [job for job in self._waiting if job not in batch]
        return batch

    def _generate(self, batch: list[_Job]) -> None:
        import ctranslate2

        temperature = batch[0].request.temperature
        if temperature and batch[0].request.seed is not None:
            # CTranslate2 has one random stream per generator, seeded when that generator first draws.
            ctranslate2.set_random_seed(int(digest([(j.request.seed, j.prompt) for j in batch])[:7], 16))
            self.unload()
        if self._generator is None:
            self._load()
        # The tokens that open every prompt, such as the system prompt, are computed once for the batch.
        shared = list(os.path.commonprefix([job.prompt[:-2] for job in batch]))  # noqa: RUF071
        self._generator.generate_batch(
            [job.prompt[len(shared) :] for job in batch],
            static_prompt=shared or None,
            cache_static_prompt=False,
            include_prompt_in_result=False,
            max_length=max(job.limit for job in batch),
            end_token=self._checkpoint.end_tokens,
            sampling_topk=0 if temperature else 1,
            sampling_temperature=temperature or 1,
            callback=lambda step: self._take(batch[step.batch_id], step.token_id, step.is_last),
        )

    def _take(self, job: _Job, token: int, last: bool) -> bool:
        """Called for every new token, on CTranslate2's thread. True ends that answer."""
        if job.reply.done():
            return True
        job.output.append(token)
        ended = token in self._checkpoint.end_tokens
        is_over = ended or last or len(job.output) >= job.limit
        steps = job.limit - len(job.output) + 1 if is_over else 1
        self._work_done += self._work_in(job.request) * steps / job.limit
        if not is_over:
            return False
        text = self._checkpoint.tokenizer.decode(job.output[:-1] if ended else job.output)
        reply = answer(text, finish="truncated" if not ended else "ok")
        reply.usage, reply.model_version = usage(len(job.prompt), len(job.output)), self._checkpoint.revision
        job.reply.get_loop().call_soon_threadsafe(_settle, job, reply)
        return True

    async def aclose(self) -> None:
        self._waiting.clear()
        if self._worker:
            self._worker.cancel()
            self._worker = None


def _settle(job: _Job, reply: Reply) -> None:
    if not job.reply.done():
        job.reply.set_result(reply)


def _has_cublas() -> bool:
    """CTranslate2 counts a GPU even where this library, which it needs to use one, is missing."""
    try:
        ctypes.CDLL("cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12")
    except OSError:
        return False
    return True
