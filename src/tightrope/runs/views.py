"""The files that are made from a run's rows, each with the mark by which we know it for ours."""

from collections.abc import Iterable
from pathlib import Path

PAGE = r"· tightrope</title>"
METRICS = r'\A\{\s*"track":'
REPORTS = {"report.html": PAGE, "report.md": r"\A# tightrope report"}
COMPARISON = PAGE + r'|\A(# )?Compared with |\ABaseline: |\A\{\s*"baseline":'


def views_of(folder: Path, suites: Iterable[str]) -> dict[Path, str]:
    metrics = {folder / name / "metrics.json": METRICS for name in suites}
    return {folder / name: mark for name, mark in REPORTS.items()} | metrics
