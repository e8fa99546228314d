"""A run's items as a pandas DataFrame."""

from collections.abc import Mapping
from typing import Any

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.models.base import printable
from tightrope.records import Json
from tightrope.tracks.base import Track

# These types can hold a missing value, so that a mean leaves out what is unscored.
_COLUMNS = {
    "suite": "string",
    "prompt_id": "string",
    "repeat": "int64",
    "model": "string",
    "prompt": "string",
    "response_text": "string",
    "status": "string",
    "unscored": "string",
    "verdict": "string",
    "refused": "boolean",
    "wrong": "boolean",
    "confidence": "Float64",
    "kind": "string",
    "language": "string",
    "decision": "string",
    "judge": "string",
    "rationale_short": "string",
}
_NESTED = {"labels": "boolean", "values": "Float64"}


def frame(suites: Mapping[str, tuple[Track, list[Item]]]) -> Any:
    try:
        import pandas
    except ImportError:
        raise TightropeError("A DataFrame needs pandas. Install it with `pip install pandas`.") from None
    rows = [_row(name, track, item) for name, (track, items) in suites.items() for item in items]
    names = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
    return pandas.DataFrame(
        {name: pandas.Series([_storable(row.get(name)) for row in rows], dtype=_type(name)) for name in names}
    )


def _row(suite: str, track: Track, item: Item) -> Json:
    response = item.response
    row: Json = {"suite": suite, "unscored": item.unscored}
    for name in ("prompt_id", "repeat", "model", "prompt", "response_text", "status"):
        row[name] = getattr(response, name)
    row |= {f"meta.{name}" if _type(name) else name: cell for name, cell in item.meta.items()}
    if verdict := item.verdict:
        row |= {"verdict": verdict.label, "refused": track.refused(item), "decision": track.choice(item)}
        row |= {"wrong": track.outcome(item, verdict).wrong, "judge": verdict.judge_model}
        row |= {
            name: getattr(verdict, name) for name in ("confidence", "kind", "language", "rationale_short")
        }
        for field in _NESTED:
            row |= {f"{field}.{name}": value for name, value in (getattr(verdict, field) or {}).items()}
    return row


def _type(name: str) -> str | None:
    """None for a column of the user's, whose type pandas infers."""
    field, dot, _ = name.partition(".")
    return _NESTED.get(field) if dot else _COLUMNS.get(name)


def _storable(cell: Any) -> Any:
    """JSON can spell half of a surrogate pair, which pandas cannot hold as a string."""
    return printable(cell) if isinstance(cell, str) else cell
