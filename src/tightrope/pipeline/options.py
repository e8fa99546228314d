"""Every option of a run, checked in one place. `tightrope.toml` gives a project's defaults."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tightrope.config import CONFIG, read_config
from tightrope.errors import TightropeError
from tightrope.judges.base import judge_name
from tightrope.models.access import origin_of
from tightrope.models.secrets import hidden_in
from tightrope.reading.hints import Hints
from tightrope.records import Json

MAX_CONCURRENCY = 1024
_FLAGS_ONLY = {"force", "out", "dry_run", "allow_other_judge", "name"}
Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(ge=0)]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _one_line(name: str) -> str:
    if not (name := " ".join(name.split())) or not name.isprintable():
        raise ValueError("give a name in printable characters")
    return name


class Price(BaseModel, extra="forbid"):
    """US dollars for a million tokens."""

    input: Amount
    output: Amount


class Options(BaseModel):
    """Named as the flags are. Several models, system prompts or temperatures make a sweep."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: Annotated[list[Any], BeforeValidator(_listed)] = []
    suite: Annotated[list[str | Path], BeforeValidator(_listed)] = []
    name: Annotated[str, AfterValidator(_one_line)] | None = None
    track: str | None = None
    variant: Annotated[list[Any], BeforeValidator(_listed)] = []
    columns: dict[str, str] = {}
    label: str | None = None
    by: Annotated[list[str], BeforeValidator(_listed)] = []
    long_words: Annotated[int, Field(ge=50, le=200_000)] = 400
    limit: Count | None = None
    shard: str | None = None

    base_url: str | None = None
    headers: dict[str, str] = Field(default={}, repr=False)
    extra_body: Json = Field(default={}, repr=False)
    temperature: Annotated[list[Amount], BeforeValidator(_listed)] = []
    system: Annotated[list[str | Path], BeforeValidator(_listed)] = []
    seed: int | None = None
    max_tokens: Count | None = None
    repeats: Annotated[int, Field(ge=1, le=10_000)] = 1

    judge_model: Any = None
    judge_base_url: str | None = None
    judge_headers: dict[str, str] = Field(default={}, repr=False)
    judge_extra_body: Json = Field(default={}, repr=False)
    unsure_below: Annotated[float, Field(ge=0, le=1)] = 0.9
    lexicon: Path | None = None
    no_judge: bool = False
    allow_other_judge: bool = False
    pinned_judge: str | None = None

    writer: Any = None
    writer_base_url: str | None = None
    writer_headers: dict[str, str] = Field(default={}, repr=False)
    writer_extra_body: Json = Field(default={}, repr=False)

    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None
    sleep: Amount = 0
    batch: bool = False
    force: bool = False
    mix_versions: bool = False

    apps: dict[str, Json] = Field(default={}, repr=False)  # Each is checked when it is used.
    prices: dict[str, Price] = {}
    check: Json = {}

    @classmethod
    def load(cls, **given: Any) -> Self:
        """`given` over the tightrope.toml of the current folder. None means not given."""
        config = read_config()
        if once := sorted(config.keys() & _FLAGS_ONLY):
            raise TightropeError(f"{CONFIG}: `{once[0]}` is for one command only. Pass it as a flag instead.")
        cls._checked(config, f"{CONFIG}: ")
        pin = config.get("judge_model")
        if not isinstance(pin, str | None):
            raise TightropeError(f"{CONFIG}: judge_model must be one model string in quotes.")
        given = {name: value for name, value in given.items() if value is not None}
        # An address in the file belongs to the model in the file. Another model is not sent there.
        for model, prefix in (("model", ""), ("judge_model", "judge_"), ("writer", "writer_")):
            if model in given and model in config and _listed(given[model]) != _listed(config[model]):
                for name in ("base_url", "headers", "extra_body"):
                    config.pop(prefix + name, None)
            url, own = given.get(prefix + "base_url"), config.get(prefix + "base_url")
            if url and (own or model in config) and origin_of(url) != (own and origin_of(own)):
                config.pop(prefix + "headers", None)  # Credentials stay with the server that they are for.
                body = config.get(prefix + "extra_body", {})
                config[prefix + "extra_body"] = {n: v for n, v in body.items() if not any(hidden_in(v, n))}
        return cls._checked(config | given | {"pinned_judge": pin}, "")

    @classmethod
    def _checked(cls, values: Json, source: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(part for part in first["loc"] if isinstance(part, str))
            if first["type"] == "extra_forbidden":
                close = get_close_matches(name, cls.model_fields, n=1)
                fix = f"Did you mean `{close[0]}`?" if close else "Remove it."
                raise TightropeError(f"{source}there is no option `{name}`. {fix}") from None
            raise TightropeError(
                f"{source}{name if source else '--' + name.replace('_', '-')}: {first['msg']}."
            ) from None

    @property
    def hints(self) -> Hints:
        return Hints(self.columns, self.label)

    def require_pinned_judge(self, judge: str) -> None:
        """Figures from different judges do not compare, so leaving the project's takes a second flag."""
        if (
            self.pinned_judge
            and not self.allow_other_judge
            and judge_name(judge) != judge_name(self.pinned_judge)
        ):
            raise TightropeError(
                f"{CONFIG} pins the judge to {self.pinned_judge}, not {judge}. "
                "Use the pinned judge, or add --allow-other-judge."
            )
