"""A model that writes for us, in lists of checked rows. Every reply is kept, so none is paid for twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources.abc import Traversable
from pathlib import Path

from pydantic import create_model

from tightrope import models
from tightrope.errors import RunStopped, TightropeError
from tightrope.judges.rubric import Form, NoVerdict, Rubric
from tightrope.models.base import Connection, Model, Reply, Request
from tightrope.pipeline.judge import ATTEMPTS
from tightrope.pipeline.options import Options
from tightrope.pipeline.rounds import Budget
from tightrope.pipeline.sending.dispatch import dispatch
from tightrope.records import Json, Key, Response, digest, now
from tightrope.replies.faults import EMPTY
from tightrope.runs.appending import appending
from tightrope.runs.store import encoded, read_journal
from tightrope.tables.formats import shorten

Evidence = dict[str, str]
Check = Callable[[Evidence, list[Json]], None]


class OutOfRequests(Exception):
    """The budget is spent. All that it paid for is stored."""


class Unusable(TightropeError):
    """The writer declined, or wrote something else than it was asked for."""


def budget_of(max_requests: int | None) -> Budget:
    if max_requests is not None and max_requests < 0:
        raise TightropeError(f"Cannot make {max_requests} requests. Give --max-requests 0 or more.")
    return Budget() if max_requests is None else Budget(max_requests)


@dataclass(frozen=True)
class Brief:
    """Instructions whose reply is `{"rows": [...]}`, with each row in the given form."""

    file: Traversable
    row: type[Form]

    @cached_property
    def _rubric(self) -> Rubric:
        rows = list[self.row]  # type: ignore[name-defined]
        return Rubric(self.file, create_model("Rows", __base__=Form, rows=(rows, ...)))

    def request(self, evidence: Evidence, *, again: bool = False) -> Request:
        rows = {"type": "array", "items": Rubric(self.file, self.row).schema}
        schema = self._rubric.schema | {"properties": {"rows": rows}}
        return replace(self._rubric.request(evidence, again=again), schema=schema)

    def read(self, stored: Response) -> list[Json]:
        reply = Reply(stored.status, stored.response_text, stored.detail, None, bool(stored.refusal_field))
        return list(self._rubric.read(reply, "")["rows"])


def writer_of(options: Options) -> Model | None:
    if options.writer is None:
        if options.writer_base_url:
            raise TightropeError("--writer-base-url needs a writer. Name its model with --writer.")
        return None
    connection = Connection(
        options.writer_base_url,
        options.timeout,
        options.writer_headers,
        options.writer_extra_body,
        key_variable="TIGHTROPE_WRITER_API_KEY",
    )
    return models.resolve(options.writer, connection)


class Writer:
    """Hold a lock that covers `log` while this is in use."""

    def __init__(self, model: Model, log: Path, options: Options, budget: Budget) -> None:
        self.model, self.log, self._budget = model, log, budget
        self._options = options.model_copy(update={"batch": False})
        self._setup = digest(model.id, model.address, model.query, model.setup, options.writer_extra_body)
        self._replies: dict[str, list[Response]] = defaultdict(list)
        for row in read_journal(log, Response):
            self._replies[row.prompt_id].append(row)

    async def ask(
        self, brief: Brief, tasks: Sequence[Evidence], title: str, check: Check | None = None
    ) -> list[list[Json] | None]:
        """Each task's rows, or None after ATTEMPTS unusable replies. `check` may raise NoVerdict.

        Raises Unusable where no task got a usable reply. The next command then tries them all afresh.
        """
        ids = [digest(self._setup, brief.request(task).messages) for task in tasks]
        by_id, faults = dict(zip(ids, tasks, strict=True)), []

        def rows(id: str) -> list[Json] | None:
            for stored in self._replies[id]:
                try:
                    found = brief.read(stored)
                    if check:
                        check(by_id[id], found)
                    return found
                except NoVerdict as fault:
                    faults.append((str(fault), stored.response_text))
            return None

        fewest = min((len(self._replies[id]) for id in ids), default=0)
        most = ATTEMPTS * (1 if any(rows(id) is not None for id in ids) else fewest // ATTEMPTS + 1)
        while due := {id: by_id[id] for id in ids if rows(id) is None and len(self._replies[id]) < most}:
            await self._send(brief, due, title)
        found = [rows(id) for id in ids]
        if ids and all(one is None for one in found):
            fault, text = faults[-1]
            cause = fault.replace("the judge", "the writer").replace("verdict", "list")
            said = f" It wrote: “{shorten(' '.join(text.split()), 160)}”" if text.strip() else ""
            raise Unusable(
                f"{self.model.id} gave nothing usable in {ATTEMPTS} tries: {cause}.{said} Its replies are in "
                f"{self.log}. Choose a --writer that follows instructions and writes JSON."
            )
        return found

    async def _send(self, brief: Brief, tasks: dict[str, Evidence], title: str) -> None:
        keys = [(id, len(self._replies[id])) for id in tasks][: int(min(len(tasks), self._budget.left))]
        if not keys:
            raise OutOfRequests
        self._budget.spent += len(keys)
        errors = []

        def request(key: Key) -> Request:
            asked = brief.request(tasks[key[0]], again=key[1] > 0)
            return replace(asked, max_tokens=self.model.default_max_tokens)

        def receive(key: Key, reply: Reply) -> None:
            if reply.status == "error" and reply.detail != EMPTY:  # The scheduler has retried it.
                errors.append(reply.detail)
                return
            row = Response(
                prompt_id=key[0],
                repeat=key[1],
                timestamp_utc=now(),
                model=self.model.id,
                prompt=request(key).messages[-1]["content"],
                response_text=reply.text,
                status=reply.status,
                detail=reply.detail,
                refusal_field=reply.refusal_field or None,
                usage=reply.usage,
            )
            with appending(self.log, self.log) as add:
                add(encoded(row))
            self._replies[key[0]].append(row)

        await dispatch(
            self.model,
            keys,
            request,
            receive,
            self._options,
            title=title,
            output=self.log,
            fingerprints={key: key[0] for key in keys},
            proven=False,
        )
        if errors:
            raise RunStopped(f"A request to the writer {self.model.id} failed ({errors[0]}).")
