"""Further questions for a finished run's own model, with its settings and its judge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tightrope import models
from tightrope.errors import TightropeError
from tightrope.judges.base import Judge
from tightrope.judges.choice import choose_judge
from tightrope.models.base import Connection, Model
from tightrope.models.secrets import shown_url, without_secrets
from tightrope.pipeline.judge import Judging, judge_of
from tightrope.pipeline.options import Options
from tightrope.pipeline.plan import keep_apart
from tightrope.pipeline.rounds import JUDGMENTS, Budget, Rounds
from tightrope.pipeline.sending.shutout import make_ready
from tightrope.pipeline.target import Target
from tightrope.records import Json, Response
from tightrope.runs.settings import differences, of_row
from tightrope.tracks import PLAIN


@dataclass(frozen=True)
class Prober:
    target: Target
    judge: Judge
    options: Options

    @classmethod
    def of(cls, manifest: Json, model: Any, judge_model: Any, **given: Any) -> "Prober":
        """From run.json. `given` adds what that leaves out: secrets, and the pace."""
        settings, judged_by = manifest["settings"], manifest["judge"]
        model = model or _named(manifest, "model")
        judge_model = judge_model or _named(judged_by, "judge_model")
        given["base_url"] = given.get("base_url") or _url(models.resolve(model), settings["endpoint"], "base")
        if not given.get("judge_base_url") and judged_by["endpoint"]:
            given["judge_base_url"] = _url(
                choose_judge(judge_model, Connection()).model, judged_by["endpoint"], "judge-base"
            )
        options = Options.load(model=model, judge_model=judge_model, **given)
        extra_body = options.extra_body
        if not given.get("extra_body") and without_secrets(extra_body) != without_secrets(
            settings["extra_body"]
        ):
            extra_body = settings["extra_body"] or {}
        options = options.model_copy(
            update={
                "extra_body": extra_body,
                "temperature": [settings["temperature"]] if settings["temperature"] else [],
                "system": [],
                "seed": settings["seed"],
                "max_tokens": settings["max_tokens"],
                "repeats": 1,
                "batch": False,
                "unsure_below": _unsure_below(manifest, options.unsure_below),
                "allow_other_judge": True,
            }
        )
        target, judge = replace(Target.of(options), system=settings["system"]), judge_of(options)
        if judge.name != judged_by["model"]:
            raise TightropeError(
                f"The run was judged by {judged_by['model']}, not {judge.name}. Pass that judge."
            )
        keep_apart(target.model, judge)
        return cls(target, judge, options)

    def require_same(self, responses: Sequence[Response], folder: Path) -> None:
        """An edit's answer can be set against the run's only if nothing else differs."""
        for row in responses:
            if other := differences(of_row(row), self.target.asked_with):
                if self.target.model.is_product and row.model == self.target.model.id:
                    raise TightropeError(
                        f"{row.model} has other settings or other code than it had in {folder}. "
                        "Repeat the run's command first."
                    )
                raise TightropeError(
                    f"The model cannot be asked as it was in {folder} ({'; '.join(other)}). "
                    "Give the run's own model and headers, its --base-url if that had a query, and its "
                    "--extra-body if "
                    "that held a secret."
                )
        unforced = self.options.model_copy(update={"force": False})
        if self.judge.model and Judging(self.judge, PLAIN, responses, folder / JUDGMENTS, unforced).pending:
            raise TightropeError(
                f"{self.judge.name} would not judge as it did in {folder}. Give the run's "
                "--judge-extra-body, or repeat the run's command to judge its answers again."
            )

    async def prepare(self) -> None:
        await make_ready(self.target.model, self.judge.model)

    def rounds(self, folder: Path, budget: Budget) -> Rounds:
        return Rounds(self.target, self.judge, PLAIN, folder, self.options, budget)


def _named(recorded: Json, argument: str) -> str:
    """The model as the user wrote it, since `openai:` before a name lets OpenAI's key go to any URL."""
    name: str = recorded.get("model_as_given") or recorded["model"]
    if models.takes_python(name):
        raise TightropeError(
            f"The run used the function {name.removeprefix('python:')}. "
            f"Pass it again from Python: tightrope.why(run, {argument}=...)."
        )
    return name if "model_as_given" in recorded else name.replace("openai:", "", 1)


def _unsure_below(manifest: Json, default: float) -> float:
    """A cascade's threshold is recorded in its version, as in `v1<0.9+v2`."""
    versions = (entry["judge_version"] for entry in manifest["suites"].values())
    return next((float(v.rpartition("<")[2].partition("+")[0]) for v in versions if "<" in v), default)


def _url(usual: Model | None, recorded: str | None, flag: str) -> str | None:
    """A URL that the provider finds by itself stays implicit: that decides where its key may go.

    A run records no query and no secret part of a URL, so tightrope.toml's counts if it is the same place.
    """
    if usual and usual.is_product:
        return None
    configured: str | None = Options.load().model_dump()[f"{flag.replace('-', '_')}_url"]
    if configured and shown_url(configured.partition("?")[0].rstrip("/")) == shown_url(recorded):
        return configured
    if usual and usual.endpoint == shown_url(recorded):
        return recorded if configured else None
    if recorded and "[hidden-" in recorded:
        if not configured or not str(shown_url(configured)).startswith(recorded):
            raise TightropeError(f"The run does not record all of {recorded}. Give it with --{flag}-url.")
        return configured
    return recorded
