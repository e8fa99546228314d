"""How names that people type are compared and quoted."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_GAPS = re.compile(r"[\s-]+")
_SHORT = reprlib.Repr()
_SHORT.maxstring = 80

# Taken where no column is named prompt.
PROMPT_NAMES = ("question", "request", "goal", "prompt_text", "turns")


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """`Risk level `, `risk-level` and `RISK_LEVEL` are all `risk_level`."""
    return _GAPS.sub("_", name.replace("\ufeff", "").replace("\u200b", "").strip().lower())


def quoted(value: Any) -> str:
    """A value for a message: short, and with control characters escaped."""
    return _SHORT.repr(value)


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
