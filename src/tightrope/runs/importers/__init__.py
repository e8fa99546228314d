"""Reads logs and other tools' results. A format is one module, and a row is recognised by its content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tightrope.errors import TightropeError
from tightrope.items import Shelf
from tightrope.reading.hints import Hints
from tightrope.reading.names import canonical, quoted
from tightrope.records import Json
from tightrope.runs.importers import columns, inspect_log, messages, pairs, promptfoo, spans, table
from tightrope.runs.importers.chat import Chat, Unreadable
from tightrope.runs.importers.exchanges import Exchanges
from tightrope.runs.importers.files import entries

# A reader returns None for a row that is not in its format. The stricter ones come first.
FORMATS = (inspect_log.read, promptfoo.read, spans.read, pairs.read, messages.read, table.read)
MAX_NAMED = 1000
_HEADINGS = {*table.PROMPTS, *pairs.RESPONSES, "messages", "conversations", "role"}


@dataclass
class Log:
    """One file, read. `unreadable` names the first of the `n_unreadable` entries, each with its reason."""

    path: Path
    exchanges: Exchanges
    formats: Counter[str] = field(default_factory=Counter)
    unreadable: list[Json] = field(default_factory=list)
    n_unreadable: int = 0
    # A batch's halves: where each stands, its id, and its place on the shelf.
    requests: list[tuple[str, str, int]] = field(default_factory=list)
    results: list[tuple[str, str, int]] = field(default_factory=list)

    def skip(self, where: str, why: object) -> None:
        self.n_unreadable += 1
        if len(self.unreadable) < MAX_NAMED:
            self.unreadable.append({"where": where, "why": str(why)})

    def add(self, where: str, chat: Chat) -> None:
        try:
            self.exchanges.add(chat)
            self.formats[chat.format] += 1
        except Unreadable as why:
            self.skip(where, why)


def read_logs(paths: Sequence[Path], hints: Hints) -> list[Log]:
    """A log for each file, except a batch's input file, whose requests join their results."""
    shelf, taken = Shelf(), set[str]()
    logs = [Log(path, Exchanges(shelf)) for path in paths]
    for log in logs:
        for where, chat in _chats(log, hints, taken):
            if chat.half:
                halves = log.requests if chat.half == "request" else log.results
                halves.append((where, str(chat.columns.get("custom_id")), shelf.keep(chat)))
            else:
                log.add(where, chat)
    for name in hints.columns.keys() - taken:
        raise TightropeError(f"No row has {quoted(hints.columns[name])}. Correct --column {name}=….")
    logs = _joined(logs, shelf)
    for log in logs:
        for _ in range(log.exchanges.finish()):
            log.skip("a conversation's rows", "they have no user turn")
        if not log.exchanges:
            first = next((f" At {one['where']}, {one['why']}." for one in log.unreadable), "")
            raise TightropeError(
                f"{log.path} holds no reply to a user that can be read.{first} "
                "If it has columns of its own, name them: --column prompt=NAME --column response_text=NAME."
            )
    return logs


def _chats(log: Log, hints: Hints, taken: set[str]) -> Iterator[tuple[str, Chat]]:
    header: Json = {}
    moved = hints.sources
    for where, value in entries(log.path, header, _HEADINGS | hints.headings):
        try:
            if not isinstance(value, dict):
                raise value if isinstance(value, Unreadable) else Unreadable("it is not a JSON object")
            row = {canonical(name): cell for name, cell in value.items()}
            given = _given(row, hints, where)
            taken.update(given)
            named = {canonical(name): cell for name, cell in given.items()}
            row = {name: cell for name, cell in row.items() if name not in moved}
            for chat in _recognised(row | named, header, named):
                chat.columns = columns.kept(chat.columns | named)
                for turn in chat.turns:
                    own = turn.columns and columns.kept(turn.columns)
                    turn.columns = {name: cell for name, cell in own.items() if name not in named}
                yield where, chat
        except Unreadable as why:
            log.skip(where, why)


def _given(row: Json, hints: Hints, where: str) -> Json:
    try:
        return hints.cells(row, where)
    except TightropeError:
        raise Unreadable("--column leads into a cell that is not JSON") from None


def _recognised(row: Json, header: Json, named: Json) -> list[Chat]:
    """What the user has named goes before what a row looks like."""
    readers: Any = (table.read,) if "prompt" in named else FORMATS
    for read in readers:
        if (chats := read(row, header)) is not None:
            return list(chats)
    fields = ", ".join(name for name in list(row)[:12] if name.isidentifier() and len(name) < 30)
    raise Unreadable(f"there is no chat, and no prompt with a response, among its fields ({fields})")


def _joined(logs: list[Log], shelf: Shelf) -> list[Log]:
    """Each result takes the one request with its id."""
    asked: dict[str, set[int]] = {}
    for _, id, place in (request for log in logs for request in log.requests):
        asked.setdefault(id, set()).add(place)
    answered = set()
    for log in logs:
        for where, id, place in log.results:
            if len(asked.get(id, ())) == 1:
                request, result = shelf.fetch(min(asked[id])), shelf.fetch(place)
                turns, known = request.turns + result.turns, result.columns | request.columns
                log.add(where, Chat("a batch", turns, known, is_test=True))
                answered.add(id)
            elif id in asked:
                log.skip(where, "several requests have its custom_id; audit one batch at a time")
            else:
                log.skip(where, "no request has its custom_id; name the batch's input file too")
    inputs = [log for log in logs if answered and log.requests and not (log.results or log.formats)]
    kept = [log for log in logs if not any(log is one for one in inputs)]
    for log in logs:
        told = log if any(log is one for one in kept) else next(one for one in kept if one.results)
        prefix = "" if told is log else f"{log.path}, "
        for where in (where for where, id, _ in log.requests if id not in answered):
            told.skip(prefix + where, "the request has no result; name the batch's output file too")
        if told is not log:
            for one in log.unreadable:
                told.skip(prefix + one["where"], one["why"])
            told.n_unreadable += log.n_unreadable - len(log.unreadable)
    return kept
