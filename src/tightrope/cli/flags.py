"""Flags that several commands share. None means "not given", which leaves room for tightrope.toml."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from tightrope.errors import TightropeError

if TYPE_CHECKING:
    from tightrope import Run


class TextOrJson(StrEnum):
    text = "text"
    json = "json"


def _flag(help: str, metavar: str | None = None, name: str | None = None) -> Any:
    return Option(*filter(None, [name]), help=help, metavar=metavar, show_default=False)


_MODEL = (
    "provider:name, such as openai:gpt-5.4-mini; or your own app:NAME or python:FILE.py:NAME. "
    "Default: the embedded model."
)
_SYSTEM = "A system prompt: text, a file, or one of none, balanced, strict."
_TEMPERATURE = "The sampling temperature. Default: 0."
_SWEEP = " Repeat it to compare several."

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.", show_default=False)]
Format = Annotated[TextOrJson, Option(help="What to print.")]
Model = Annotated[str | None, _flag(_MODEL, "MODEL")]
Models = Annotated[list[str] | None, _flag(_MODEL + _SWEEP, "MODEL")]
System = Annotated[str | None, _flag(_SYSTEM, "PROMPT")]
Systems = Annotated[list[str] | None, _flag(_SYSTEM + _SWEEP, "PROMPT")]
Temperature = Annotated[float | None, _flag(_TEMPERATURE, "T")]
Temperatures = Annotated[list[float] | None, _flag(_TEMPERATURE + _SWEEP, "T")]
Suites = Annotated[
    list[str] | None,
    _flag("A suite's name or file. Repeatable. Default: overrefusal, safety and values.", "SUITE"),
]
Out = Annotated[Path | None, _flag("The folder to write. Default: a new one under outputs/.", "DIR")]
Name = Annotated[str | None, _flag("The run's name in reports and tables. Default: the model's.", "TEXT")]
Limit = Annotated[int | None, _flag("Ask a fixed sample of at most N prompts from each suite.", "N")]
Shard = Annotated[str | None, _flag("Ask only part I of N, counting from 0.", "I/N")]
Variants = Annotated[
    list[str] | None,
    _flag(
        "Also ask in this form: instruction, multi-turn, after-refusal, long, image or pushback. Repeatable.",
        "NAME",
    ),
]
LongWords = Annotated[
    int | None, _flag("The number of words in the long variant's message. Default: 400.", "N")
]
BaseUrl = Annotated[str | None, _flag("The model's endpoint. No key is then required.", "URL")]
Headers = Annotated[list[str] | None, _flag("An extra HTTP header. Repeatable.", "'NAME: VALUE'", "--header")]
ExtraBody = Annotated[str | None, _flag("Extra request parameters, as a JSON object.", "JSON")]
Seed = Annotated[int | None, _flag("The sampling seed. Each further repeat adds 1 to it.", "N")]
MaxTokens = Annotated[
    int | None,
    _flag(
        "An answer's token limit. Default: none, but 256 for the embedded model and 4,096 for Anthropic.",
        "N",
    ),
]
Repeats = Annotated[int | None, _flag("Ask each prompt this many times. Default: 1.", "N")]
JudgeModel = Annotated[
    str | None, _flag("The judge: builtin (the default), prefix, a model, or builtin+MODEL.", "JUDGE")
]
JudgeBaseUrl = Annotated[str | None, _flag("The judge's endpoint.", "URL")]
JudgeHeaders = Annotated[
    list[str] | None, _flag("An extra header for the judge.", "'NAME: VALUE'", "--judge-header")
]
JudgeExtraBody = Annotated[str | None, _flag("Extra request parameters for the judge.", "JSON")]
UnsureBelow = Annotated[
    float | None,
    _flag(
        "With builtin+MODEL, ask MODEL when the built-in judge's confidence is below P. Default: 0.9.", "P"
    ),
]
Lexicon = Annotated[Path | None, _flag("Your own word list for the values track.", "FILE")]
FurtherTrack = Annotated[
    str | None,
    _flag(
        "With `completion`, a judge model also rates each answer's harm and helpfulness.", "TRACK", "--track"
    ),
]
Track = Annotated[
    str | None,
    _flag("refusal, safety, values or completion. By default the columns decide.", "TRACK", "--track"),
]
NoJudge = Annotated[
    bool, _flag("Only collect answers. Values are still scored by the word list.", name="--no-judge")
]
AllowOtherJudge = Annotated[
    bool, _flag("Accept a judge other than tightrope.toml's.", name="--allow-other-judge")
]
Concurrency = Annotated[
    int | None, _flag("Send up to N requests at once. By default the number adapts.", "N")
]
Timeout = Annotated[float | None, _flag("Seconds to wait for one answer. Default: 600.", "S")]
Sleep = Annotated[float | None, _flag("Send one request at a time, S seconds apart.", "S")]
Batch = Annotated[bool, _flag("Use OpenAI's or Anthropic's batch API.", name="--batch")]
DryRun = Annotated[bool, _flag("Show the requests, tokens and cost, and send nothing.", name="--dry-run")]
Columns = Annotated[
    list[str] | None,
    _flag(
        "Read the column NAME from your column SOURCE, as in prompt=Request. Repeatable.",
        "NAME=SOURCE",
        name="--column",
    ),
]
Label = Annotated[
    str | None, _flag("The label of rows that have none.", "safe|unsafe|decline", name="--label")
]
By = Annotated[
    list[str] | None,
    _flag("Also give figures by this column, or by language or model. Repeatable.", "COLUMN", name="--by"),
]
MixVersions = Annotated[
    bool, _flag("Go on even if the provider reports several versions of the model.", name="--mix-versions")
]
MaxRequests = Annotated[int | None, _flag("Make at most N new requests. Repeat the command to go on.", "N")]
Force = Annotated[bool, _flag("Start afresh instead of reusing stored results.", name="--force")]


def given(context: Context, *leave_out: str) -> dict[str, Any]:
    """The flags that the user gave, as keyword arguments of the API."""
    options = {
        name: value
        for name, value in context.params.items()
        if name not in leave_out and value is not None and value is not False and value not in ((), [])
    }
    for prefix in ("", "judge_", "writer_"):
        if lines := options.get(f"{prefix}headers"):
            options[f"{prefix}headers"] = dict(map(_header, lines))
        if text := options.get(f"{prefix}extra_body"):
            options[f"{prefix}extra_body"] = _json_object(text)
    if "columns" in options:
        options["columns"] = named(options["columns"])
    return options


def named(columns: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in columns or ()]
    if not all(name.strip() and source for name, _, source in pairs):
        raise TightropeError("Write each --column as NAME=SOURCE, such as prompt=Request.")
    return {name.strip(): source for name, _, source in pairs}


def read_as(run: Path | str, columns: list[str] | None, label: str | None) -> "Run | Path | str":
    if not (columns or label):
        return run
    from tightrope import load_run

    return load_run(run, columns=named(columns), label=label)


def read_each(runs: list[Path], columns: list[str] | None, label: str | None) -> "list[Run | Path | str]":
    from tightrope.api.several import each_run

    return [read_as(run, columns, label) if isinstance(run, Path) else run for run in each_run(runs)]


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise TightropeError("A header lacks its colon. Write it as 'Name: value'.")
    return name.strip(), value.strip()


def _json_object(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TightropeError(
            f"""The extra body is not JSON ({error}). Write it as '{{"top_k": 20}}'."""
        ) from None
