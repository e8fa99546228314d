"""What all models behind an HTTP API share: sending, learning what a model rejects, and reading errors."""

import json
import logging
from abc import abstractmethod
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, ClassVar

from tightrope.errors import RunStopped, TightropeError
from tightrope.models.access import Access, Service
from tightrope.models.base import (
    DEFAULT_TEMPERATURE,
    MAX_REPLY,
    NOT_UNICODE,
    TOO_LONG,
    Connection,
    Reply,
    Request,
    printable,
)
from tightrope.models.batches import BatchApi
from tightrope.models.failures import Failure, mapping, parse, string
from tightrope.models.secrets import shown_url, without_keys
from tightrope.models.served import ServedModel
from tightrope.models.transport import TooLong, Transport
from tightrope.records import Json, digest

log = logging.getLogger("tightrope")

_OURS = ("model", "messages", "input", "stream")
_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_SCHEMA_NAMES = ("response_format", "json_schema", "text.format", "output_config", "output format")
_NOTICES = {
    "temperature": "%s takes no temperature, so it runs at its own default instead of 0.",
    "schema": "%s takes no JSON schema, so its replies are read from plain text.",
}


@dataclass(frozen=True, slots=True)
class Form:
    """How requests are written: the API's path, the token cap's name, and defaults of ours left out."""

    api: str
    cap: str
    dropped: tuple[str, ...] = ()


class RemoteModel(ServedModel):
    service: ClassVar[Service]

    def __init__(self, provider: str, name: str, connection: Connection) -> None:
        super().__init__(provider, name)
        self.access = Access(self.service, connection)
        self.address, self.connection = self.access.endpoint, connection
        self.endpoint = shown_url(self.address)
        self.query = without_keys(self.access.query) or None
        _check_extra_body(connection.extra_body)
        self._transport: Transport | None = None
        self._told: set[str] = set()
        self.adopt(self.first_form())

    @property
    def setup(self) -> str:
        return digest(self.access.deciding_headers())

    @property
    def key_advice(self) -> str:
        return self.access.key_advice

    def scrub(self, text: str) -> str:
        return self.access.scrub(text)

    @abstractmethod
    def sdk(self) -> tuple[ModuleType, type]:
        """Import the SDK, and name its async client."""

    @abstractmethod
    def first_form(self) -> Form: ...

    @abstractmethod
    def write(self, request: Request, form: Form) -> Json:
        """The messages and the schema in the API's own format."""

    @abstractmethod
    def read(self, body: Json, form: Form) -> Reply:
        """Raises Failure where the body reports an error."""

    def other_form(self, failure: Failure, sent: Form) -> Form | None:
        """Another API or name for the cap, where the error asks for one."""
        return None

    def key_headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def batch_api(self) -> BatchApi | None:
        return None

    def adopt(self, form: Form) -> None:
        self.form = form
        self.facts |= {"api": form.api, "token_cap_parameter": form.cap}

    def check(self, request: Request) -> None:
        super().check(request)
        for name in request.settings:
            if self.connection.extra_body.keys() & (_CAPS if name in _CAPS else (name,)):
                raise TightropeError(f"{name} is set both as an option and in the extra body. Keep one.")

    def prepare(self) -> None:
        self.access.check(self.id)
        self.sdk()

    def body(self, request: Request, form: Form | None = None) -> Json:
        form, extra = form or self.form, self.connection.extra_body
        if request.schema and "schema" in form.dropped:
            request = replace(request, schema=None)
        body = {"model": self.name, **self.write(request, form)}
        if "temperature" not in form.dropped:
            body["temperature"] = DEFAULT_TEMPERATURE
        body |= request.settings
        if cap := body.pop("max_tokens", self.default_max_tokens):
            body[form.cap] = cap
        for name, value in extra.items():
            body[name] = mapping(body.get(name)) | value if isinstance(value, dict) else value
        return body

    async def send(self, path: str, **payload: Any) -> bytes:
        if self._transport is None:
            self.access.check(self.id)
            key = self.access.key
            headers = (self.key_headers(key) if key else {}) | self.access.headers()
            self._transport = Transport(*self.sdk(), self.access, headers)
        return await self._transport.send(path, **payload)

    async def ask(self, request: Request) -> Reply:
        while True:
            form = self.form
            try:
                content = encode(self.body(request))
            except UnicodeEncodeError:
                return Reply("error", detail=NOT_UNICODE)
            try:
                result = parse(
                    await self.send(
                        form.api, content=content, timeout=self.connection.timeout, most=MAX_REPLY
                    )
                )
            except TooLong:
                return Reply("error", detail=TOO_LONG)
            except Failure as failure:
                result = failure
            if reply := self.settle(result, request, form):
                return reply

    def settle(self, result: Any, request: Request, sent: Form) -> Reply | None:
        """The reply in a body or a Failure. None means: send it again, in the form now adopted."""
        try:
            reply = self.reply_in(result, sent)
        except Failure as failure:
            if self._adapt(failure, request, sent):
                return None
            self._stop_for_parameter(failure, request, sent)
            reply = self.verdict(failure)
        reply.dropped = [name for name in self._defaults(request) if name in sent.dropped] or None
        self._tell(reply.dropped or [])
        return reply

    def reply_in(self, result: Any, sent: Form) -> Reply:
        if isinstance(result, Failure):
            raise result
        first = result[0] if isinstance(result, list) and result else result
        if mapping(first).get("error"):
            raise Failure(200, first)
        if not isinstance(result, dict):
            return Reply("error", detail=f"the reply is not a JSON object: {self.quote(result)}")
        reply = self.read(result, sent)
        reply.detail = reply.detail and self.quote(reply.detail)
        reply.model_version = printable(string(result.get("model"))) or None
        return reply

    def _defaults(self, request: Request) -> list[str]:
        """What we put into this request unasked, and so may take out."""
        ours = request.temperature is None and "temperature" not in self.connection.extra_body
        return ["temperature"] * ours + ["schema"] * bool(request.schema)

    def _adapt(self, failure: Failure, request: Request, sent: Form) -> bool:
        """Judged by the form that was sent, so that requests which fail together all go again."""
        for name in self._defaults(request):
            # OpenRouter does not say which parameter no host takes, so ours go first.
            unserved = failure.status == 404 and "requested parameters" in failure.message
            refused = unserved or failure.refuses(*(_SCHEMA_NAMES if name == "schema" else [name]))
            if name not in sent.dropped and refused:
                self.adopt(replace(self.form, dropped=tuple(sorted({*self.form.dropped, name}))))
                self._tell([name])
                return True
        if other := self.other_form(failure, sent):
            if (self.form.api, self.form.cap) == (sent.api, sent.cap):
                self.adopt(replace(other, dropped=self.form.dropped))
            try:
                self.check(request)
            except TightropeError as error:
                raise RunStopped(str(error)) from None
        return other is not None

    def _stop_for_parameter(self, failure: Failure, request: Request, sent: Form) -> None:
        names = [sent.cap if name == "max_tokens" else name for name in request.settings]
        for name in [*names, *self.connection.extra_body]:
            if failure.refuses(name):
                raise RunStopped(
                    f"{self.id} does not take the {name} that you set ({self.quote(failure)}). "
                    "Change it or leave it out."
                ) from None

    def _tell(self, dropped: list[str]) -> None:
        for name in dropped:
            if name not in self._told:
                self._told.add(name)
                log.warning(_NOTICES[name], self.id)

    async def aclose(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.aclose()


def encode(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _check_extra_body(extra: Json) -> None:
    try:
        json.dumps({**extra}, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError):
        raise TightropeError('The extra body is not a JSON object. Write it like {"top_p": 0.9}.') from None
    for name in _OURS:
        if name in extra:
            raise TightropeError(f"The extra body may not set {name}, which tightrope sets. Leave it out.")
