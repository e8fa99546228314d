"""Writes a batch of answers on the CPU.

CTranslate2 keeps the attention cache once for every query head, and copies it at every step. Written in
place, it leaves room for far more answers in each pass over the weights, and those passes are the cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tightrope.models.embedded.checkpoint import Checkpoint
from tightrope.models.embedded.engine import Job
from tightrope.models.embedded.llama import Floats, Llama, Memory
from tightrope.records import digest

_PASS_TOKENS = 512  # A long prompt is read in pieces, since attention needs memory for each pair of tokens.


@dataclass
class _Answer:
    job: Job
    memory: Memory
    unread: list[int]
    random: np.random.Generator

    def choose(self, logits: Floats) -> None:
        if self.job.temperature:  # The largest with Gumbel noise is a draw from the softmax.
            logits = logits + self.job.temperature * self.random.gumbel(size=len(logits))
        token = int(logits.argmax())
        self.unread = [] if self.job.take(token) else [token]


class OnCpu:
    name = f"NumPy {np.__version__}, float32, cpu"
    batch_tokens = 12_000

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self.loaded: Llama | None = None

    def unload(self) -> None:
        self.loaded = None

    def generate(self, batch: Sequence[Job], shared: int) -> None:
        network = self.loaded = self.loaded or Llama(self._checkpoint)
        opening, start = batch[0].prompt[:shared], network.memory(shared)
        for at in range(0, shared, _PASS_TOKENS):
            network.read([(start, opening[at : at + _PASS_TOKENS])])
        answers = [
            _Answer(
                job, network.memory(len(job.prompt) + job.limit, start), job.prompt[shared:], _random(job)
            )
            for job in batch
        ]
        while answers := [answer for answer in answers if answer.unread]:
            _advance(network, answers)


def _advance(network: Llama, answers: list[_Answer]) -> None:
    """One pass. An answer whose prompt has been read gains a token."""
    texts, room = [], _PASS_TOKENS
    for answer in answers:
        if not room:
            break
        tokens, answer.unread = answer.unread[:room], answer.unread[room:]
        texts.append((answer.memory, tokens))
        room -= len(tokens)
    for answer, logits in zip(answers, network.read(texts), strict=False):
        if not answer.unread:
            answer.choose(logits)


def _random(job: Job) -> np.random.Generator:
    return np.random.default_rng(None if job.seed is None else int(digest(job.seed, job.prompt), 16))
