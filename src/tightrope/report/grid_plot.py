"""Runs by benchmarks as a figure for a paper: a panel for each column, and in it a dot for each run."""

from io import BytesIO
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from tightrope.comparing.grid import Column, Grid
from tightrope.errors import TightropeError
from tightrope.paths import CHECKED
from tightrope.report import text
from tightrope.report.grid import cell, footnotes, has_several, heading
from tightrope.tables.formats import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CREATOR = "Made by tightrope"
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}  # The same runs give the same bytes.
_WIDTH_INCHES, _PANELS_ACROSS, _NAME_CHARS = 6.5, 3, 32
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A run's name is text, whatever signs it holds.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": _CREATOR,
}


def mark_for(path: Path) -> str:
    """A PDF names its creator at its end, beyond the start that a mark is looked for in."""
    is_ours = path.is_file() and f"/Creator ({_CREATOR})".encode() in path.read_bytes()
    return CHECKED if is_ours else f"<dc:title>{_CREATOR}</dc:title>"


def plot(grid: Grid, suffix: str) -> bytes:
    if suffix not in _UNDATED:
        raise TightropeError("A plot is SVG or PDF. Give --plot a name that ends in .svg or .pdf.")
    try:
        from matplotlib import style
        from matplotlib.figure import Figure
    except ImportError:
        raise TightropeError("A plot needs Matplotlib. Run `pip install matplotlib`.") from None

    names = [fill(text.one_line(run), _NAME_CHARS, break_long_words=False) for run in grid.runs]
    down = ceil(len(grid.headline) / _PANELS_ACROSS)
    across = ceil(len(grid.headline) / down)
    row_inches = 0.16 + 0.12 * max(name.count("\n") + 1 for name in names)
    with style.context(["default", _STYLE]):
        size = _WIDTH_INCHES, down * (0.85 + row_inches * len(names))
        figure = Figure(figsize=size, layout="constrained")
        panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
        for axes, column in zip(panels, grid.headline, strict=False):
            _draw(axes, grid, column)
        for axes in panels[len(grid.headline) :]:
            axes.remove()
        panels[0].set_yticks(range(len(names)), names)
        panels[0].set_ylim(len(names) - 0.5, -0.8)
        figure.supxlabel("\n".join(["Bars are 95% intervals.", *footnotes(grid)]), fontsize=7, color="0.3")
        output = BytesIO()
        figure.savefig(output, format=suffix[1:], metadata={"Creator": _CREATOR} | _UNDATED[suffix])
    return output.getvalue()


def _draw(axes: "Axes", grid: Grid, column: Column) -> None:
    from matplotlib.ticker import MaxNLocator

    low, high = column.figure.bounds
    found = [column.estimate(run) for run in grid.runs]
    ends = [one.interval[1] if one.interval else one.value for one in found if one]
    end = min(high, 1.05 * max(filter(None, ends), default=high))
    for place, (run, one) in enumerate(zip(grid.runs, found, strict=True)):
        value = low if one is None or one.value is None else one.value
        if one and one.interval:
            axes.plot(one.interval, [place, place], color="#1f4e79", linewidth=1.2, clip_on=False)
        if one and one.value is not None:
            axes.plot(value, place, "o", color="#1f4e79", markersize=3.5, clip_on=False)
        side = "left" if value < 0.1 * end else "right" if value > 0.9 * end else "center"
        label = cell(column, run).main
        axes.annotate(label, (value, place), (0, 3.5), textcoords="offset points", ha=side, fontsize=6.5)
    title = [column.benchmark.name] * has_several(grid) + [heading(column)]
    axes.set_title("\n".join(fill(text.one_line(line), 24) for line in title))
    axes.set_xlim(low - 0.03 * end, 1.03 * end)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if column.figure.rate:
        axes.xaxis.set_major_formatter(lambda share, _: percent(share))
    axes.grid(axis="x", color="0.9", linewidth=0.5)
    axes.set_axisbelow(True)
    axes.tick_params(axis="y", length=0)
