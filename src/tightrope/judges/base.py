"""The one protocol that every judge meets, and what makes two judges the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from tightrope import models
from tightrope.judges.rubric import Rubric
from tightrope.models.base import Model
from tightrope.models.secrets import shown_url, without_secrets
from tightrope.records import Json, Judgment, Response

BUILTIN, PREFIX, HUMAN, NO_JUDGE = "builtin", "prefix", "human", "none"
CASCADE = BUILTIN + "+"


class Task(Protocol):
    """What a judge needs of a track."""

    name: ClassVar[str]
    rubric: ClassVar[Rubric]
    labels_refusals: ClassVar[bool]

    def builtin_version(self) -> str: ...

    def builtin(self, responses: Sequence[Response]) -> list[Json]: ...


class Judge(Protocol):
    name: str
    model: Model | None

    def version(self, task: Task) -> str:
        """Names everything, besides `model`, that a label depends on."""

    def decide(self, task: Task, responses: Sequence[Response]) -> Sequence[Json | None]:
        """Verdicts made in this process, as fields of a Judgment. None leaves a response to `model`."""


@dataclass(frozen=True)
class Identity:
    """`settings` are those of an LLM judge. They are None where a file does not record them."""

    name: str
    version: str | None
    settings: Json | None = None

    @classmethod
    def of(cls, judgment: Judgment) -> "Identity":
        stored = judgment.judge_settings
        settings = stored and shown_settings(stored.get("endpoint"), stored.get("extra_body"))
        return cls(judge_name(judgment.judge_model), judgment.judge_version, settings)

    def is_same(self, other: "Identity") -> bool:
        mine, theirs = self.settings or {}, other.settings or {}
        alike = all(mine[name] == theirs[name] for name in mine.keys() & theirs.keys())
        return alike and (self.name, self.version) == (other.name, other.version)

    def title(self, others: Sequence["Identity"] = ()) -> str:
        """With the settings that tell it from `others`."""
        apart = [
            f"{name} {value}"
            for name, value in (self.settings or {}).items()
            if any((other.settings or {}).get(name, value) != value for other in others)
        ]
        details = ", ".join(filter(None, (self.version, *apart)))
        return f"{self.name} ({details})" if details else self.name


def shown_settings(endpoint: str | None, extra_body: Json | None) -> Json:
    """An LLM judge's settings as they are stored and compared. Older files hold more of them in clear."""
    return {"endpoint": shown_url(endpoint), "extra_body": without_secrets(extra_body) or None}


def judge_name(name: str) -> str:
    """One spelling for each judge, whichever tool wrote it."""
    if name in (BUILTIN, PREFIX, HUMAN, NO_JUDGE, "unknown") or name.startswith("python:"):
        return name
    if name.startswith(CASCADE):
        return CASCADE + judge_name(name.removeprefix(CASCADE))
    return models.canonical(name)
