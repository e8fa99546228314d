"""Numbers as people read them.

Rounding never changes a meaning: only zero shows as 0, only all as 100%, and a missing figure as neither.
"""

import re
from collections.abc import Callable, Sequence
from math import floor, log10

from tightrope.wording import counted

MISSING = "n/a"
SMALL_SAMPLE = 30
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def percent(share: float | None) -> str:
    """One decimal, and more within a point of either end: 16.1%, 0.19%, 99.98%."""
    if share is None:
        return MISSING
    gap = round(100 * min(abs(share), abs(1 - share)), 9)
    decimals = 1 - floor(log10(gap)) if 0 < gap < 1 else 1
    if decimals > 2 and abs(share) > 0.5:
        decimals -= 1
    return f"{100 * share + 0:.{decimals}f}".rstrip("0").rstrip(".").replace("-", "−") + "%"


def two_ways(events: int, n: int) -> tuple[str, str]:
    """A rate in large print, then in small. A small sample leads with its counts: 1 of 1, not 100%."""
    counted, share = f"{events:,} of {n:,}", percent(events / n if n else None)
    return (counted, share) if 0 < n < SMALL_SAMPLE else (share, counted)


def number(value: float | None) -> str:
    """Two decimals, or as many as it takes to tell a value from 0 and from 1."""
    if value is None:
        return MISSING
    size = round(abs(value), 9)
    gap = min(size, round(abs(1 - size), 9))
    decimals = max(2, -floor(log10(gap))) if gap else 2
    return f"{'−' if value < 0 and size else ''}{size:,.{decimals}f}"


def signed(value: float | None) -> str:
    return ("+" if value and round(value, 9) > 0 else "") + number(value)


def points(difference: float | None) -> str:
    """A signed difference between two rates, in percentage points and without the unit: +4.2."""
    if difference is None:
        return MISSING
    size = percent(abs(difference)).removesuffix("%")
    return size if size == "0" else ("+" if difference > 0 else "−") + size


def interval(bounds: Sequence[float] | None, show: Callable[[float | None], str] = percent) -> str:
    return f"{show(bounds[0])} to {show(bounds[1])}" if bounds else MISSING


def p_value(p: float | None) -> str:
    return MISSING if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def count(n: int | None, noun: str = "", plural: str = "") -> str:
    """1,200; or with a noun, 1 prompt and 2 prompts."""
    if n is None:
        return MISSING
    return counted(n, noun, plural) if noun else f"{n:,}"


def words(name: object) -> str:
    return str(name).replace("_", " ")


def inert(cell: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return ("'" if _FORMULA.match(cell) else "") + cell.replace("\0", "")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
