"""An item: one response, scored or unscored for a reason. It is slim, and reads its text when asked."""

import pickle
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import Any
from weakref import finalize

from tightrope.records import Json, Judgment, Key, Response, Status, digest
from tightrope.replies.faults import fault_in

_IN_MEMORY_BYTES = 16_000_000
_FIELDS = [field.name for field in fields(Response)]
_values = attrgetter(*_FIELDS)


class Shelf:
    """Holds responses in memory up to a size, and past it in a file that no other process can name."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        self._size, self._at_end = 0, True  # A seek would flush the file's buffer.
        finalize(self, self._file.close)

    def put(self, response: Response) -> int:
        return self.keep(_values(response))

    def get(self, place: int) -> Response:
        return Response(**dict(zip(_FIELDS, self.fetch(place), strict=True)))

    def keep(self, value: object) -> int:
        with self._lock:
            if not self._at_end:
                self._file.seek(self._size)
            place, self._at_end = self._size, True
            self._size += self._file.write(pickle.dumps(value))
        return place

    def fetch(self, place: int) -> Any:
        with self._lock:
            self._at_end = False
            self._file.seek(place)
            return pickle.load(self._file)

    def __getstate__(self) -> bytes:
        with self._lock:
            self._file.seek(0)
            return self._file.read()

    def __setstate__(self, content: bytes) -> None:
        Shelf.__init__(self)
        self._size = self._file.write(content)


class Shelved(Mapping[Key, Response]):
    """Responses by key, each read from a shelf when it is asked for."""

    def __init__(self, responses: Iterable[Response]) -> None:
        self._shelf = Shelf()
        self._places = {response.key: self._shelf.put(response) for response in responses}

    def __getitem__(self, key: Key) -> Response:
        return self._shelf.get(self._places[key])

    def __iter__(self) -> Iterator[Key]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@dataclass(slots=True, eq=False)
class Item:
    """An item has three keys: its `content`, the `unit` that pairs it across runs, and its `cluster`.

    `fault` says why the reply holds nothing to judge. `unscored` says why the item has no verdict.
    """

    prompt_id: str
    repeat: int
    meta: Json
    status: Status
    unit: str
    response_hash: str
    context: str
    imported: bool
    reply: int  # Equal for equal replies, whatever was asked.
    fault: str | None
    verdict: Judgment | None
    unscored: str | None
    _shelf: Shelf | Response
    _place: int = 0
    before: "Item | None" = None  # In a retest, the plain answer that this one is held against.

    @classmethod
    def of(cls, response: Response, verdict: Judgment | None = None, shelf: Shelf | None = None) -> "Item":
        context = response.conversation or (digest(response.messages) if response.messages else "")
        fault = fault_in(response)
        return cls(
            response.prompt_id,
            response.repeat,
            response.meta,
            response.status,
            digest(response.prompt, context),
            response.content_hash,
            context,
            response.settings is None,
            hash(response.response_text),
            fault,
            verdict,
            None if verdict else fault,
            shelf or response,
            shelf.put(response) if shelf else 0,
        )

    @property
    def response(self) -> Response:
        response = self._shelf.get(self._place) if isinstance(self._shelf, Shelf) else self._shelf
        is_current = (response.meta, response.key) == (self.meta, self.key)
        return (
            response
            if is_current
            else replace(response, meta=self.meta, prompt_id=self.prompt_id, repeat=self.repeat)
        )

    @property
    def key(self) -> Key:
        return self.prompt_id, self.repeat

    @property
    def answered(self) -> bool:
        """Whether there is an answer for a judge or a person to read."""
        return not self.fault and self.status != "blocked"

    @property
    def content(self) -> str:
        """Equal for two items that a person could not tell apart."""
        return digest(self.response_hash, self.context) if self.context else self.response_hash

    @property
    def cluster(self) -> str:
        """Items of one cluster are one piece of evidence: a prompt's repeats, or a conversation's turns."""
        return str(self.meta.get("conversation_id") or self.unit)

    def judged(self, verdict: Judgment | None) -> "Item":
        return replace(self, verdict=verdict, unscored=None if verdict else self.unscored or "not judged")
