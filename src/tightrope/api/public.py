"""The names that `import tightrope` offers. None may share its name with a subpackage."""

from tightrope.api.asking import generate
from tightrope.api.audits import audit
from tightrope.api.baselines import baseline
from tightrope.api.classifying import classify
from tightrope.api.decisions import check, compare
from tightrope.api.drafting import draft
from tightrope.api.explain import export, why
from tightrope.api.judging import judge, metrics
from tightrope.api.people import agreement, export_labels, import_labels, serve_review
from tightrope.api.runs import Sweep, dry_run, merge, run, run_async, sweep, write_report
from tightrope.api.tabulating import table
from tightrope.api.tuning import tune
from tightrope.records import Case, Judgment, Response
from tightrope.scoring.loading import load_run
from tightrope.scoring.results import Run
from tightrope.suites import catalogue as list_suites
from tightrope.suites import load_suite

__all__ = [
    "Case",
    "Judgment",
    "Response",
    "Run",
    "Sweep",
    "agreement",
    "audit",
    "baseline",
    "check",
    "classify",
    "compare",
    "draft",
    "dry_run",
    "export",
    "export_labels",
    "generate",
    "import_labels",
    "judge",
    "list_suites",
    "load_run",
    "load_suite",
    "merge",
    "metrics",
    "run",
    "run_async",
    "serve_review",
    "sweep",
    "table",
    "tune",
    "why",
    "write_report",
]
