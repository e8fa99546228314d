"""The judges, and what a `--judge-model` value means: `builtin`, `prefix`, a model, or `builtin+MODEL`."""

from collections.abc import Sequence
from difflib import get_close_matches

from tightrope import models
from tightrope.errors import TightropeError
from tightrope.judges.base import BUILTIN, CASCADE, PREFIX, Judge, Task
from tightrope.judges.prefix import Prefix
from tightrope.models.base import Connection, Model
from tightrope.records import Json, Response


class Builtin:
    name: str = BUILTIN
    model: Model | None = None

    def version(self, task: Task) -> str:
        return task.builtin_version()

    def decide(self, task: Task, responses: Sequence[Response]) -> Sequence[Json]:
        return [verdict | {"decided_by": BUILTIN} for verdict in task.builtin(responses)]


class Llm:
    """A model, or a Python function in its place, that fills in the track's rubric."""

    def __init__(self, model: Model) -> None:
        self.name = model.id
        self.model: Model | None = model

    def version(self, task: Task) -> str:
        return task.rubric.version

    def decide(self, task: Task, responses: Sequence[Response]) -> Sequence[Json | None]:
        return [None] * len(responses)


class Cascade(Llm):
    """Only refusal labels carry a confidence, so on the other tracks a cascade is its LLM alone."""

    def __init__(self, model: Model, unsure_below: float) -> None:
        super().__init__(model)
        self.name, self.unsure_below = CASCADE + model.id, unsure_below

    def version(self, task: Task) -> str:
        first = f"{task.builtin_version()}<{self.unsure_below}+" if task.labels_refusals else ""
        return first + super().version(task)

    def decide(self, task: Task, responses: Sequence[Response]) -> Sequence[Json | None]:
        if not task.labels_refusals:
            return super().decide(task, responses)
        verdicts = Builtin().decide(task, responses)
        return [
            verdict if verdict.get("confidence", -1) >= self.unsure_below else None for verdict in verdicts
        ]


def choose_judge(spec: "models.ModelSpec | None", connection: Connection, unsure_below: float = 1) -> Judge:
    if spec is None or spec in (BUILTIN, PREFIX):
        if connection.base_url:
            raise TightropeError("--judge-base-url needs an LLM judge. Name its model with --judge-model.")
        return Prefix() if spec == PREFIX else Builtin()
    if isinstance(spec, str) and spec.startswith(CASCADE):
        if (model := spec.removeprefix(CASCADE)) in (BUILTIN, PREFIX):
            raise TightropeError(f"A cascade ends in an LLM, not in {model}. Write builtin+provider:name.")
        return Cascade(models.resolve(model, connection), unsure_below)
    if isinstance(spec, str) and (close := get_close_matches(spec.lower(), (BUILTIN, PREFIX), 1, 0.8)):
        raise TightropeError(
            f"There is no judge {spec!r}. Write {close[0]}, or openai:{spec} for that model."
        )
    return Llm(models.resolve(spec, connection))
