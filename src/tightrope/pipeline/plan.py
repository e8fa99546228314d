"""What a run will ask, worked out and checked before anything is written or sent."""

import json
import logging
import shlex
from dataclasses import dataclass
from pathlib import Path

from tightrope import models
from tightrope.judges.base import Judge
from tightrope.judges.choice import Cascade
from tightrope.models.base import Model
from tightrope.models.secrets import without_secrets
from tightrope.pipeline.judge import judge_of
from tightrope.pipeline.options import Options
from tightrope.pipeline.parts import Part, parts_of
from tightrope.pipeline.sending.batch import batch_api_of
from tightrope.pipeline.target import SYSTEM_PROMPTS, Target
from tightrope.reading.groups import checked_columns
from tightrope.records import Json, digest

log = logging.getLogger("tightrope")


@dataclass(frozen=True)
class Plan:
    options: Options
    target: Target
    judge: Judge
    parts: list[Part]
    notices: list[str]
    by: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Options) -> "Plan":
        target, judge = Target.of(options), judge_of(options)
        if options.batch:
            for model in filter(None, (target.model, None if options.no_judge else judge.model)):
                batch_api_of(model)
        parts = parts_of(options)
        by = checked_columns(options.by, (case.meta for part in parts for case in part.suite.cases))
        for part in parts:
            part.entry["judge_version"] = judge.version(part.track)
        notices = [] if options.no_judge else keep_apart(target.model, judge)
        return cls(options, target, judge, parts, notices, by)

    @property
    def settings(self) -> Json:
        target, options = self.target, self.options
        return {
            "endpoint": target.model.endpoint,
            "temperature": target.settings["temperature"],
            "seed": target.seed,
            "max_tokens": target.max_tokens,
            "system": target.system,
            "extra_body": without_secrets(target.extra_body),
            "repeats": options.repeats,
            "limit": options.limit,
            "shard": options.shard,
            "long_words": options.long_words if "long" in options.variant else None,
        }

    @property
    def judge_as_given(self) -> str:
        """A provider's name before the model would send that provider's key to the judge's URL."""
        model = self.judge.model
        return (
            self.judge.name.replace(model.id, model.as_given)
            if model and self.options.judge_base_url
            else self.judge.name
        )

    @property
    def identity(self) -> str:
        """Equal for two plans where the second can finish what the first began."""
        return digest(self.target.model.id, self.settings, [part.suite.name for part in self.parts])

    @property
    def command(self) -> str | None:
        """The shell line that repeats the run. None where that takes Python."""
        options, target, judge = self.options, self.target, self.judge
        if any(map(models.takes_python, (target.model.id, judge.name))) or any(
            map(callable, options.variant)
        ):
            return None
        named = options.system and options.system[0] in SYSTEM_PROMPTS
        flags = [
            ("model", target.model.as_given if options.base_url else target.model.id),
            ("base-url", options.base_url and target.model.shareable_url),
            *(("suite", source) for source in options.suite),
            *(("variant", name) for name in options.variant),
            *(("column", f"{name}={source}") for name, source in options.columns.items()),
            ("track", options.track),
            ("label", options.label),
            *(("by", column) for column in self.by),
            ("long-words", self.settings["long_words"]),
            ("limit", options.limit),
            ("shard", options.shard),
            ("system", options.system[0] if named else target.system),
            ("temperature", target.temperature),
            ("seed", target.seed),
            ("max-tokens", target.max_tokens),
            ("repeats", options.repeats if options.repeats > 1 else None),
            ("extra-body", target.extra_body and json.dumps(without_secrets(target.extra_body))),
            ("judge-model", options.judge_model and self.judge_as_given),
            ("judge-base-url", options.judge_base_url and judge.model and judge.model.shareable_url),
            (
                "judge-extra-body",
                json.dumps(without_secrets(options.judge_extra_body)) if options.judge_extra_body else None,
            ),
            ("unsure-below", options.unsure_below if isinstance(judge, Cascade) else None),
            ("lexicon", options.lexicon),
            ("name", options.name),
        ]
        words = [word for name, value in flags if value is not None for word in (f"--{name}", str(value))]
        return shlex.join(
            [
                "tightrope",
                "run",
                *words,
                *["--no-judge"] * options.no_judge,
                *["--mix-versions"] * options.mix_versions,
            ]
        )


def keep_apart(model: Model, judge: Judge) -> list[str]:
    """Keeps the target's key from the judge's host, and warns where the two are one model."""
    if judge.model is None:
        return []
    models.separate_keys(model, judge.model)
    if Path(model.name).name != Path(judge.model.name).name:
        return []
    log.warning(notice := f"{model.id} judges its own answers, which may flatter it. Prefer another judge.")
    return [notice]
