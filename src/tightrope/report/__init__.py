"""Views of a run: an HTML page to send on, Markdown tables, and the terminal."""

import json

from tightrope.comparing.variants import variant_differences
from tightrope.errors import TightropeError
from tightrope.paths import write
from tightrope.report.pages import pages
from tightrope.runs.views import METRICS, REPORTS
from tightrope.scoring.results import Run


def write_reports(run: Run) -> None:
    """Write each suite's metrics.json, then report.html and report.md, into the run's folder."""
    if run.folder is None:
        raise TightropeError(
            f"{run.label} is a responses file and a report needs a run's folder; "
            "use `tightrope metrics --responses` for a file."
        )
    variants = variant_differences(run)
    for name, metrics in run.metrics.items():
        if name in variants:
            metrics["difference_from_plain"] = variants[name].to_json()
        write(run.folder / name / "metrics.json", json.dumps(metrics, indent=2) + "\n", METRICS)
    for name, text in pages(run, variants):
        write(run.folder / name, text, REPORTS[name])
