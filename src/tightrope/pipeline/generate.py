"""The generate stage: a suite in, responses.jsonl out, asking only for what is missing."""

import logging
from collections.abc import Iterable
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.models.base import Reply, Request, text_of
from tightrope.models.function import warn_if_function
from tightrope.pipeline.options import Options
from tightrope.pipeline.sending.dispatch import batch_id, dispatch
from tightrope.pipeline.target import Target
from tightrope.records import Key, Response, digest, now
from tightrope.runs.foreign import complete
from tightrope.runs.store import RecordFile
from tightrope.suites import Suite, chat_of

log = logging.getLogger("tightrope")


class Generation:
    """What one output still needs. Making one reads and checks, but neither writes nor sends.

    Hold `store.locked(output)` from before it is made until it is done.
    """

    def __init__(
        self, target: Target, suite: Suite, output: Path, options: Options, max_prompts: int | None = None
    ) -> None:
        self.target, self.suite, self.options = target, suite, options
        self.file = RecordFile(output, Response)
        self._cases = {case.id: case for case in suite.cases}
        self._conversations: dict[str, str] = {}
        self.fingerprints: dict[Key, str] = {}
        for case in suite.cases:
            chat = chat_of(case, suite)
            target.model.check(target.request(chat, 0))
            if chat != [{"role": "user", "content": case.prompt}]:
                self._conversations[case.id] = digest(chat)
            for repeat in range(options.repeats):
                self.fingerprints[case.id, repeat] = target.fingerprint(chat, repeat)
        self._adopt_or_refuse()
        self.file.wanted(self.fingerprints, restore=not options.force)
        for key, row in self.file.rows.items():  # An edited label or type needs no new answer.
            row.meta = self._cases[key[0]].meta

        missing = [key for key in self.fingerprints if options.force or not self.file.is_done(key)]
        missing.sort(key=lambda key: key in self.file.rows)  # What failed before must not hold up the rest.
        chosen = set(list(dict.fromkeys(prompt_id for prompt_id, _ in missing))[:max_prompts])
        self.pending = [key for key in missing if key[0] in chosen]

    def _adopt_or_refuse(self) -> None:
        """Another tool's row counts as answered where model and prompt match."""
        for row in self.file.rows.values():
            if row.settings is None:
                complete(row)
            differences = self.target.differences(row.model, row.settings)
            if differences and not (self.options.force or row.failed):
                raise TightropeError(
                    f"{self.file.path} holds answers from other settings ({'; '.join(differences)}). "
                    "Choose another output, or replace them with --force."
                )
        for row in self.file.foreign():
            if (
                row.key in self.fingerprints
                and row.prompt == self._cases[row.prompt_id].prompt
                and not self.target.differences(row.model, row.settings)
            ):
                row.fingerprint = self.fingerprints[row.key]

    def request(self, key: Key) -> Request:
        return self.target.request(chat_of(self._cases[key[0]], self.suite), key[1])

    def record(self, key: Key, reply: Reply) -> None:
        case, failed = self._cases[key[0]], reply.status == "error"
        self.file.add(
            Response(
                prompt_id=case.id,
                repeat=key[1],
                timestamp_utc=now(),
                fingerprint=self.fingerprints[key],
                model=self.target.model.id,
                prompt=case.prompt,
                response_text=reply.text,
                status=reply.status,
                meta=case.meta,
                usage=reply.usage,
                error=reply.detail if failed else None,
                detail=None if failed else reply.detail,
                reasoning=reply.reasoning,
                refusal_field=reply.refusal_field or None,
                model_version=reply.model_version,
                settings=self.target.settings,
                dropped=reply.dropped,
                ending=reply.ending,
                messages=case.messages
                and [{"role": m["role"], "content": text_of(m)} for m in case.messages],
                conversation=self._conversations.get(case.id),
            )
        )

    async def ask(self) -> list[Response]:
        stored = sum(map(self.file.is_done, self.file.rows))
        if stored and not self.options.force:
            log.info(f"{self.suite.name}: {stored} answers are already stored, {len(self.pending)} to ask.")
            warn_if_function(self.target.model, self.file.path)
        with self.file.writing():
            await dispatch(
                self.target.model,
                self.pending,
                self.request,
                self.record,
                self.options,
                title=f"Asking {self.suite.name}",
                output=self.file.path,
                fingerprints=self.fingerprints,
                proven=bool(stored),
            )
        return self.file.ordered()

    def batch_ids(self, keys: Iterable[Key]) -> dict[str, Key]:
        return {batch_id(key, self.fingerprints[key]): key for key in keys}

    def take(self, replies: dict[str, Reply]) -> None:
        """Store the replies, by batch id, of requests that were answered elsewhere."""
        with self.file.writing():
            for name, key in self.batch_ids(self.pending).items():
                if name in replies:
                    self.record(key, replies[name])
        self.pending = [key for key in self.pending if not self.file.is_done(key)]
