"""The generate stage: a suite in, responses.jsonl out, asking only for what is missing."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.models.base import Reply, Request, text_of
from tightrope.pipeline.options import Options
from tightrope.pipeline.sending.dispatch import batch_id, dispatch
from tightrope.pipeline.target import Target
from tightrope.pipeline.versions import Versions
from tightrope.records import Case, Key, Message, Response, digest, now
from tightrope.runs import settings
from tightrope.runs.foreign import complete
from tightrope.runs.record_file import RecordFile
from tightrope.suites import Suite, chat_of

log = logging.getLogger("tightrope")


class Generation:
    """What one output still needs. Making one reads and checks, but neither writes nor sends.

    Hold `store.locked(output)` from before it is made until it is done.
    """

    def __init__(
        self,
        target: Target,
        suite: Suite,
        output: Path,
        options: Options,
        max_prompts: int | None = None,
        versions: Versions | None = None,
        only: list[Key] | None = None,
    ) -> None:
        self.target, self.suite, self.options = target, suite, options
        self.file = RecordFile(output, Response)
        self._cases = {case.id: case for case in suite.cases}
        self._is_a_round = only is not None
        self.on_answer: Callable[[Response], None] = lambda row: None
        self._conversations: dict[str, str] = {}
        self.fingerprints: dict[Key, str] = {}
        for case in suite.cases:
            chat = chat_of(case, suite)
            target.model.check(target.request(chat, 0))
            if chat != [{"role": "user", "content": case.prompt}]:
                self._conversations[case.id] = digest(chat)
            for repeat in range(options.repeats):
                self.fingerprints[case.id, repeat] = target.fingerprint(chat, repeat)
        if only is None:  # Rounds keep a folder of their own, where what no longer fits is set aside.
            self._adopt_or_refuse()
        self.versions = versions or Versions(may_mix=options.mix_versions)
        present = Versions(
            (row.model_version for row in self.file.rows.values() if self._is_alike(row)),
            may_mix=options.mix_versions,
        )

        def may_return(row: Response) -> bool:
            return present.fit(row.model_version) and not options.force and only is None

        self.file.wanted(self.fingerprints, target.model.setup, may_return=may_return)
        for key, row in self.file.rows.items():  # An edited label or type needs no new answer.
            row.meta = self._cases[key[0]].meta

        missing = [key for key in self.fingerprints if options.force or not self.file.is_done(key)]
        missing.sort(key=lambda key: key in self.file.rows)  # What failed before must not hold up the rest.
        chosen = set(list(dict.fromkeys(prompt_id for prompt_id, _ in missing))[:max_prompts])
        self.pending = [key for key in missing if key[0] in chosen]
        if only is not None:  # These are asked anew, even where an earlier prompt had the same text.
            self.pending = only
        elif options.force:
            self.file.doom(self.pending, self._is_alike)
        else:
            self.versions.admit(row.model_version for row in self.file.rows.values())

    def _is_alike(self, row: Response) -> bool:
        return not settings.differences(settings.of_row(row), self.target.asked_with)

    def _adopt_or_refuse(self) -> None:
        """Another tool's row counts as answered where model and prompt match, and no setting is claimed."""
        edited = ("setup", "endpoint") if self.target.model.is_product else ()  # It is asked again.
        for row in self.file.rows.values():
            if row.settings is None:
                complete(row)
            differences = settings.differences(settings.of_row(row), self.target.asked_with, but=edited)
            if differences and not (self.options.force or row.failed):
                raise TightropeError(
                    f"{self.file.path} holds answers from other settings ({'; '.join(differences)}). "
                    "Choose another output, or ask again with --force, which sets these aside."
                )
        theirs = [row for row in self.file.rows.values() if row.settings is None and row.fingerprint]
        for row in [*self.file.foreign(), *theirs] if self.target.is_plain else ():
            case = self._cases.get(row.prompt_id)
            if case and (row.prompt, row.messages) == (case.prompt, _turns(case)) and self._is_alike(row):
                fingerprint = self.target.fingerprint(chat_of(case, self.suite), row.repeat)
                row.fingerprint = row.fingerprint or fingerprint
                self.fingerprints.setdefault(row.key, fingerprint)

    def settled(self) -> dict[Key, Response]:
        """The stored answers that will not be asked again."""
        again = set(self.pending)
        return {key: row for key, row in self.file.rows.items() if key not in again}

    def request(self, key: Key) -> Request:
        return self.target.request(chat_of(self._cases[key[0]], self.suite), key[1])

    def record(self, key: Key, reply: Reply) -> None:
        case, failed = self._cases[key[0]], reply.status == "error"
        row = Response(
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
            messages=_turns(case),
            conversation=self._conversations.get(case.id),
            setup=self.target.asked_with["setup"],
        )
        (self.file.add if self.versions.fit(row.model_version) else self.file.set_aside)(row)
        self.versions.admit([row.model_version])
        self.on_answer(row)

    async def ask(self, advance: Callable[[], None] | None = None) -> list[Response]:
        stored = sum(map(self.file.is_done, self.file.rows))
        if stored and not (self.options.force or self._is_a_round):
            log.info(f"{self.suite.name}: {stored} answers are already stored, {len(self.pending)} to ask.")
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
                advance=advance,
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


def _turns(case: Case) -> list[Message] | None:
    return case.messages and [{"role": m["role"], "content": text_of(m)} for m in case.messages]
