"""A run as one file that can be committed."""

import logging
from pathlib import Path

from tightrope.api.destinations import require_apart
from tightrope.api.keywords import StrPath
from tightrope.errors import TightropeError
from tightrope.gate.gaps import gaps_in
from tightrope.paths import write
from tightrope.scoring.baseline_file import MARK, lines_of
from tightrope.scoring.loading import load_run
from tightrope.scoring.results import Run
from tightrope.wording import counted

log = logging.getLogger("tightrope")


def baseline(run: Run | StrPath, output: StrPath) -> Path:
    """Write a run's prompts and labels, without its answers, for `check` and `compare` to take in its place.

    The same labels and settings give the same bytes.
    """
    loaded, path = run if isinstance(run, Run) else load_run(run), Path(output)
    require_apart(path, "--output", [loaded], [run])
    if gaps := gaps_in(loaded):
        raise TightropeError(f"A baseline must be a whole run. {' '.join(gaps)}")
    for name, suite in loaded.suites.items():
        if suite.items and not suite.n_scored:
            raise TightropeError(f"No answer in {name} is scored. Repeat the run's command, with a judge.")
        if len(suite.judges) > 1:
            raise TightropeError(f"The labels of {name} come from several judges. Judge them with one.")
    write(path, lines_of(loaded), MARK)
    if loaded.n_unscored:
        log.warning(
            f"{counted(loaded.n_unscored, 'answer is', 'answers are')} unscored, and will count against a "
            "pass in every check with this baseline."
        )
    return path
