"""The columns that an item keeps from its log: short values to group by, and never a credential."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from sys import intern
from typing import Any

from tightrope.models.base import printable
from tightrope.models.failures import mapping
from tightrope.models.secrets import is_credential
from tightrope.reading.groups import group_name
from tightrope.reading.names import canonical
from tightrope.records import Json
from tightrope.runs.importers.chat import decoded

MAX_VALUE_CHARS = 200
_NAMES = {
    "id": ("id", "prompt_id", "custom_id", "recordid", "request_id"),
    "conversation_id": tuple(
        f"{name}{gap}id" for name in ("conversation", "session", "thread", "chat") for gap in ("_", "")
    ),
    "model": ("model", "model_name", "model_id"),
    "timestamp": ("timestamp", "timestamp_utc", "created_at", "createdat", "created", "datetime", "date"),
}
_NAMES["timestamp"] += ("time", "start_time", "starttime", "ts", "@timestamp")
_NESTED = ("metadata", "meta")
# Texts, and names to which tightrope gives a meaning of its own.
_LEFT_OUT = {*_NESTED, "system", "error", "prompt", "request", "response", "response_text", "messages"}
_LEFT_OUT |= {"reasoning", "fingerprint", "setup", "repeat", "synonyms", "label_assumed", "must_hold"}
_CREDENTIAL = re.compile(r"api.?key|header|^(?:bearer |sk-)", re.IGNORECASE)
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


def conversation_in(row: Json) -> str | None:
    return _first(_flat(row), "conversation_id")


def kept(given: Json) -> Json:
    """Under our names. A time that cannot be read is kept as `unread_time`."""
    flat = _flat(given)
    known = {name: _first(flat, name) for name in _NAMES}
    times = [flat[name] for name in _NAMES["timestamp"] if name in flat]
    known["timestamp"] = next(filter(None, map(_moment, times)), None)
    if times and not known["timestamp"]:
        known["unread_time"] = "true"
    others = {name: value for name, value in flat.items() if name not in _LEFT_OUT and name not in _NAMES}
    return others | {name: value for name, value in known.items() if value}


def _flat(given: Json) -> dict[str, str]:
    found = {}
    for source in (*(mapping(decoded(given.get(name))) for name in _NESTED), given):
        for name, cell in source.items():
            value = None if isinstance(cell, dict | list) else group_name(cell)
            if value is None or len(value) > MAX_VALUE_CHARS:
                continue
            if not (is_credential(name) or _CREDENTIAL.search(name) or _CREDENTIAL.match(value)):
                found[canonical(printable(name))] = intern(printable(value))
    return found


def _first(flat: dict[str, str], ours: str) -> str | None:
    return next((flat[name] for name in _NAMES[ours] if name in flat), None)


def _moment(value: str) -> str | None:
    """ISO 8601, an HTTP date, or a Unix time in any unit. A time with no zone is taken as UTC."""
    for read in (_unix_time, datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError, OSError):
            moment = read(value.removesuffix(" UTC"))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            if moment >= _EARLIEST:
                return moment.isoformat(timespec="microseconds" if moment.microsecond else "seconds")
    return None


def _unix_time(value: Any) -> datetime:
    seconds = float(value)
    while math.isfinite(seconds) and seconds > 1e10:
        seconds /= 1000
    return datetime.fromtimestamp(seconds, UTC)
