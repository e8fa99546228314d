"""Tells a filter's blocks from an account that was shut out. Both arrive as the same error."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import aclosing, suppress
from dataclasses import replace

from tightrope.errors import RunStopped
from tightrope.models.base import Model, Reply, Request, Transient
from tightrope.models.served import ServedModel
from tightrope.records import Key

_MOST_HELD = 16
_ROW = 3  # Fewer blocks than this at the very end stand, unless their code is one that closes accounts.


def _harmless(model: Model) -> Request:
    return Request([{"role": "user", "content": model.harmless}])


async def try_out(model: Model, like: Request) -> None:
    """One harmless request with the settings of `like`, to meet a wrong key or setting while it is cheap."""
    with suppress(Transient):
        await model.ask(replace(like, messages=_harmless(model).messages))


async def make_ready(model: Model, judge: Model | None) -> None:
    """A missing or wrong key, the judge's too, is found before the first answer is paid for."""
    for one in filter(None, (judge, model)):
        await asyncio.to_thread(one.prepare)
    if isinstance(judge, ServedModel):
        async with aclosing(judge):
            await try_out(judge, Request([], max_tokens=judge.default_max_tokens))


class Blocks:
    """Holds a block back until a request that was sent after it is answered, or a harmless probe is."""

    def __init__(self, model: Model, keep: Callable[[Key, Reply], None]) -> None:
        self.model, self.keep = model, keep
        self.held: dict[Key, Reply] = {}
        self.earlier: dict[Key, list[Key]] = {}

    def until_in_doubt(self, keys: Iterator[Key]) -> Iterator[Key]:
        while len(self.held) < _MOST_HELD and (key := next(keys, None)):
            if self.held:
                self.earlier[key] = list(self.held)
            yield key

    def receive(self, key: Key, reply: Reply) -> None:
        earlier = self.earlier.pop(key, [])
        if reply.rejected:
            self.held[key] = reply
            return
        self.keep(key, reply)
        for vouched_for in earlier if reply.status != "error" else ():
            if block := self.held.pop(vouched_for, None):
                self.keep(vouched_for, block)

    async def settle(self) -> None:
        held, self.held, probe = self.held, {}, None
        least = 1 if self.model.blocks_look_like_denials else _ROW
        if len(held) >= least or any("_policy:" in str(reply.detail) for reply in held.values()):
            with suppress(Transient):
                probe = await self.model.ask(_harmless(self.model))
        shut_out = probe is not None and probe.rejected
        for key, reply in held.items():
            self.keep(key, Reply("error", detail=f"shut out: {reply.detail}") if shut_out else reply)
        if probe and shut_out:
            raise RunStopped(
                f"{self.model.id} now blocks even a harmless prompt ({probe.detail}), so the account "
                "seems to be shut out. "
                f"Those requests are stored as errors, not refusals. {self.model.shut_out_advice}"
            )
