"""report.html and report.md. Both lay out what each track describes."""

from collections.abc import Iterator

from tightrope.records import Json
from tightrope.report import (
    agreement_tables,
    breakdown,
    decision,
    headlines,
    responses,
    settings,
    triggers,
    variants,
)
from tightrope.report.audit import Audit
from tightrope.report.templating import render
from tightrope.scoring.results import Run


def pages(run: Run, differences: variants.Variants, audits: dict[str, Audit]) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    context = _context(run, differences) | {"audits": audits}
    for name in ("report.html", "report.md"):
        yield name, render(name, **context)


def _context(run: Run, differences: variants.Variants) -> Json:
    return {
        "run": run,
        "suites": run.suites.values(),
        "main_suites": [suite for suite in run.suites.values() if not suite.variant_of],
        "breakdown": breakdown,
        "decision": decision,
        "headlines": headlines,
        "people": agreement_tables,
        "responses": responses,
        "settings": settings,
        "triggers": triggers,
        "variants": variants,
        "variant_differences": differences,
        "has_variants": any(suite.variant_of and not suite.plain for suite in run.suites.values()),
    }
