"""Several runs' figures as one table, and as a plot."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tightrope.api.decisions import load_each
from tightrope.api.destinations import require_apart
from tightrope.api.keywords import StrPath
from tightrope.api.several import Several
from tightrope.comparing.compare import with_distinct_labels
from tightrope.comparing.grid import Grid, grid
from tightrope.errors import TightropeError
from tightrope.paths import require_ours, write
from tightrope.records import Json
from tightrope.report import grid as views
from tightrope.report import grid_latex, grid_plot
from tightrope.scoring.results import Run

_FORMATS: dict[str, Callable[[Grid], str]] = {
    "csv": views.as_csv,
    "json": views.as_json,
    "latex": grid_latex.as_latex,
    "markdown": views.as_markdown,
}
_BY_SUFFIX = {".csv": "csv", ".json": "json", ".tex": "latex"}
_MARK = f"{views.MARK}|{grid_latex.MARK}"
log = logging.getLogger("tightrope")


def table(
    *runs: Several,
    format: str | None = None,
    output: StrPath | None = None,
    plot: StrPath | None = None,
    name: str | Sequence[str] | None = None,
    figure: str | Sequence[str] | None = None,
) -> list[Json]:
    """A row for each run, suite and figure, with its 95% interval.

    `output` is written as `format`, by default as its name says. `plot` is an SVG or PDF file. `name` holds
    a name for each run, and `figure` the figures to keep.
    """
    if format and not output:
        raise TightropeError("`format` says how to write `output`. Give a file, such as output='table.tex'.")
    return tabulate(runs, format, output, plot, _listed(name), _listed(figure))[0].rows()


def tabulate(
    given: Sequence[Several],
    format: str | None,
    output: StrPath | None,
    plot: StrPath | None,
    names: Sequence[str],
    figures: Sequence[str],
) -> tuple[Grid, str]:
    """The table and its text. Neither file is written unless both can be."""
    format = format or _BY_SUFFIX.get(Path(output or "").suffix.lower(), "markdown")
    if format not in _FORMATS:
        raise TightropeError(f"There is no format {format!r}. Use one of {', '.join(_FORMATS)}.")
    if not given:
        raise TightropeError("A table needs a run. Name one or more.")
    if output and plot and Path(output).resolve() == Path(plot).resolve():
        raise TightropeError("--output and --plot name one file. Give each its own.")
    runs = _named(load_each(given), names)
    made = grid(runs, figures)
    text = _FORMATS[format](made)
    if output:
        require_apart(Path(output), "--output", runs, given)
        require_ours(Path(output), _MARK)
    if plot:
        require_apart(path := Path(plot), "--plot", runs, given)
        write(path, grid_plot.plot(made, path.suffix.lower()), grid_plot.mark_for(path))
    if output:
        write(Path(output), text, _MARK)
    for note in made.notes if output or format != "markdown" else ():  # Printed Markdown shows them itself.
        log.warning(note)
    return made, text


def _named(runs: list[Run], names: Sequence[str]) -> list[Run]:
    if not names:
        return with_distinct_labels(runs)
    if not len(runs) == len(names) == len({name.strip() for name in names} - {""}):
        labels = ", ".join(run.label for run in runs)
        raise TightropeError(f"Give each run a --name of its own, in this order: {labels}.")
    return [replace(run, label=name.strip()) for run, name in zip(runs, names, strict=True)]


def _listed(given: str | Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else given or []
