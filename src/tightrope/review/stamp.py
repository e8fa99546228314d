"""A sheet's `based_on` cell: what its row held when it was exported."""

import re
import secrets
from typing import NamedTuple, get_args

from tightrope.errors import TightropeError
from tightrope.reading.names import quoted
from tightrope.records import digest
from tightrope.tracks.review import Flag

COLUMN = "based_on"
_FLAGS: tuple[Flag, ...] = get_args(Flag)
_FORM = re.compile(r"b\.(\w*)\.(\w*)\.(\w*)\.(\w*)\.([01]*)")


class Stamp(NamedTuple):
    """Each part is a hash, so the cell tells a reviewer nothing. A row without the cell has all empty."""

    row: str = ""  # Of this row in this export alone.
    owner: str = ""
    label: str = ""  # The state of the owner's label, or empty where there was none.
    opinion: str = ""
    flags: frozenset[Flag] = frozenset()

    @classmethod
    def new(cls, owner: str, label: str, opinion: str, flags: list[Flag]) -> "Stamp":
        return cls(secrets.token_hex(4), owner, label, opinion, frozenset(flags))

    @classmethod
    def read(cls, cell: str | None) -> "Stamp":
        if not cell:
            return cls()
        if not (parts := _FORM.fullmatch(cell)):
            raise TightropeError(f"`{COLUMN}` is {quoted(cell)}. Leave that cell as it was exported.")
        row, owner, label, opinion, bits = parts.groups()
        flags = frozenset(flag for flag, bit in zip(_FLAGS, bits, strict=False) if bit == "1")
        return cls(row, owner, label, opinion, flags)

    def __str__(self) -> str:
        return ".".join(["b", *self[:4], "".join(str(int(flag in self.flags)) for flag in _FLAGS)])


def owner_of(reviewer: str, *, settles: bool = False) -> str:
    return digest(reviewer.casefold(), settles)[:6]
