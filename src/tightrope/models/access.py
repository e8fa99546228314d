"""Where a model's requests go, and which credentials may go with them.

If model and judge share a provider but not an origin, the provider's key goes to its own host, else to the
URL in its variable, else to the model's --base-url.
"""

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from tightrope.errors import TightropeError
from tightrope.models.base import Connection
from tightrope.models.secrets import SHORTEST_SECRET, hidden_in, hide, is_credential, secret_segments

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_API_PATH = re.compile(r"/(chat/completions|responses|messages)$")
_INCIDENTAL = ("openai-organization", "openai-project", "traceparent", "x-request-id", "user-agent")
_known_domains: set[str] = set()


@dataclass(frozen=True)
class Service:
    """A provider's usual variables and addresses. `path` completes a URL that is only a host."""

    key_variables: tuple[str, ...]
    url_variables: tuple[str, ...]
    url: str | None = None
    domains: tuple[str, ...] = ()
    path: str = ""
    header_variables: dict[str, str] = field(default_factory=dict)
    header_list_variable: str = ""

    def __post_init__(self) -> None:
        _known_domains.update(self.domains)

    def url_from_environment(self) -> str | None:
        variable = _first_set(*self.url_variables)
        return os.environ[variable] if variable else None

    def headers_from_environment(self) -> dict[str, str]:
        lines = (line.partition(":") for line in os.environ.get(self.header_list_variable, "").splitlines())
        named = {name: os.environ[v] for name, v in self.header_variables.items() if _first_set(v)}
        return named | {name.strip(): value for name, colon, value in lines if colon}


class Access:
    def __init__(self, service: Service, connection: Connection) -> None:
        self.service, self._connection = service, connection
        given = connection.base_url or service.url_from_environment() or service.url
        self._url = url = _parse(given) if given else urlsplit("")
        self.origin = given and origin_of(given)
        path = _API_PATH.sub("", url.path.rstrip("/")) or service.path
        self.endpoint = f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}{path}" if given else None
        self.query = dict(parse_qsl(url.query))
        host = "." + (url.hostname or "").rstrip(".")
        self.at_home = any(host.endswith(f".{domain}") for domain in service.domains)
        elsewhere = any(host.endswith(f".{domain}") for domain in _known_domains)
        unasked = bool(connection.base_url) and not connection.names_provider
        self.withheld = not self.at_home and (elsewhere or unasked)
        self._extra_headers = checked_headers(connection.headers)

    @property
    def claim(self) -> tuple[bool, bool]:
        """Orders two URLs by their right to the provider's key."""
        return self.at_home, not self._connection.base_url

    @property
    def key_variable(self) -> str | None:
        """The variable whose key is sent, if any."""
        return _first_set(
            self._connection.key_variable, *(() if self.withheld else self.service.key_variables)
        )

    @property
    def key(self) -> str | None:
        return os.environ[self.key_variable].strip() if self.key_variable else None

    @property
    def key_advice(self) -> str:
        own, usual = self._connection.key_variable, self.service.key_variables[0]
        if self.key_variable:
            return f"Check the key in {self.key_variable}."
        if self.withheld:
            naming = (
                ""
                if self._connection.names_provider
                else f" To send {usual}, write openai: before the model."
            )
            return f"{usual} is not sent to this URL: put the key for it in {own}.{naming}"
        return f"No key was sent: set {usual} or {own}."

    def check(self, model_id: str) -> None:
        if not self.endpoint:
            raise TightropeError(
                f"{model_id} needs a URL. Set {self.service.url_variables[0]} or --base-url."
            )
        if self.key and not _HEADER_VALUE.fullmatch(self.key):
            raise TightropeError(f"{self.key_variable} holds characters that no key has. Copy the key again.")
        signed = self.headers().keys() & {"authorization", "api-key", "x-api-key"}
        if self.at_home and not (self.key or signed or self._connection.base_url):
            raise TightropeError(f"{model_id} needs a key. Set {self.service.key_variables[0]}.")

    def headers(self) -> dict[str, str]:
        """All but the key. Those from the provider's variables go only where its key may go."""
        headers = {} if self.withheld else checked_headers(self.service.headers_from_environment())
        if self._url.username or self._url.password:
            pair = unquote(f"{self._url.username}:{self._url.password or ''}")
            headers["authorization"] = "Basic " + base64.b64encode(pair.encode()).decode()
        return headers | self._extra_headers

    def deciding_headers(self) -> dict[str, str]:
        """Those that may choose a model or a policy."""
        return {
            n: value for n, value in self.headers().items() if not is_credential(n) and n not in _INCIDENTAL
        }

    def scrub(self, text: str) -> str:
        """Servers quote the credentials that they reject, and error texts are stored."""
        values = [self.key or "", unquote(self._url.password or self._url.username or ""), self._url.query]
        values += [value for name, value in self.query.items() if name != "api-version"]
        values += [*secret_segments(self.endpoint or ""), *hidden_in(self._connection.extra_body)]
        for value in self.headers().values():
            values += [value, value.rpartition(" ")[2]]
        return hide(text, values, SHORTEST_SECRET)


def origin_of(text: str) -> tuple[str, str | None, int]:
    url = _parse(text)
    return url.scheme, url.hostname, url.port or (443 if url.scheme == "https" else 80)


def _first_set(*variables: str) -> str | None:
    return next((name for name in variables if os.environ.get(name, "").strip()), None)


def _parse(text: str) -> SplitResult:
    """The message leaves the URL out, since it may hold a password."""
    try:
        url = urlsplit(text.strip())
        host = (url.hostname or "").encode("idna")
        plain = text.strip().isprintable() and " " not in url.netloc + url.path
        if url.scheme in ("http", "https") and host and url.port != 0 and plain:
            return url
    except ValueError:
        pass
    raise TightropeError("The base URL is not an http or https URL. Write it like http://localhost:8000/v1.")


def checked_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name.strip()):
            raise TightropeError("A header has no valid name. Write each header as 'Name: value'.")
        if not (isinstance(value, str) and _HEADER_VALUE.fullmatch(value.strip())):
            raise TightropeError(f"The header {name} cannot be sent. Make its value one line of ASCII text.")
    return {name.strip().lower(): value.strip() for name, value in headers.items()}
