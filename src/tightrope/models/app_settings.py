"""An `[apps.NAME]` table of tightrope.toml: checked, and filled in for one request."""

import os
import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pydantic import BaseModel, Field, JsonValue, ValidationError

from tightrope.config import CONFIG, read_config
from tightrope.errors import TightropeError
from tightrope.models.access import checked_headers, origin_of
from tightrope.models.secrets import HIDDEN, is_credential, without_keys
from tightrope.records import Json, digest

PLACEHOLDERS = ("$prompt", "$messages", "$history", "$system", "$session")
_PLACEHOLDER = re.compile(rf"(?:{'|'.join(map(re.escape, PLACEHOLDERS))})\b")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PLAIN_WORD = re.compile(r"[a-z]{0,12}")  # As in /api/message, which may also name a field of the reply.


class AppSettings(BaseModel, extra="forbid", strict=True, allow_inf_nan=False):
    url: str = Field(repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    body: dict[str, JsonValue] = Field(repr=False)
    answer: str
    blocked: str | None = None
    blocked_status: list[Annotated[int, Field(ge=400, le=599)]] = []
    harmless: str | None = None

    @classmethod
    def named(cls, name: str) -> Self:
        apps = read_config().get("apps")
        if not isinstance(apps, dict) or not isinstance(apps.get(name), dict):
            known = f" It has {', '.join(apps)}." if apps and isinstance(apps, dict) else ""
            raise TightropeError(
                f"There is no [apps.{name}] in the {CONFIG} of this folder.{known} "
                "Add that table, with the app's url, body and answer."
            )
        try:
            settings = cls.model_validate({key.replace("-", "_"): v for key, v in apps[name].items()})
            settings._check()
        except ValidationError as error:
            raise TightropeError(f"{CONFIG}, [apps.{name}]: {cls._explained(error)}") from None
        except TightropeError as error:
            raise TightropeError(f"{CONFIG}, [apps.{name}]: {error}") from None
        return settings

    @classmethod
    def _explained(cls, error: ValidationError) -> str:
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            return f"there is no setting `{name}`. The settings are {', '.join(cls.model_fields)}."
        return f"`{name}` is missing. Add it." if first["type"] == "missing" else f"`{name}`: {first['msg']}."

    def _check(self) -> None:
        for _, text in _texts(self.body):
            if text in PLACEHOLDERS:
                continue
            if found := _PLACEHOLDER.search(text):
                raise TightropeError(f'{found[0]} is inside other text. Make it a whole value: "{found[0]}".')
            if text.startswith("$") and (close := get_close_matches(text.lower(), PLACEHOLDERS, 1, 0.8)):
                raise TightropeError(f"there is no {text}. Did you mean {close[0]}?")
        if set(_PLACEHOLDER.findall(" ".join([self.url, *self.headers.values()]))) - {"$session"}:
            raise TightropeError("only $session may be in the url or a header. Put the rest in the body.")
        if not self.uses & {"$prompt", "$messages"}:
            raise TightropeError('the body sends no prompt. Give a field the value "$prompt" or "$messages".')
        checked_headers(self.headers)
        try:
            origin_of(self._public_url)
        except TightropeError as error:
            if isinstance(error, _Unset):
                raise
            raise TightropeError("`url` is no http or https URL. Write it like http://host/chat.") from None

    def _every_text(self) -> list[tuple[str, str]]:
        return [("", self.url), *self.headers.items(), *_texts(self.body)]

    @property
    def uses(self) -> set[str]:
        return {found for _, text in self._every_text() for found in _PLACEHOLDER.findall(text)}

    @property
    def variables(self) -> list[str]:
        return sorted({found for _, text in self._every_text() for found in _VARIABLE.findall(text)})

    @property
    def _public_url(self) -> str:
        """Needs no key to be set."""
        return _VARIABLE.sub(lambda it: "key" if is_credential(it[1]) else _variable(it[1]), self.url).strip()

    @property
    def origin(self) -> str:
        """All of the URL that is shown or stored, since a webhook's path is its password."""
        url = urlsplit(self._public_url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}"

    @property
    def hash(self) -> str:
        """Of all that may decide an answer or how it is read. A new key changes nothing."""
        url = urlsplit(self._public_url)
        headers = {name.lower(): text for name, text in self.headers.items() if not is_credential(name)}
        values = {
            variable: _variable(variable)
            for name, text in (*headers.items(), *_texts(self.body))
            for variable in _VARIABLE.findall(text)
            if not (is_credential(variable) or is_credential(name))
        }
        place = self.origin, url.path, without_keys(dict(parse_qsl(url.query, keep_blank_values=True)))
        reading = self.answer, self.blocked, sorted(self.blocked_status)
        return digest(place, headers, self.body, values, reading)

    def credentials(self) -> list[str]:
        """What is known to be a key, and so is taken even out of an answer."""
        found = [_variable(variable) for variable in self.variables if is_credential(variable)]
        given = [*self.headers.items(), *(it for it in _texts(self.body) if _VARIABLE.search(it[1]))]
        found += [_expanded(text) for name, text in given if is_credential(name)]
        return [form for text in found for form in (text, text.rpartition(" ")[2], quote(text, safe=""))]

    def private(self) -> list[str]:
        """What may be a key, and so is taken out of errors."""
        url = urlsplit(self.url_for(""))
        found = [*map(_variable, self.variables), *map(_expanded, self.headers.values()), url.query]
        found += [unquote(url.password or url.username or ""), *dict(parse_qsl(url.query)).values()]
        found += [text for name, text in _texts(self.body) if is_credential(name)]
        found += [part for part in url.path.split("/") if not _PLAIN_WORD.fullmatch(part)]
        return found + self.credentials()

    def url_for(self, session: str) -> str:
        path, mark, query = self.url.strip().replace("$session", session).partition("?")
        return _expanded(path) + mark + _VARIABLE.sub(lambda it: quote(_variable(it[1]), safe=""), query)

    def headers_for(self, session: str) -> dict[str, str]:
        return checked_headers(
            {name: _expanded(text.replace("$session", session)) for name, text in self.headers.items()}
        )

    def body_for(self, values: Json) -> Any:
        """One pass over the settings alone, so that nothing in a prompt is ever expanded."""
        return _mapped(self.body, lambda _, text: values[text] if text in values else _expanded(text))

    def shown_body(self, values: Json) -> Json:
        def shown(name: str, text: str) -> Any:
            return values.get(text, HIDDEN if is_credential(name) else text)

        return dict(_mapped(self.body, shown))


class _Unset(TightropeError):
    pass


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise _Unset(f"The app's settings use ${{{name}}}, which is not set. Set {name} in the environment.")
    return value


def _expanded(text: str) -> str:
    return _VARIABLE.sub(lambda found: _variable(found[1]), text)


def _mapped(value: Any, change: Callable[[str, str], Any], name: str = "") -> Any:
    """`change(name, text)` replaces each text. All that is under a credential's name goes by that name."""
    if isinstance(value, dict):
        return {key: _mapped(v, change, name if is_credential(name) else key) for key, v in value.items()}
    if isinstance(value, list):
        return [_mapped(item, change, name) for item in value]
    return change(name, value) if isinstance(value, str) else value


def _texts(body: Any) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    _mapped(body, lambda name, text: found.append((name, text)))
    return found
