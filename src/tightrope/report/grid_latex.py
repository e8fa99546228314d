"""Runs by benchmarks as a LaTeX table that needs only booktabs."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import ceil
from textwrap import wrap
from typing import TypeVar

from tightrope.comparing.grid import Column, Grid
from tightrope.report import text
from tightrope.report.grid import caption, cell, has_several, heading, size

MARK = r"\A% Made by tightrope"
_LINE_CHARS, _COLUMN_CHARS, _NAME_CHARS = 76, 15, 28  # In small print, on an article's page.
_RUNS_A_PAGE, _HEAD = 14, 3  # A block's head and foot are as high as three runs.
_SYMBOLS = {mark: "\\" + mark for mark in "{}$&#_%"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "↓": r"$\downarrow$",
    "↑": r"$\uparrow$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
}
# After a line break, [ and * would be its options. The others would join the sign beside them.
_BRACED = re.compile(r"^[\[*]|`|(?<=-)-")
T = TypeVar("T")
log = logging.getLogger("tightrope")


def as_latex(grid: Grid) -> str:
    """Columns that would not fit the page go on in a block below, and blocks in a further table."""
    room = _LINE_CHARS - max((len(line) for run in grid.runs for line in _lines(run, _NAME_CHARS)), default=0)
    blocks = [
        "\n".join(_tabular(grid, columns, runs))
        for columns in _evenly(grid.headline, room // _COLUMN_CHARS)
        for runs in _evenly(grid.runs, _RUNS_A_PAGE)
    ]
    body = []
    for number, part in enumerate(_evenly(blocks, (_RUNS_A_PAGE + _HEAD) // (len(grid.runs) + _HEAD))):
        title = "The table before, continued." if number else escaped(caption(grid))
        body += [r"\begin{table}[tp]", r"\centering\small", rf"\caption{{{title}}}\smallskip"]
        body += ["\n\\par\\medskip\n".join(part), r"\end{table}"]
    if foreign := re.search(r"[^\x00-\u017f]", "".join(body)):
        log.warning(f"pdfLaTeX may lack {foreign[0]!r}. Use a font that has it, or rename runs with --name.")
    notes = [f"% {text.one_line(note)}" for note in grid.notes]
    return "\n".join([r"% Made by tightrope. It needs \usepackage{booktabs}.", *notes, *body]) + "\n"


def escaped(words: str) -> str:
    literal = "".join(_SYMBOLS.get(mark, mark) for mark in text.one_line(words))
    return _BRACED.sub(r"{}\g<0>", literal)


def _tabular(grid: Grid, columns: Sequence[Column], runs: Sequence[str]) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{l{'c' * len(columns)}}}"
    yield r"\toprule"
    if has_several(grid):
        spans, rules, start = [], [], 2
        for name, own in groupby(column.benchmark.name for column in columns):
            width = len(list(own))
            spans.append(rf"\multicolumn{{{width}}}{{c}}{{{_stacked(name, width * _COLUMN_CHARS, 'c')}}}")
            rules.append(rf"\cmidrule(lr){{{start}-{start + width - 1}}}")
            start += width
        yield from (_row(["", *spans]), " ".join(rules))
    yield _row(["Run", *(_stacked(heading(column), _COLUMN_CHARS, "c") for column in columns)])
    yield r"\midrule"
    for run in runs:
        cells = [cell(column, run) for column in columns]
        ends = [escaped(one.detail.replace("%", "").replace(" to ", ", ")) for one in cells]
        yield _row([_stacked(run, _NAME_CHARS, "l"), *(escaped(one.main) for one in cells)])
        yield _row(["", *(pair and rf"{{\scriptsize[{pair}]}}" for pair in ends)]) + "[2pt]"
    yield from (r"\midrule", _row(["$n$", *map(size, columns)]), r"\bottomrule", r"\end{tabular}")


def _lines(words: str, width: int) -> list[str]:
    return wrap(words, width, break_long_words=False)


def _evenly(things: Sequence[T], most: int) -> list[Sequence[T]]:
    each = ceil(len(things) / ceil(len(things) / max(1, most)))
    return [things[start : start + each] for start in range(0, len(things), each)]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _stacked(words: str, width: int, align: str) -> str:
    """Over several lines where it is long. An arrow stays with its word."""
    lines = [escaped(line) for line in _lines(re.sub(" (?=[↓↑])", "\xa0", words), width)]
    if len(lines) < 2:
        return "".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{align}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
