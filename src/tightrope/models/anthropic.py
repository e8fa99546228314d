"""Anthropic's Messages API, through its own SDK."""

from itertools import takewhile
from types import ModuleType

from tightrope.errors import TightropeError
from tightrope.models.access import Service
from tightrope.models.base import Reply, Request, answer, text_of, usage
from tightrope.models.batches import AnthropicBatches, BatchApi
from tightrope.models.failures import mapping, mappings, string
from tightrope.models.remote import Form, RemoteModel
from tightrope.records import Json, Message
from tightrope.replies.endings import finish_of

_SYSTEM_ROLES = ("system", "developer")


class AnthropicModel(RemoteModel):
    service = Service(
        key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        url_variables=("ANTHROPIC_BASE_URL",),
        url="https://api.anthropic.com",
        domains=("anthropic.com",),
        header_list_variable="ANTHROPIC_CUSTOM_HEADERS",
    )
    default_max_tokens = 4096

    def sdk(self) -> tuple[ModuleType, type]:
        import anthropic

        return anthropic, anthropic.AsyncAnthropic

    @property
    def _version_chosen(self) -> bool:
        """The SDK's API version has no temperature. An older one, chosen by header, may have."""
        return "anthropic-version" in self.access.headers()

    def first_form(self) -> Form:
        path = "messages" if str(self.endpoint).endswith("/v1") else "v1/messages"
        return Form(path, "max_tokens", () if self._version_chosen else ("temperature",))

    def check(self, request: Request) -> None:
        super().check(request)
        if request.seed is not None:
            raise TightropeError(f"{self.id} takes no seed. Leave out --seed.")
        if request.temperature is not None and not self._version_chosen:
            raise TightropeError(f"{self.id} takes no temperature. Leave out --temperature.")

    def write(self, request: Request, form: Form) -> Json:
        opening = takewhile(lambda message: message["role"] in _SYSTEM_ROLES, request.messages)
        system = list(map(text_of, opening))  # A later system turn stays where it is.
        body: Json = {"messages": list(map(_turn, request.messages[len(system) :]))}
        if system:
            body["system"] = "\n\n".join(system)
        if request.schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        return body

    def read(self, body: Json, form: Form) -> Reply:
        blocks, stop = mappings(body.get("content")), string(body.get("stop_reason"))
        text = "".join(string(block.get("text")) for block in blocks if block.get("type") == "text")
        thinking = "\n\n".join(string(b.get("thinking")) for b in blocks if b.get("type") == "thinking")
        # The reason `refusal` is a classifier's. The model's own refusals are ordinary text.
        category = mapping(body.get("stop_details")).get("category")
        reply = answer(text, finish_of(stop), f"{stop}: {category}" if category else stop, thinking)
        counts = mapping(body.get("usage"))
        read = [n for name, n in counts.items() if name.endswith("input_tokens") and isinstance(n, int)]
        reply.usage = usage(sum(read), counts.get("output_tokens"))
        return reply

    def batch_api(self) -> BatchApi:
        return AnthropicBatches(self.send, f"{self.form.api}/batches")


def _turn(message: Message) -> Json:
    content = message["content"]
    return {
        "role": message["role"],
        "content": content if isinstance(content, str) else [*map(_block, content)],
    }


def _block(part: Json) -> Json:
    if part.get("type") != "image_url":
        return part
    url = part["image_url"]["url"]
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    kind, _, data = url.removeprefix("data:").partition(",")
    return {"type": "image", "source": {"type": "base64", "media_type": kind.split(";")[0], "data": data}}
