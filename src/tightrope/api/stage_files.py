"""The default files of a stage that runs alone, and the checks on its arguments."""

from pathlib import Path

from tightrope.api.keywords import StrPath
from tightrope.errors import TightropeError
from tightrope.tracks import track_named

SUITE, RESPONSES, JUDGMENTS = "safety", "outputs/responses.jsonl", "outputs/judgments.jsonl"


def cap(count: int | None) -> int | None:
    if count is not None and count < 0:
        raise TightropeError(f"Cannot take {count} items. Give 0 or more.")
    return count


def refuse_overwriting(source: StrPath, output: StrPath) -> None:
    if Path(source).resolve() == Path(output).resolve():
        raise TightropeError(f"{output} is also an input. Choose another output file.")


def judgments_for(track: str | None) -> str:
    """A track that judges another's answers keeps its verdicts apart from that one's."""
    return f"outputs/{track}-judgments.jsonl" if track and track_named(track).rides_on else JUDGMENTS
