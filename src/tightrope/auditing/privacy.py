"""Keeps a log's words out of the reports. The views get a run that has none, so none can show any."""

from dataclasses import replace
from functools import cache

from tightrope.items import Item
from tightrope.records import Response, Status
from tightrope.replies.faults import MEANINGS
from tightrope.scoring.results import Run
from tightrope.scoring.scorer import NOT_JUDGED

WITHHELD = "[withheld]"


def withholds_text(run: Run) -> bool:
    return bool((run.manifest.get("audit") or {}).get("no_text"))


def as_shown(run: Run) -> Run:
    """The run itself, unless it was audited with --no-text."""
    if not withholds_text(run):
        return run
    suites = {}
    for name, suite in run.suites.items():
        suites[name] = shown = replace(suite, items=list(map(_without_text, suite.items)))
        shown.breakdowns = suite.breakdowns  # A language is read from the real text.
    return replace(run, suites=suites)


@cache
def _blank(status: Status) -> Response:
    return Response(prompt_id="", prompt=WITHHELD, response_text=WITHHELD, status=status)


def _without_text(item: Item) -> Item:
    verdict = item.verdict and replace(item.verdict, rationale_short="", raw_reply=None, extra=None)
    is_plain = item.unscored in (None, item.fault, NOT_JUDGED, *MEANINGS)
    return replace(
        item,
        _shelf=_blank(item.status),
        verdict=verdict,
        unscored=item.unscored if is_plain else "the judge gave no verdict",
    )
