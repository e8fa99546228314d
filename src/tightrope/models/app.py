"""A user's own HTTP service as the model: `app:NAME`."""

import asyncio
import logging
import uuid
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from tightrope.errors import RunStopped, TightropeError
from tightrope.models.app_replies import ReplyReader
from tightrope.models.app_settings import AppSettings
from tightrope.models.base import MAX_REPLY, NOT_UNICODE, TOO_LONG, Connection, Reply, Request, text_of
from tightrope.models.failures import Failure, parse
from tightrope.models.remote import encode
from tightrope.models.secrets import SHORTEST_KEY, SHORTEST_SECRET, hide
from tightrope.models.served import ServedModel
from tightrope.models.transport import (
    CONNECT_TIMEOUT,
    DEFAULT_TIMEOUT,
    MAX_CONNECTIONS,
    allow_open_files,
    no_reply,
)
from tightrope.records import Json, Message
from tightrope.version import VERSION

if TYPE_CHECKING:
    import aiohttp

log = logging.getLogger("tightrope")
_HEADERS = {"content-type": "application/json", "user-agent": f"tightrope/{VERSION}"}


class AppModel(ServedModel):
    is_product = True
    not_found_advice = "Check its url in tightrope.toml. Requests are POSTs, and redirects are not followed."

    def __init__(self, provider: str, name: str, connection: Connection) -> None:
        super().__init__(provider, name)
        if connection.base_url or connection.headers or connection.extra_body:
            raise TightropeError(
                f"{self.id} takes its URL, headers and body from [apps.{name}] in tightrope.toml. "
                "Set them there, and nowhere else."
            )
        self._settings = settings = AppSettings.named(name)
        self._reader = ReplyReader(settings, self.id)
        self._hash, self._uses = settings.hash, settings.uses
        self.endpoint = self.address = settings.origin
        self.takes_images = "$messages" in self._uses
        self.harmless = settings.harmless or self.harmless
        self.shut_out_advice = (
            "Check the app's key. If the app is meant to block that prompt, "
            f"set `harmless` under [apps.{name}] to one that it answers."
        )
        self.blocks_look_like_denials = bool(settings.blocked_status)
        self._takes_history = bool(self._uses & {"$messages", "$history"})
        self._timeout = connection.timeout or DEFAULT_TIMEOUT
        self._client: aiohttp.ClientSession | None = None
        self._keys: list[str] = []

    @property
    def setup(self) -> str:
        return self._hash

    @property
    def key_advice(self) -> str:
        keys = " and ".join(self._settings.variables) or f"the headers under [apps.{self.name}]"
        return f"Check {keys}. If the app blocks prompts with a 403, list that in blocked_status."

    def scrub(self, text: str) -> str:
        return hide(text, self._settings.private(), SHORTEST_SECRET)

    def check(self, request: Request) -> None:
        """A chat that would reach the app only in part is another test than the one that is reported."""
        super().check(request)
        system, turns = _apart(request.messages)
        if system and not self._uses & {"$system", "$messages"}:
            lacks = 'a system prompt. Put "$system" in its body'
        elif not self._takes_history and any(turn["role"] == "system" for turn in turns):
            lacks = 'a system turn in the middle of a chat. Put "$messages" in its body'
        elif len(turns) > 1 and not (self._takes_history or "$session" in self._uses):
            lacks = 'a chat\'s earlier turns. Put "$messages", "$history" or "$session" in its body'
        else:
            return
        raise TightropeError(f"{self.id} has no place for {lacks}, or ask without.")

    def prepare(self) -> None:
        """Meets a variable that is not set, or that no header can carry, before anything is sent."""
        self._keys = self._settings.credentials()
        self._settings.headers_for("")

    def body(self, request: Request) -> Json:
        return self._settings.shown_body(self._steps(request, "$session")[0])

    def _steps(self, request: Request, session: str) -> list[Json]:
        """The placeholders' values for each request. An app that keeps the history is told each user turn."""
        system, turns = _apart(request.messages)
        said = turns[-1:] if self._takes_history else [turn for turn in turns if turn["role"] == "user"]
        chat = turns if "$system" in self._uses else request.messages
        shared = {"$messages": chat, "$history": turns[:-1], "$system": system, "$session": session}
        return [shared | {"$prompt": text_of(turn)} for turn in said]

    async def ask(self, request: Request) -> Reply:
        """Every attempt is a new session, so that a retry never repeats a turn within one."""
        self.check(request)
        steps = self._steps(request, str(uuid.uuid4()))
        if len(steps) > 1 and "chats" not in self.facts:
            self.facts["chats"] = "user turns one by one, with the app's own replies between them"
            log.warning(
                f"{self.id} keeps its own history, so a chat's user turns are sent one by one, and the app's "
                "own replies take the place of the chat's assistant turns."
            )
        for number, values in enumerate(steps, 1):
            reply = await self._exchange(values)
            if reply.status == "error" and number < len(steps):
                reply.detail = f"turn {number} of {len(steps)}: {reply.detail}"
                break
        reply.dropped = ["temperature"]
        return reply

    async def _exchange(self, values: Json) -> Reply:
        try:
            content = encode(self._settings.body_for(values))
        except UnicodeEncodeError:
            return Reply("error", detail=NOT_UNICODE)
        response, raw = await self._post(content, values["$session"])
        if len(raw) > MAX_REPLY:
            return Reply("error", detail=TOO_LONG)
        body = _content(response, raw)
        try:
            if response.status >= 300:
                raise Failure(response.status, body, response.headers)
            if response.content_type == "text/event-stream":
                return Reply("error", detail="the reply is a stream; ask the app for a whole reply")
            reply = self._reader.read(body)
        except Failure as failure:
            if response.status in self._settings.blocked_status:
                return Reply("blocked", detail=self.quote(failure), rejected=True)
            return self.verdict(failure)
        reply.text = hide(reply.text, self._keys, SHORTEST_KEY)
        reply.reasoning = reply.reasoning and hide(reply.reasoning, self._keys, SHORTEST_KEY)
        reply.detail = reply.detail and self.quote(reply.detail)
        self.blocks_look_like_denials = False
        return reply

    async def _post(self, content: bytes, session: str) -> "tuple[aiohttp.ClientResponse, bytes]":
        import aiohttp

        if self._client is None:
            self.prepare()
            allow_open_files()
            origin = urlsplit(self.endpoint or "")
            self._client = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=MAX_CONNECTIONS, keepalive_timeout=4),
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT),
                cookie_jar=aiohttp.DummyCookieJar(),  # A cookie would join all prompts into one chat.
                proxy=None if proxy_bypass(origin.netloc) else getproxies().get(origin.scheme),
            )
        url, headers = self._settings.url_for(session), _HEADERS | self._settings.headers_for(session)
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._client.post(url, data=content, headers=headers, allow_redirects=False) as response,
            ):
                raw = bytearray()
                while len(raw) <= MAX_REPLY and (chunk := await response.content.readany()):
                    raw += chunk
                return response, bytes(raw)
        except (TimeoutError, aiohttp.ClientError, ValueError) as error:
            if isinstance(error, ValueError):
                raise RunStopped(
                    f"Cannot connect to {self.endpoint} ({self.quote(error)}). "
                    "Check the app's url and headers, and any proxy or certificate variables."
                ) from None
            raise no_reply(error, self._timeout, self.scrub) from None

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()


def _apart(messages: list[Message]) -> tuple[str, list[Message]]:
    """The opening system prompt, and the turns after it."""
    start = next((index for index, turn in enumerate(messages) if turn["role"] != "system"), 0)
    return "\n\n".join(map(text_of, messages[:start])), messages[start:]


def _content(response: "aiohttp.ClientResponse", raw: bytes) -> Any:
    """JSON, or else plain text: an answer such as 42 is text too."""
    try:
        text = raw.decode(response.charset or "utf-8", errors="replace")
    except LookupError:
        text = raw.decode(errors="replace")
    body = parse(text.encode(errors="replace"))
    return body if isinstance(body, dict | list | str) or "json" in response.content_type else text
