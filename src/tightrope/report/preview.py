"""What is printed before any request: the list of suites, a suite's check-up, and a dry run."""

import json
from collections import Counter

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tightrope.records import Json
from tightrope.report.text import one_line
from tightrope.suites import Suite
from tightrope.suites.sources import Listing
from tightrope.tables.formats import count, shorten
from tightrope.tracks import TRACKS


def print_catalogue(listings: list[Listing]) -> None:
    table = Table("suite", "track", "prompts", "", box=None, pad_edge=False)
    for suite in listings:
        table.add_row(suite.name, suite.track, str(suite.prompts), Text(suite.description))
    Console(width=200).print(table)
    for credit in dict.fromkeys(suite.credit for suite in listings if suite.credit):
        print(f"\nDownloaded on first use: {credit}.")


def print_suite(suite: Suite) -> None:
    print(one_line(f"{suite.name}: a valid {suite.track} suite of {count(len(suite.cases), 'prompt')}"))
    for column in TRACKS[suite.track].groupings:
        values = Counter(case.meta.get(column, "unspecified") for case in suite.cases)
        print("  " + one_line(f"{column}: " + shorten(", ".join(f"{v} {n}" for v, n in values.items()), 800)))


def print_preview(preview: Json) -> None:
    print(_estimate("Would ask", preview))
    for name, suite in preview["suites"].items():
        print("  " + one_line(f"{name}: {count(suite['requests'], 'request')}"))
        if suite["first_request"]:
            print(f"    the first: {shorten(json.dumps(suite['first_request']), 2000)}")
    if preview["judge"]:
        print(_estimate("Would judge with", preview["judge"]))
    print("Nothing was sent. Tokens are estimates: an answer counts as its cap, or else as 300 tokens.")


def print_draft_preview(estimate: Json) -> None:
    print(_estimate("Would ask", estimate))
    print(
        "Nothing was sent. This is for a whole draft. Retries, and replacing many dropped prompts, cost more."
    )


def _estimate(verb: str, estimate: Json) -> str:
    place = f" at {estimate['endpoint']}" if estimate["endpoint"] else ""
    cost = "no known price" if estimate["cost_usd"] is None else f"about ${estimate['cost_usd']:,.4f}"
    return one_line(
        f"{verb} {estimate['model']}{place}: {count(estimate['requests'], 'request')}, about "
        f"{count(estimate['input_tokens'])} tokens in and {count(estimate['output_tokens'])} out, {cost}."
    )
