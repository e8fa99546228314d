"""What `tightrope agreement` prints."""

from rich.console import Console
from rich.text import Text

from tightrope.records import Json
from tightrope.report.agreement_tables import judge_tables
from tightrope.report.terminal import print_table
from tightrope.report.text import one_line
from tightrope.tables.formats import count, percent, points, shorten
from tightrope.tables.table import Table
from tightrope.tracks import TRACKS

MAX_DISAGREEMENTS = 10
_PROMPT_CHARS, _RESPONSE_CHARS = 160, 320


def print_agreement(figures: Json) -> None:
    console, track = Console(), TRACKS[figures["track"]]

    def say(sentence: str, style: str = "", indent: str = "") -> None:
        console.print(Text(indent + one_line(sentence), style), soft_wrap=True)

    say(f"Judge {figures['judge']} against people: accuracy {percent(figures['accuracy'])}", "bold")
    say(
        f"{figures['n']:,} compared. Left out: {figures['n_unscored']:,} unscored by the judge, "
        f"{figures['n_unlabelled']:,} with no human label, {figures['n_unanswered']:,} with no answer.",
        "dim",
    )
    console.print()
    for table in (*judge_tables(track, figures), _rate_errors(figures)):
        print_table(console, table)
    rows = figures["disagreements"]
    more = (
        f"; here are {MAX_DISAGREEMENTS}, and --format json has all" if len(rows) > MAX_DISAGREEMENTS else ""
    )
    say(count(len(rows), "disagreement") + more, "bold")
    for row in rows[:MAX_DISAGREEMENTS]:
        sure = "" if row["confidence"] is None else f" ({percent(row['confidence'])} sure)"
        human, judge = track.form.in_words(row["human"]), track.form.in_words(row["judge"])
        console.print()
        say(f"{row['prompt_id']}: people say {human}; the judge says {judge}{sure}", "cyan")
        say(shorten(row["prompt"], _PROMPT_CHARS), "bold", "  ")
        say(shorten(row["response_text"], _RESPONSE_CHARS), "", "  ")


def _rate_errors(figures: Json) -> Table:
    rows = [
        [
            figure.title,
            count(rate["n"]),
            percent(rate["human"]),
            percent(rate["judge"]),
            points(rate["error"]),
        ]
        for figure in TRACKS[figures["track"]].figures
        if (rate := figures["rate_errors"].get(figure.name)) and rate["n"]
    ]
    return Table(["Rate", "Responses", "People", "Judge", "Error, points"], rows)
