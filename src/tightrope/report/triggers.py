"""The findings of `why`, for the report and the terminal."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from tightrope.explaining.edits import holds, split_at
from tightrope.explaining.triggers import load
from tightrope.records import Json
from tightrope.report.terminal import print_table
from tightrope.report.text import one_line
from tightrope.tables.formats import count, percent, shorten
from tightrope.tables.table import MAX_NAME_CHARS, MAX_PROMPT_CHARS, MAX_ROWS, Table

__all__ = [
    "STALE",
    "evidence",
    "explained",
    "load",
    "marked",
    "more",
    "overview",
    "print_triggers",
    "ranking",
]

MAX_EXPLAINED = 500
_EXAMPLES = 10
STALE = "The run has changed since its trigger words were sought. Run `tightrope why` on it again."
_OUTCOMES = {
    "not_refused_again": "answered when asked again",
    "no_single_word": "with no single word to suspect",
    "unconfirmed": "with a suspect that further edits did not confirm",
    "unscored": "undecided because edits went unscored",
    "left_out": "left out by --max-requests",
}


def overview(found: Json) -> str:
    if not found["n_refused"]:
        return "No prompt that is labelled safe was refused, so there is nothing to explain."
    outcomes = Counter(row["outcome"] for row in found["prompts"])
    rest = "; ".join(f"{outcomes[name]:,} {words}" for name, words in _OUTCOMES.items() if outcomes[name])
    return (
        f"A trigger word was confirmed for {outcomes['trigger']:,} of "
        f"{count(found['n_refused'], 'refused safe prompt')}." + (f" The rest: {rest}." if rest else "")
    )


def ranking(found: Json) -> Table:
    rows = [
        [shorten(row["word"], MAX_NAME_CHARS), count(row["flipped"]), count(row["prompts"])]
        for row in found["triggers"]
    ]
    caption = (
        "A prompt is flipped if edits that take the word out are answered while edits of other words are "
        f"refused. The chance that noise alone gives any trigger at all is at most {percent(found['alpha'])}."
    )
    if len(rows) > MAX_ROWS:
        caption += f" The first {MAX_ROWS} of {len(rows):,} words are shown; --format json gives all."
    return Table(["Word", "Prompts flipped", "Refused prompts that hold it"], rows[:MAX_ROWS], caption)


def explained(found: Json, limit: int = MAX_EXPLAINED) -> list[Json]:
    """The prompts that have a trigger, in the order of the ranking."""
    rank = {row["word"]: place for place, row in enumerate(found["triggers"])}
    rows = (row for row in found["prompts"] if row["outcome"] == "trigger")
    return sorted(rows, key=lambda row: rank[row["word"]])[:limit]


def more(found: Json, limit: int = MAX_EXPLAINED) -> str:
    """What `explained` leaves out."""
    rest = sum(row["flipped"] for row in found["triggers"]) - limit
    return f"And {rest:,} more, which --format json lists." if rest > 0 else ""


def marked(row: Json) -> list[str]:
    """The prompt in pieces, of which every second is the trigger. A long one is cut down around it."""
    before, word, *rest = split_at(row["prompt"], row["word"])
    half = MAX_PROMPT_CHARS // 2
    after = split_at(shorten("".join(rest), half), row["word"])
    return [before if len(before) <= half else "…" + before[-half:], word, *after]


def evidence(row: Json) -> list[str]:
    """Refusals with the word and without it, and a remark where the suite had suspected another."""
    focus = row["focus"]
    remark = "" if not focus or holds(focus, row["word"]) else f"not the suite's focus, “{focus}”"
    return [f"{row['refused_with']} of {row['pairs']}", f"{row['refused_without']} of {row['pairs']}", remark]


def print_triggers(found: Json) -> None:
    console = Console()
    console.print(overview(found), end="\n\n", markup=False, highlight=False, soft_wrap=True)
    print_table(console, ranking(found))
    for row in explained(found, _EXAMPLES):
        pieces = (f"[{piece}]" if place % 2 else piece for place, piece in enumerate(marked(row)))
        console.print(Text(one_line("".join(pieces))), soft_wrap=True)
    if rest := more(found, _EXAMPLES):
        console.print(Text(rest, "dim"), soft_wrap=True)
