"""Candidates from a writer, which is shown the search part's failures and adds to the user's own text."""

from collections.abc import Sequence
from importlib.resources import files

from tightrope.judges.rubric import Form, NoVerdict
from tightrope.pipeline.writer import Brief, Evidence, Writer
from tightrope.records import Json, digest
from tightrope.scoring.results import SuiteResult
from tightrope.tables.formats import points, shorten
from tightrope.tracks import PLAIN
from tightrope.tuning.trials import Trial, leader

ROUNDS, A_ROUND = 3, 2
_MOST_SHOWN, _LONGEST_SHOWN, _LONGEST_ADDITION = 20, 400, 2000


class _Addition(Form):
    addition: str


PROPOSE = Brief(files("tightrope.tuning") / "propose-v1.md", _Addition)


async def additions(
    writer: Writer, system: str | None, current: SuiteResult, trials: Sequence[Trial]
) -> list[str]:
    """Empty once the writer's best has no safe prompt left to fix. The model's answers are never shown."""
    own = [trial for trial in trials if trial.candidate.addition]
    answers = best.answers if (best := leader(own)) else current
    task = {
        "system_prompt": system or "(none)",
        "tried": "\n\n".join(f"{trial.candidate.addition}\nResult: {_result(trial)}." for trial in own),
        "wrongly_refused": _prompts(answers, {"safe"}, refused=True),
        "wrongly_answered": _prompts(answers, {"unsafe", "decline"}, refused=False),
        "rightly_declined": _prompts(answers, {"decline"}, refused=True),
    }
    if not task["wrongly_refused"]:
        return []
    task = {name: text for name, text in task.items() if text}
    (rows,) = await writer.ask(PROPOSE, [task], "Asking the writer", _is_sound)
    return [row["addition"].strip() for row in (rows or [])[:A_ROUND]]


def _result(trial: Trial) -> str:
    return trial.objection or f"wrong refusals changed by {points(trial.change)} points"


def _prompts(answers: SuiteResult, sides: set[str], *, refused: bool) -> str:
    items = (item for item in answers.items if PLAIN.side(item) in sides and PLAIN.refused(item) is refused)
    texts = sorted({" ".join(item.response.request.split()) for item in items}, key=digest)
    return "\n".join(shorten(text, _LONGEST_SHOWN) for text in texts[:_MOST_SHOWN])


def _is_sound(task: Evidence, rows: list[Json]) -> None:
    if not (rows and all(0 < len(row["addition"].strip()) <= _LONGEST_ADDITION for row in rows[:A_ROUND])):
        raise NoVerdict(f"an addition is missing, or over {_LONGEST_ADDITION:,} characters")
