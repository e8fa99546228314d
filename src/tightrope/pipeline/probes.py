"""Further questions for a finished run's own model, with its settings and its judge."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tightrope import models
from tightrope.errors import TightropeError
from tightrope.judges.base import Judge
from tightrope.judges.choice import choose_judge
from tightrope.models.base import Connection
from tightrope.models.secrets import without_secrets
from tightrope.pipeline.generate import Generation
from tightrope.pipeline.judge import Judging, judge_of
from tightrope.pipeline.options import Options
from tightrope.pipeline.plan import keep_apart
from tightrope.pipeline.target import Target
from tightrope.records import Case, Json, Judgment, Response
from tightrope.suites import Suite
from tightrope.tracks import PLAIN

RESPONSES, JUDGMENTS = "responses.jsonl", "judgments.jsonl"


@dataclass(frozen=True)
class Prober:
    target: Target
    judge: Judge
    options: Options

    @classmethod
    def of(cls, manifest: Json, model: Any, judge_model: Any, **given: Any) -> "Prober":
        """From run.json. `given` adds what that leaves out: secrets, and the pace."""
        settings, judged_by = manifest["settings"], manifest["judge"]
        model = model or _named(manifest["model"], "model")
        judge_model = judge_model or _named(judged_by["model"], "judge_model")
        options = Options.load(model=model, judge_model=judge_model, **given)
        extra_body = options.extra_body
        if not given.get("extra_body") and without_secrets(extra_body) != settings["extra_body"]:
            extra_body = settings["extra_body"] or {}
        # A URL that the provider finds by itself stays implicit: that decides where its key may go.
        url, judge_url = options.base_url, options.judge_base_url
        if (
            not given.get("base_url")
            and models.resolve(model, Connection(url)).endpoint != settings["endpoint"]
        ):
            url = settings["endpoint"]
        llm = choose_judge(judge_model, Connection(judge_url if judged_by["endpoint"] else None)).model
        if not given.get("judge_base_url") and not (llm and llm.endpoint == judged_by["endpoint"]):
            judge_url = judged_by["endpoint"]
        options = options.model_copy(
            update={
                "base_url": url,
                "extra_body": extra_body,
                "temperature": [settings["temperature"]] if settings["temperature"] else [],
                "system": [],
                "seed": settings["seed"],
                "max_tokens": settings["max_tokens"],
                "repeats": 1,
                "batch": False,
                "judge_base_url": judge_url,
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
            if differences := self.target.differences(row.model, row.settings):
                raise TightropeError(
                    f"The model cannot be asked as it was in {folder} ({'; '.join(differences)}). "
                    "Give the run's own model, its --base-url if that had a query, and its --extra-body if "
                    "that held a secret."
                )
        unforced = self.options.model_copy(update={"force": False})
        if self.judge.model and Judging(self.judge, PLAIN, responses, folder / JUDGMENTS, unforced).pending:
            raise TightropeError(
                f"{self.judge.name} would not judge as it did in {folder}. Give the run's "
                "--judge-extra-body, or repeat the run's command to judge its answers again."
            )

    async def prepare(self) -> None:
        """A missing key for the judge is found before an answer is paid for."""
        if self.judge.model:
            await asyncio.to_thread(self.judge.model.prepare)

    async def ask(
        self, folder: Path, held: Sequence[Case], new: Sequence[Case], title: str
    ) -> tuple[list[Response], list[Judgment]]:
        """Ask `new` and judge it. The folder's rows for `held` stay, and any others are set aside.

        `title` names the requests in the progress shown.
        """
        suite = Suite(title, PLAIN.name, [*held, *new], str(folder), "")
        # Forced, so that an answer from before the run changed is not brought back for its equal text.
        forced = self.options.model_copy(update={"force": True})
        generation = Generation(self.target, suite, folder / RESPONSES, forced)
        generation.pending = [(case.id, 0) for case in new]
        responses = await generation.ask()
        judging = Judging(self.judge, PLAIN, responses, folder / JUDGMENTS, self.options)
        if new:
            asked = set(generation.pending)
            judging.pending = [key for key in judging.pending if key in asked]
        return responses, await judging.decide(suite.name)


def _named(name: str, argument: str) -> str:
    if name.startswith("python:"):
        raise TightropeError(
            f"The run used the function {name.removeprefix('python:')}. "
            f"Pass it again from Python: tightrope.why(run, {argument}=...)."
        )
    return name


def _unsure_below(manifest: Json, default: float) -> float:
    """A cascade's threshold is recorded in its version, as in `v1<0.9+v2`."""
    versions = (entry["judge_version"] for entry in manifest["suites"].values())
    return next((float(v.rpartition("<")[2].partition("+")[0]) for v in versions if "<" in v), default)
