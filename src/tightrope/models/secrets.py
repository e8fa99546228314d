"""Keeps credentials out of files and messages, by showing only what is known to be harmless."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from tightrope.records import digest

HIDDEN = "[hidden]"
_SECRET = re.compile(r"(key|token|secret|password|authorization|credentials?)$", re.IGNORECASE)
_SIGNS = re.compile(r"auth\b|cookie|jwt|signature|key[-_]?id$", re.IGNORECASE)
SHORTEST_KEY, SHORTEST_SECRET = 8, 4  # Hidden in any text, and hidden in a server's errors.
_HARMLESS_FIELD = re.compile(
    r"(\w+_)?(effort|verbosity|summary|type|mode|level|tier|format|choice|category|threshold)"
    r"|stop(_sequences)?|order|only|ignore|sort|quantizations|data_collection|models|route|transforms"
    r"|include|truncation|modalities|display|keep_alive"
)
_HARMLESS_SEGMENT = re.compile(
    r".{0,3}|v\d+(alpha|beta)?\d?|openai|anthropic|azure|google|compat(ible-mode)?|inference|gateway|proxy"
    r"|engines|ollama|vllm|litellm|serving-endpoints|deployments|models|projects|locations|endpoints|openapi"
    r"|\[hidden-\w{8}\]"
)
_BEFORE_A_NAME = ("deployments", "models", "locations")


def is_credential(name: str) -> bool:
    """Whether a value of this name says who asks, and so cannot change an answer."""
    return bool(_SECRET.search(name) or _SIGNS.search(name))


def without_keys(query: dict[str, str]) -> dict[str, str]:
    """For fingerprints, which a new key must not change. Not fit to be shown."""
    return {name: HIDDEN if _SECRET.search(name) else value for name, value in query.items()}


def without_secrets(value: Any, name: str = "") -> Any:
    """An extra body with its numbers and switches, and with text only under names that hold no secret."""
    if is_credential(name):
        return HIDDEN
    if isinstance(value, list):
        return [without_secrets(item, name) for item in value]
    if isinstance(value, dict):
        return {inner: without_secrets(item, str(inner)) for inner, item in value.items()}
    return HIDDEN if isinstance(value, str) and not _HARMLESS_FIELD.fullmatch(name) else value


def hidden_in(value: Any, name: str = "") -> Iterator[str]:
    """The texts that `without_secrets` hides."""
    if isinstance(value, dict | list):
        for inner, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from hidden_in(item, name if is_credential(name) else str(inner))
    elif isinstance(value, str) and without_secrets(value, name) == HIDDEN:
        yield from (value, value.rpartition(" ")[2])


def shown_url(url: str | None) -> str | None:
    """Some gateways take the key in the path. A hash keeps two such URLs apart."""
    if not url:
        return url
    parts, secret = url.split("/"), secret_segments(url)
    return "/".join(parts[:3] + [f"[hidden-{digest(p)[:8]}]" if p in secret else p for p in parts[3:]])


def secret_segments(url: str) -> list[str]:
    steps = pairwise(url.split("/")[2:])
    return [
        part for last, part in steps if last not in _BEFORE_A_NAME and not _HARMLESS_SEGMENT.fullmatch(part)
    ]


def without_environment_keys(text: str) -> str:
    """For the errors of code that is not ours, which may use any key in the environment."""
    keys = [value.strip() for name, value in os.environ.items() if is_credential(name)]
    return hide(text, keys, SHORTEST_KEY)


def hide(text: str, secrets: Iterable[str], shortest: int) -> str:
    """Longest first, since one secret may hold another."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, HIDDEN)
    return text
