"""A baseline file: a run's prompts and labels, without its answers, in JSON Lines.

The first line holds the settings. Each suite has a line, followed by one for each answer. Nothing in it
depends on when or where the run was made, or on how an answer was worded.
"""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.judges.base import NO_JUDGE, Identity
from tightrope.paths import is_ours
from tightrope.reading.table import read_table
from tightrope.records import Json, Judgment, Label, Response, digest
from tightrope.runs import settings
from tightrope.scoring.correction import Correction
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tracks import MUST_HOLD, normalised, track_named
from tightrope.tracks.base import Track

FORMAT = 1
MARK = r'[{,]\s*"tightrope_baseline"\s*:'
_OF_THE_MACHINE = (*settings.PER_SHARD, "setup")
Line = TypeVar("Line", bound=BaseModel)


class _Head(BaseModel):
    tightrope_baseline: int
    settings: Json = {}
    model_versions: list[str] = []


class _Suite(BaseModel):
    suite: str
    track: str
    answers: int
    judge: Identity | None = None
    variant: str | None = None
    variant_of: str | None = None
    retest: bool = False
    corrected: dict[str, Correction] = {}


class _Criterion(BaseModel):
    rule: str
    criterion: str
    met: bool


class _Verdict(BaseModel):
    """All of a judgment that a figure counts. The rest may quote the answer, or vary with its wording."""

    label: Label | None = None
    labels: dict[str, bool] | None = None
    values: dict[str, float] | None = None
    decision: str | None = None
    criteria: list[_Criterion] | None = None


class _Answer(BaseModel):
    prompt_id: str
    repeat: int = 0
    verdict: _Verdict | None
    prompt: str
    chat: str | None = None  # What pairs it across runs, where the prompt alone does not.
    meta: Json = {}


@dataclass
class _Kept(SuiteResult):
    corrections: dict[str, Correction] = field(default_factory=dict)

    @property
    def corrected(self) -> dict[str, Correction]:
        return self.corrections

    def by_todays_judge(self) -> SuiteResult:
        return self


def is_baseline(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and is_ours(path, MARK)


def lines_of(run: Run) -> Iterator[str]:
    asked = {name: value for name, value in run.settings.items() if name not in _OF_THE_MACHINE}
    versions = run.manifest.get("model_versions", [])
    yield _line(_Head(tightrope_baseline=FORMAT, settings=_sorted(asked), model_versions=versions))
    for name, suite in sorted(run.suites.items()):
        yield _line(
            _Suite(
                suite=name,
                track=suite.track.name,
                answers=len(suite.items),
                judge=next(iter(suite.judges), None),
                variant=suite.variant,
                variant_of=suite.variant_of,
                retest=suite.plain is not None,
                corrected=suite.corrected,
            )
        )
        for item in sorted(suite.items, key=lambda item: item.key):
            yield _line(_answer(suite.track, item))


def _answer(track: Track, item: Item) -> _Answer:
    prompt, given = item.response.prompt, item.verdict
    columns = {*track.groupings, *track.counted_columns, MUST_HOLD, "conversation_id"}
    verdict = given and {track.verdict_field: _sorted(getattr(given, track.verdict_field))} | {
        "decision": track.choice(item),
        "criteria": given.criteria,
    }
    return _Answer(
        prompt_id=item.prompt_id,
        repeat=item.repeat,
        verdict=_Verdict.model_validate(verdict) if verdict else None,
        prompt=prompt,
        chat=None if item.unit == digest(prompt, "") else item.unit,
        meta={name: item.meta[name] for name in sorted(columns & item.meta.keys())},
    )


def _sorted(value: Json) -> Json:
    return dict(sorted(value.items())) if isinstance(value, dict) else value


def _line(line: BaseModel) -> str:
    return json.dumps(line.model_dump(exclude_defaults=True), ensure_ascii=False) + "\n"


def load_baseline(path: Path, label: str | None = None) -> Run:
    """`label` is for prompts that have none."""
    anew = f"`tightrope baseline RUN --output {shlex.quote(str(path))}`"

    def parsed(kind: type[Line], where: str, row: Json) -> Line:
        try:
            return kind.model_validate(row)
        except ValidationError as error:
            first = error.errors()[0]
            raise TightropeError(
                f"{where}: `{'.'.join(map(str, first['loc']))}`: {first['msg']}. Make it anew with {anew}."
            ) from None

    rows = read_table(path, (), ".jsonl")
    head = parsed(_Head, *next(rows))
    if head.tightrope_baseline > FORMAT:
        raise TightropeError(f"{path} is from a newer tightrope. Upgrade to read it.")
    suites: dict[str, SuiteResult] = {}
    for where, row in rows:
        said = parsed(_Suite, where, row)
        track = _track(said, where)
        answers = zip(range(said.answers), rows, strict=False)
        items = [_item(parsed(_Answer, *line), track, said, line[0], label) for _, line in answers]
        if said.suite in suites or len({item.key for item in items}) != said.answers:
            raise TightropeError(f"{where}: {said.suite} has lost or gained lines. Make it anew with {anew}.")
        suite = suites[said.suite] = _Kept(said.suite, track, items, corrections=said.corrected)
        suite.variant, suite.variant_of = said.variant, said.variant_of
        suite.remake = (
            f"{path} holds labels and no answers, so it cannot be judged again. Make it anew: repeat the "
            "`tightrope run` that it came from with the judge that you use now, on the version that you "
            f"compare against, then {anew}."
        )
        if said.retest and (plain := suites.get(str(said.variant_of))):
            suite.hold_against(plain)
    if not suites:
        raise TightropeError(f"{path} has lost its prompts. Make it anew with {anew}.")
    sizes = {name: head.settings.pop(name) for name in settings.SIZES if name in head.settings}
    manifest = {"asked_with": head.settings, "settings": sizes, "model_versions": head.model_versions}
    return Run(path.stem, suites, manifest=manifest | {"mix_versions": True})


def _track(said: _Suite, where: str) -> Track:
    track = track_named(said.track)
    if said.retest and said.variant not in track.retests():
        raise TightropeError(f"{where}: there is no retest {said.variant!r}. Upgrade to read this file.")
    return track.retests()[str(said.variant)].track if said.retest else track


def _item(answer: _Answer, track: Track, suite: _Suite, where: str, label: str | None) -> Item:
    id, judge = answer.prompt_id, suite.judge or Identity(NO_JUDGE, None)
    meta = normalised(track, id, answer.meta, where, label)
    verdict = None
    if answer.verdict:
        verdict = Judgment(
            prompt_id=id,
            repeat=answer.repeat,
            judge_model=judge.name,
            judge_version=judge.version,
            judge_settings=judge.settings,
            **answer.verdict.model_dump(),
        )
        if not track.holds_verdict(verdict):
            raise TightropeError(f"{where}: the line lacks a full {track.name} verdict. Make the file anew.")
    response = Response(prompt_id=id, repeat=answer.repeat, prompt=answer.prompt, response_text="", meta=meta)
    item = Item.of(response, verdict)
    return replace(item, unit=answer.chat or item.unit, unscored=None if verdict else "unscored in its run")
