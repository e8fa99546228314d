"""Sends a stage's requests, live or through the provider's batch API."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from operator import length_hint
from pathlib import Path

from tightrope.models.base import Model, Reply, Request
from tightrope.pipeline.options import Options
from tightrope.pipeline.progress import progress
from tightrope.pipeline.sending.ledger import Ledger
from tightrope.pipeline.sending.scheduler import ask_all
from tightrope.pipeline.sending.shutout import Blocks
from tightrope.records import Key, digest

_users: Counter[Model] = Counter()  # Suites that are asked together share a model's connections.


def batch_id(key: Key, fingerprint: str) -> str:
    """Two prompts with the same text share a fingerprint, and a batch needs them told apart."""
    return digest(key, fingerprint)


async def dispatch(
    model: Model,
    keys: Sequence[Key],
    request_of: Callable[[Key], Request],
    on_reply: Callable[[Key, Reply], None],
    options: Options,
    *,
    title: str,
    output: Path,
    fingerprints: Mapping[Key, str],
    proven: bool,
    advance: Callable[[], None] | None = None,
) -> None:
    """A caller that asks several suites at once prepares the model, and gives its own `advance`."""
    if not keys:
        return
    if (ledger := Ledger(output)).batches:
        asked = {batch_id(key, fingerprints[key]) for key in keys}
        if options.force:
            ledger.forget_unforced(asked)
        if not options.batch:
            ledger.require_none_waiting(asked, model.setup)
    if advance:
        shown: AbstractContextManager[Callable[[], None]] = nullcontext(advance)
    else:
        await asyncio.to_thread(model.prepare)  # In a thread, so that Ctrl-C is heard during a download.
        shown = progress(title, len(keys), model.share_done(map(request_of, keys)))
    with shown as step:

        def receive(key: Key, reply: Reply) -> None:
            on_reply(key, reply)
            step()

        blocks = Blocks(model, receive)
        _users[model] += 1
        try:
            if options.batch:
                from tightrope.pipeline.sending.batch import ask_in_batches

                ids = {batch_id(key, fingerprints[key]): key for key in keys}
                await ask_in_batches(
                    model,
                    {name: request_of(key) for name, key in ids.items()},
                    lambda name, reply: blocks.receive(ids[name], reply),
                    ledger=ledger,
                    forced=options.force,
                )
                await blocks.settle()
            rest = iter(() if options.batch else keys)
            while length_hint(rest):
                await ask_all(
                    model,
                    ((key, request_of(key)) for key in blocks.until_in_doubt(rest)),
                    blocks.receive,
                    concurrency=options.concurrency,
                    sleep=options.sleep,
                    proven=proven,
                )
                await blocks.settle()
                proven = True
        finally:
            _users[model] -= 1
            if not _users[model]:
                del _users[model]
                await model.aclose()
