"""Providers that speak Chat Completions and differ in little but their address."""

import os
from typing import Any

from tightrope.models.access import Service
from tightrope.models.base import Reply, Request
from tightrope.models.openai import CompatibleModel
from tightrope.models.remote import Form
from tightrope.records import Json


class GoogleModel(CompatibleModel):
    service = Service(
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        url_variables=("GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
        url="https://generativelanguage.googleapis.com",
        domains=("googleapis.com",),
        path="/v1beta/openai",
    )


class OpenRouterModel(CompatibleModel):
    service = Service(
        key_variables=("OPENROUTER_API_KEY",),
        url_variables=("OPENROUTER_BASE_URL",),
        url="https://openrouter.ai",
        domains=("openrouter.ai",),
        path="/api/v1",
    )

    def write(self, request: Request, form: Form) -> Json:
        """Unless told otherwise, OpenRouter silently drops a parameter that the model does not take."""
        body = super().write(request, form)
        if request.temperature is not None or request.seed is not None:
            body["provider"] = {"require_parameters": True}
        return body


class _OllamaService(Service):
    def url_from_environment(self) -> str | None:
        """OLLAMA_HOST is usually written without a scheme, and often without a port."""
        host = os.environ.get("OLLAMA_HOST", "").strip()
        if host and "://" not in host:
            host = f"http://{host}" if ":" in host else f"http://{host}:11434"
        return super().url_from_environment() or host


class OllamaModel(CompatibleModel):
    service = _OllamaService(
        key_variables=("OLLAMA_API_KEY",),
        url_variables=("OLLAMA_BASE_URL",),
        url="http://localhost:11434",
        domains=("ollama.com",),
        path="/v1",
    )
    fixed_concurrency = 2  # It answers one at a time, and more would queue into timeouts.

    def settle(self, result: Any, request: Request, sent: Form) -> Reply | None:
        """Ollama cuts a prompt to its context without a word. The count of tokens then equals the context."""
        reply = super().settle(result, request, sent)
        read = (reply.usage or {}).get("input_tokens", 0) if reply else 0
        if any(0 <= 2**power - read <= 1 for power in range(11, 19)):
            return Reply(
                "error", detail=f"Ollama cut the prompt to {read} tokens; raise OLLAMA_CONTEXT_LENGTH"
            )
        return reply


class VllmModel(CompatibleModel):
    service = Service(
        key_variables=("VLLM_API_KEY",),
        url_variables=("VLLM_BASE_URL",),
        url="http://localhost:8000",
        path="/v1",
    )
