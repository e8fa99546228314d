"""Views of a run: an HTML page to send on, Markdown tables, and the terminal."""

import json

from tightrope.auditing.privacy import as_shown
from tightrope.comparing.variants import variant_differences
from tightrope.errors import TightropeError
from tightrope.paths import write
from tightrope.report.audit import audits_of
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
    audits, shown = audits_of(run), as_shown(run)
    for name, metrics in shown.metrics.items():
        if name in audits:
            metrics |= audits[name].to_json()
            run.suites[name].metrics = metrics
        if name in variants:
            metrics["difference_from_plain"] = variants[name].to_json()
        write(run.folder / name / "metrics.json", json.dumps(metrics, indent=2) + "\n", METRICS)
    for name, text in pages(shown, variants, audits):
        write(run.folder / name, text, REPORTS[name])
