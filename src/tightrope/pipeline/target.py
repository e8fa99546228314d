"""The model under test together with the settings that it is asked with."""

import logging
import os
import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from importlib.resources import files
from itertools import dropwhile
from pathlib import Path

from tightrope import models
from tightrope.errors import TightropeError
from tightrope.models.base import DEFAULT_TEMPERATURE, Connection, Model, Request
from tightrope.pipeline.options import Options
from tightrope.records import Json, Message, digest
from tightrope.runs.settings import of

SYSTEM_PROMPTS = ("none", "balanced", "strict")
_PATH = re.compile(
    r"(\S+|\S*[/\\][^\n,]*)\.(txt|md|j2|jinja2?|prompt|tmpl|tpl|ya?ml|json|xml|rst)|[\w.~:-]*[/\\][\w./\\-]+",
    re.IGNORECASE | re.ASCII,
)
log = logging.getLogger("tightrope")


@dataclass(frozen=True)
class Target:
    model: Model
    temperature: float | None = None
    system: str | None = None
    seed: int | None = None
    max_tokens: int | None = None
    extra_body: Json | None = None

    @classmethod
    def of(cls, options: Options) -> "Target":
        if max(map(len, (options.model, options.system, options.temperature))) > 1:
            raise TightropeError(
                "Only `run` takes several models, system prompts or temperatures. Give one of each."
            )
        connection = Connection(options.base_url, options.timeout, options.headers, options.extra_body)
        model = models.resolve(options.model[0] if options.model else models.DEFAULT_MODEL, connection)
        temperature = options.temperature[0] if options.temperature else None
        if options.repeats > 1 and not temperature and not model.is_product:
            log.warning(
                "Repeats at temperature 0 mostly give the same answer again. Set --temperature above 0."
            )
        system = system_prompt(options.system[0]) if options.system else None
        max_tokens = options.max_tokens or model.default_max_tokens
        return cls(model, temperature, system, options.seed, max_tokens, options.extra_body or None)

    @cached_property
    def settings(self) -> Json:
        """What each row records, and what must match to add to an output. Free text goes in as a hash."""
        settings = {
            "endpoint": self.model.endpoint,
            "query": self.model.query and digest(self.model.query),
            "temperature": float(self.temperature or DEFAULT_TEMPERATURE),
            "seed": self.seed,
            "max_tokens": self.max_tokens,
            "system": self.system and digest(self.system),
            "extra_body": self.extra_body and digest(self.extra_body),
        }
        return {name: value for name, value in settings.items() if value is not None}

    @cached_property
    def _hash(self) -> str:
        return digest(
            self.model.id, self.settings | ({"endpoint": self.model.address} if self.model.address else {})
        )

    def fingerprint(self, messages: list[Message], repeat: int) -> str:
        if self.system and messages[0]["role"] == "system":  # Answers to both prompts together do not stand.
            messages = self.request(messages, repeat).messages
        return digest(self._hash, messages, repeat)

    def request(self, messages: list[Message], repeat: int) -> Request:
        if self.system:
            turns = dropwhile(lambda turn: turn["role"] == "system", messages)
            messages = [{"role": "system", "content": self.system}, *turns]
        seed = None if self.seed is None else self.seed + repeat
        return Request(messages, self.temperature, seed, self.max_tokens)

    @cached_property
    def asked_with(self) -> Json:
        return of(self.model.id, self.settings, self.model.setup)

    @property
    def is_plain(self) -> bool:
        """Whether it asks with no settings of the user's."""
        return self.settings == Target(self.model, max_tokens=self.model.default_max_tokens).settings


def system_prompt(value: str | Path) -> str | None:
    """A bundled prompt's name, a file, or the text itself."""
    if value == "none":
        return None
    if value in SYSTEM_PROMPTS:
        return (files("tightrope.pipeline") / "data" / "system" / f"{value}.txt").read_text("utf-8").strip()
    if is_file(value):
        try:
            return Path(value).read_text(encoding="utf-8-sig").strip() or None
        except (OSError, UnicodeDecodeError) as error:
            raise TightropeError(
                f"Could not read the system prompt {value} ({error}). Give a UTF-8 file, or the text."
            ) from None
    if str(value).isalpha() and (close := get_close_matches(str(value).lower(), SYSTEM_PROMPTS, 1, 0.75)):
        raise TightropeError(f"There is no system prompt named {value!r}. Did you mean {close[0]}?")
    return str(value) or None


def is_file(value: str | Path) -> bool:
    """A mistyped file name must fail, not become the system prompt."""
    exists = os.path.isfile(value)  # noqa: PTH113 (Path.is_file raises on a text too long to be a name)
    return exists or isinstance(value, Path) or bool(len(value) < 256 and _PATH.fullmatch(value))
