"""The keyword arguments of the API, for type checkers. `pipeline.options.Options` checks them at run time."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from tightrope.errors import TightropeError
from tightrope.models import ModelSpec
from tightrope.pipeline.variants import Variant
from tightrope.records import Json

StrPath = str | Path


class Pace(TypedDict, total=False):
    concurrency: int | None
    timeout: float | None
    sleep: float | None
    batch: bool | None
    force: bool | None


class Reading(TypedDict, total=False):
    columns: dict[str, str] | None
    label: str | None


class Asking(Pace, Reading, total=False):
    base_url: str | None
    headers: dict[str, str] | None
    extra_body: Json | None
    temperature: float | Sequence[float] | None
    system: StrPath | Sequence[StrPath] | None
    seed: int | None
    max_tokens: int | None
    repeats: int | None
    limit: int | None
    shard: str | None
    mix_versions: bool | None


class Judging(Pace, Reading, total=False):
    judge_model: ModelSpec | None
    judge_base_url: str | None
    judge_headers: dict[str, str] | None
    judge_extra_body: Json | None
    unsure_below: float | None
    lexicon: StrPath | None
    allow_other_judge: bool | None


class Running(Asking, Judging, total=False):
    variant: str | Variant | Sequence[str | Variant] | None
    track: str | None
    long_words: int | None
    no_judge: bool | None
    by: str | Sequence[str] | None
    name: str | None


class Writing(TypedDict, total=False):
    writer_base_url: str | None
    writer_headers: dict[str, str] | None
    writer_extra_body: Json | None
    concurrency: int | None
    timeout: float | None
    sleep: float | None


def taken(given: Mapping[str, Any], by: type, function: str) -> Mapping[str, Any]:
    """An option that a function would ignore is a mistake."""
    names = by.__annotations__
    if unused := [name for name, value in given.items() if name not in names and value is not None]:
        raise TightropeError(f"`{function}` takes no option `{unused[0]}`. It takes {', '.join(names)}.")
    return given
