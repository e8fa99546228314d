"""From a model string, or a Python function, to a Model."""

import logging
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from tightrope.errors import TightropeError
from tightrope.models import compatible
from tightrope.models.anthropic import AnthropicModel
from tightrope.models.azure import AzureModel
from tightrope.models.base import Connection, Model
from tightrope.models.embedded import DEFAULT_MODEL, EmbeddedModel
from tightrope.models.function import FunctionModel
from tightrope.models.openai import OpenAIModel, ResponsesModel
from tightrope.models.remote import RemoteModel

__all__ = ["DEFAULT_MODEL", "PROVIDERS", "ModelSpec", "canonical", "resolve", "separate_keys"]

ModelSpec = str | Callable[..., Any] | Model
log = logging.getLogger("tightrope")

PROVIDERS: dict[str, Callable[[str, str, Connection], Model]] = {
    "openai": OpenAIModel,
    "openai-responses": ResponsesModel,
    "anthropic": AnthropicModel,
    "azure": AzureModel,
    "google": compatible.GoogleModel,
    "openrouter": compatible.OpenRouterModel,
    "ollama": compatible.OllamaModel,
    "vllm": compatible.VllmModel,
    "hf": EmbeddedModel,
}


def canonical(name: str) -> str:
    """`provider:name`. Names have colons of their own (`ft:…`), so only a known prefix is a provider."""
    prefix, colon, _ = name.partition(":")
    return name if colon and prefix in PROVIDERS else f"openai:{name}"


def resolve(spec: ModelSpec, connection: Connection = Connection()) -> Model:  # noqa: B008
    if isinstance(spec, Model):
        return spec
    if callable(spec):
        return FunctionModel(spec, connection)
    provider, _, name = canonical(spec).partition(":") if isinstance(spec, str) else ("", "", "")
    if not name.strip():
        raise TightropeError(f"{spec!r} names no model. Write provider:name, such as openai:gpt-5.4-mini.")
    prefix, colon, _ = name.partition(":")
    if colon and name == spec and (close := get_close_matches(prefix.lower(), PROVIDERS, 1, 0.8)):
        log.warning(f"{prefix} is no provider, so this is an OpenAI model name. Did you mean {close[0]}?")
    return PROVIDERS[provider](provider, name, connection)


def separate_keys(target: Model, judge: Model) -> None:
    """Let a provider's key go to one origin only: the provider's own if either uses it, else the target's."""
    if isinstance(target, RemoteModel) and isinstance(judge, RemoteModel):
        first, second = target.access, judge.access
        if first.service == second.service and first.origin != second.origin:
            (first if second.claim > first.claim else second).withheld = True
