"""Several runs as a user names them: one by one, or as a sweep."""

from collections.abc import Iterable
from pathlib import Path

from tightrope.api.keywords import StrPath
from tightrope.api.runs import Sweep
from tightrope.errors import TightropeError
from tightrope.paths import inside
from tightrope.runs import manifest as manifests
from tightrope.scoring.results import Run

Several = Run | Sweep | StrPath


def each_run(given: Iterable[Several]) -> list[Run | StrPath]:
    """A sweep, or its folder, stands for its runs in the order in which they were made."""
    return [run for one in given for run in _runs_of(one)]


def _runs_of(one: Several) -> Iterable[Run | StrPath]:
    if isinstance(one, Sweep):
        return one.runs
    if not isinstance(one, str | Path):
        return [one]
    folder = Path(one).parent if Path(one).name == manifests.SWEEP else Path(one)
    if not (folder / manifests.SWEEP).is_file() or (folder / manifests.NAME).exists():
        return [one]
    names = manifests.read(folder, manifests.SWEEP).get("runs")
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise TightropeError(f"{folder / manifests.SWEEP} lists no runs. Name the folders beside it instead.")
    runs = [inside(folder, name) for name in names]
    if lacking := [run.name for run in runs if not (run / manifests.NAME).exists()]:
        raise TightropeError(
            f"The sweep in {folder} lacks {', '.join(lacking)}. Repeat its command to finish it, or name "
            "the folders of the runs that it has."
        )
    return runs
