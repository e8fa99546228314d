"""One cell of a user's table, checked and brought into its canonical form."""

import json
import math
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from tightrope.errors import TightropeError
from tightrope.reading.json_rows import parse_json
from tightrope.reading.names import canonical, quoted
from tightrope.records import Json

_YES, _NO = ("true", "yes", "y", "x", "1"), ("false", "no", "n", "0")


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def as_text(value: Any, column: str, where: str) -> str:
    """A name or an id. 7, "7" and the 7.0 of a data frame are the same."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TightropeError(f"{where}: {column} must be text or a number, not {quoted(value)}.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def from_json_cell(value: Any, column: str, where: str) -> Any:
    """A spreadsheet holds a list as JSON text."""
    try:
        return parse_json(value, where) if isinstance(value, str) else value
    except json.JSONDecodeError as error:
        raise TightropeError(
            f"{where}: {column} is malformed JSON ({error}); write a JSON list, with double quotes."
        ) from None


def read_texts(meta: Json, columns: Sequence[str], where: str) -> None:
    for column in columns:
        if column in meta:
            meta[column] = as_text(meta[column], column, where)


def read_choice(meta: Json, column: str, allowed: Collection[str], where: str) -> None:
    if column not in meta:
        return
    value = meta[column]
    if not isinstance(value, str) or canonical(value) not in allowed:
        raise TightropeError(f"{where}: unknown {column} {quoted(value)}; use one of {', '.join(allowed)}.")
    meta[column] = canonical(value)


def read_flag(meta: Json, column: str, where: str) -> None:
    if column not in meta:
        return
    said = str(meta[column]).strip().lower().removesuffix(".0")
    if said not in (*_YES, *_NO):
        raise TightropeError(f"{where}: {column} is {quoted(meta[column])}; write true or false.")
    meta[column] = said in _YES


def read_list(meta: Json, column: str, where: str) -> None:
    value = meta.pop(column, [])
    if isinstance(value, str) and not value.lstrip().startswith("["):
        value = value.split("|" if "|" in value else ";")
    value = from_json_cell(value, column, where)
    if not isinstance(value, list):
        raise TightropeError(f"{where}: {column} must be a list, not {quoted(value)}.")
    if items := [as_text(item, f"each of {column}", where) for item in value if not is_empty(item)]:
        meta[column] = items


def unify_groups(metas: Iterable[Json], columns: Sequence[str] = ("type", "category", "frame")) -> None:
    """Group names that differ only in case, Unicode form or a full stop take the first one's spelling."""
    first: dict[tuple[str, str], str] = {}
    for meta in metas:
        for column in columns:
            if isinstance(name := meta.get(column), str):
                plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
                meta[column] = first.setdefault((column, plain), name)
