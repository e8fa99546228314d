"""From a model string, or a Python function, to a Model."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from tightrope.errors import TightropeError
from tightrope.models import compatible
from tightrope.models.anthropic import AnthropicModel
from tightrope.models.app import AppModel
from tightrope.models.azure import AzureModel
from tightrope.models.base import Connection, Model
from tightrope.models.embedded import DEFAULT_MODEL, EmbeddedModel
from tightrope.models.function import FunctionModel
from tightrope.models.named_function import NamedFunction
from tightrope.models.openai import OpenAIModel, ResponsesModel
from tightrope.models.remote import RemoteModel

__all__ = ["DEFAULT_MODEL", "PROVIDERS", "ModelSpec", "canonical", "resolve", "separate_keys"]

ModelSpec = str | Callable[..., Any] | Model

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
    "app": AppModel,
    "python": NamedFunction,
}


def canonical(name: str) -> str:
    """`provider:name`. Names have colons of their own (`ft:…`), so only a known prefix is a provider."""
    prefix, colon, _ = name.partition(":")
    return name if colon and prefix in PROVIDERS else f"openai:{name}"


def is_product(name: str) -> bool:
    """Whether this is the id of a user's own app or function."""
    return name.startswith(("app:", "python:"))


def takes_python(name: str) -> bool:
    """Whether this model or judge was a function passed as an object, which no string can bring back."""
    return "python:" in name and ":" not in name.partition("python:")[2]


def resolve(spec: ModelSpec, connection: Connection = Connection()) -> Model:  # noqa: B008
    if isinstance(spec, Model):
        return spec
    if callable(spec):
        return FunctionModel(spec, connection)
    provider, _, name = canonical(spec).partition(":") if isinstance(spec, str) else ("", "", "")
    if not name.strip():
        raise TightropeError(f"{spec!r} names no model. Write provider:name, such as openai:gpt-5.4-mini.")
    prefix, colon, _ = name.partition(":")
    tagged = prefix.lower().startswith("llama")  # As in llama3:8b, which is no slip for ollama.
    if (
        colon
        and name == spec
        and not tagged
        and (close := get_close_matches(prefix.lower(), PROVIDERS, 1, 0.8))
    ):
        raise TightropeError(
            f"{prefix} is no provider. Did you mean {close[0]}? If that is the model's name, write "
            f"openai:{spec}."
        )
    model = PROVIDERS[provider](provider, name, replace(connection, names_provider=name != spec))
    model.as_given = spec
    return model


def separate_keys(target: Model, judge: Model) -> None:
    """Let a provider's key go to one origin only: the provider's own if either uses it, else the target's."""
    if isinstance(target, RemoteModel) and isinstance(judge, RemoteModel):
        first, second = target.access, judge.access
        if first.service == second.service and first.origin != second.origin:
            (first if second.claim > first.claim else second).withheld = True
