"""A file that a flag names for output must not be one that holds answers or labels."""

from collections.abc import Iterable
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.runs.manifest import LEXICON, NAME
from tightrope.scoring.results import Run

_ROW_FILES = (".jsonl", ".ndjson", ".csv", ".tsv")


def require_apart(output: Path, flag: str, runs: Iterable[Run], given: Iterable[object]) -> None:
    """`given` holds the runs as the user named them."""
    if output.is_dir():
        raise TightropeError(f"{output} is a folder. Give {flag} a file.")
    files = [Path(one) for one in given if isinstance(one, str | Path) and Path(one).is_file()]
    inputs = [*files, *(path.with_name("judgments.jsonl") for path in files)]
    for run in runs:
        inputs += [Path(entry["source"]) for entry in run.manifest.get("suites", {}).values()]
        inputs += [suite.labels for suite in run.suites.values() if suite.labels]
        if run.folder:
            inputs += [run.folder / name for name in (NAME, LEXICON, "report.html", "report.md", *run.suites)]
    if any(output.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise TightropeError(f"{output} belongs to a run or is its suite. Choose another {flag} file.")


def require_fit_for_view(output: Path, flag: str, runs: Iterable[Run], given: Iterable[object]) -> None:
    """A view is never rows, so such a name is a slip, as when a shell pattern follows the flag."""
    require_apart(output, flag, runs, given)
    if output.suffix.lower() in _ROW_FILES and output.exists():
        raise TightropeError(f"{output} holds data, which {flag} would replace. Choose another file.")
