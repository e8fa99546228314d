"""What the embedded model asks of the code that computes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, eq=False)
class Job:
    """`take` is given each new token, on the engine's thread. It returns True when the answer is over."""

    prompt: list[int]
    limit: int
    temperature: float | None
    seed: int | None
    take: Callable[[int], bool]


class Engine(Protocol):
    name: str
    batch_tokens: int  # Of prompts and answers together. It bounds the attention cache.

    def generate(self, batch: Sequence[Job], shared: int) -> None:
        """The jobs have one temperature, and their first `shared` tokens in common."""

    def unload(self) -> None:
        """Free the weights. `generate` loads them when it needs them."""
