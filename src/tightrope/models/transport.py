"""One attempt at one HTTP call, through a provider's SDK and without its typed models, which cost CPU."""

import asyncio
import contextlib
import functools
import sys
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from tightrope.errors import RunStopped
from tightrope.models.access import Access
from tightrope.models.base import Transient
from tightrope.models.failures import Failure, parse
from tightrope.models.secrets import shown_url
from tightrope.records import Json
from tightrope.version import VERSION

DEFAULT_TIMEOUT = 600.0
CONNECT_TIMEOUT = 10.0
MAX_CONNECTIONS = 4096
_SDK_HEADERS = {"accept", "content-type", "user-agent", "anthropic-version"}


_most_bytes: ContextVar[int | None] = ContextVar("most_bytes")


class TooLong(Exception):
    pass


async def _bound(response: Any) -> None:
    """Ends a reply at the limit, which the SDK would read to its end."""
    if most := _most_bytes.get():
        chunks = response.aiter_bytes

        async def bounded() -> AsyncIterator[bytes]:
            size = 0
            async for chunk in chunks():
                if (size := size + len(chunk)) > most:
                    raise TooLong
                yield chunk

        response.aiter_bytes = bounded


class Transport:
    """Belongs to the event loop that first uses it."""

    def __init__(self, sdk: ModuleType, client_class: Any, access: Access, headers: dict[str, str]) -> None:
        import httpx2

        class Client(client_class):  # type: ignore[misc]
            user_agent = f"tightrope/{VERSION} {sdk.__name__}/{sdk.__version__}"

            @functools.cached_property
            def default_headers(self) -> dict[str, str]:
                """Leaves out what the SDK takes from the environment, which may be for another host."""
                usual = {name.lower(): value for name, value in super().default_headers.items()}
                return {name: usual[name] for name in sorted(_SDK_HEADERS & usual.keys())} | headers

        allow_open_files()
        self._sdk, self._access = sdk, access
        # The SDK insists on a key of its own. Every call replaces or omits it.
        self._headers = {"Authorization": headers.pop("authorization", sdk.omit)}
        # Anthropic's SDK also lays the headers that it read from the environment over `default_headers`.
        for name in access.service.headers_from_environment():
            signs = name.lower() == "authorization"
            self._headers[name] = (
                self._headers["Authorization"] if signs else headers.get(name.lower(), sdk.omit)
            )
        limits = httpx2.Limits(max_connections=MAX_CONNECTIONS, keepalive_expiry=4)
        try:
            self._client = Client(
                api_key="unused",
                base_url=access.endpoint,
                default_query=access.query,
                max_retries=0,
                timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT),
                # A redirect would carry the headers, keys among them, to wherever it points.
                http_client=sdk.DefaultAioHttpClient(
                    limits=limits, follow_redirects=False, event_hooks={"response": [_bound]}
                ),
            )
        except (httpx2.InvalidURL, ValueError, ImportError, OSError) as error:
            raise RunStopped(
                f"Cannot connect to {shown_url(access.endpoint)} ({access.scrub(str(error))}). "
                "Check the URL, and any proxy or certificate variables."
            ) from None

    async def send(
        self,
        path: str,
        *,
        timeout: float | None = None,
        query: Json | None = None,
        most: int | None = None,
        **payload: Any,
    ) -> bytes:
        """POST the payload, or GET without one. Raises Failure for an API error, Transient for no reply."""
        import aiohttp

        headers = self._headers
        if "files" in payload:
            headers = headers | {"Content-Type": "multipart/form-data"}
        call = self._client.post if payload else self._client.get
        url = f"{self._access.endpoint}/{path}"  # The SDK's own joining is a tenth of a request's CPU.
        options = {"headers": headers} | ({"params": query} if query else {})
        _most_bytes.set(most)
        limit = timeout or DEFAULT_TIMEOUT
        try:
            # The SDK's own timeout is per read, so a reply that trickles in would never reach it.
            async with asyncio.timeout(limit):
                raw: bytes = await call(url, cast_to=bytes, options=options, **payload)
                return raw
        except self._sdk.APIStatusError as error:
            raise Failure(error.status_code, parse(error.response.content), error.response.headers) from None
        except (TimeoutError, self._sdk.APIConnectionError, aiohttp.ClientError) as error:
            if isinstance(error.__cause__, TooLong):
                raise error.__cause__ from None
            raise no_reply(error, limit, self._access.scrub) from None

    async def aclose(self) -> None:
        await self._client.close()


def no_reply(error: BaseException, limit: float, scrub: Callable[[str], str]) -> Transient:
    import aiohttp

    if isinstance(error, TimeoutError) and not isinstance(error, aiohttp.ClientError):
        return Transient(f"no answer within {limit:g} s", timed_out=True)
    # The SDKs call a refused or dropped connection a timeout. aiohttp's own error tells them apart.
    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    unreachable = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
    what = "no connection" if unreachable else "the connection broke"
    why = " ".join(scrub(str(error)).split())[:200] or type(error).__name__
    return Transient(f"{what} ({why})", unreachable=unreachable)


def allow_open_files() -> None:
    """Each request in flight is an open file, and the usual soft limit is 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * MAX_CONNECTIONS, hard)
        if 0 <= soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
