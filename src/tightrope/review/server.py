"""Serves the page on loopback, to whoever holds the token in its address."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import ChoiceLoader, Environment, PackageLoader
from pydantic import ValidationError

from tightrope.errors import TightropeError
from tightrope.review.desk import Ask, answer
from tightrope.review.forms import form_of
from tightrope.scoring.tasks import Section

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 16 * 1024
_HOSTS = (LOOPBACK, "localhost")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_NO_TOKEN = "This address is incomplete or out of date. Open the one that `tightrope review` printed last."


@asynccontextmanager
async def serving(sections: Sequence[Section], port: int, reviewer: str | None) -> AsyncIterator[str]:
    """Yields the address to open. Port 0 takes any free one."""
    token = secrets.token_urlsafe(24)
    runner = web.AppRunner(_application(sections, token, reviewer), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, LOOPBACK, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise TightropeError(f"Cannot listen on port {port}: {cause}. Choose another --port.") from None
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}/?token={token}"
    finally:
        await runner.cleanup()


def _application(sections: Sequence[Section], token: str, reviewer: str | None) -> web.Application:
    loaders = [PackageLoader("tightrope.review", "page"), PackageLoader("tightrope", "report/templates")]
    template = Environment(loader=ChoiceLoader(loaders), autoescape=True).get_template("review.html")
    setup = {"reviewer": reviewer, "sections": [{"title": s.title} | form_of(s.track) for s in sections]}
    one_at_a_time = asyncio.Lock()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        """A web site can point its own name at loopback, but cannot change the Host that a browser sends."""
        name, _, port = request.headers.get("Host", "").lower().partition(":")
        if name not in _HOSTS or (port and not port.isdigit()):
            raise web.HTTPForbidden(text=f"Open this page as {' or '.join(_HOSTS)}.")
        given = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.query.get(
            "token", ""
        )
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(text=_NO_TOKEN)
        return await handler(request)

    async def page(_: web.Request) -> web.Response:
        nonce = secrets.token_urlsafe(16)
        headers = {"Content-Security-Policy": _POLICY.format(nonce)}
        return web.Response(
            text=template.render(nonce=nonce, setup=setup), content_type="text/html", headers=headers
        )

    async def api(request: web.Request) -> web.Response:
        try:
            ask = Ask.model_validate_json(await request.read())
            async with one_at_a_time:
                return web.json_response(await asyncio.to_thread(answer, sections, ask))
        except ValidationError:
            raise web.HTTPBadRequest(text="The request is malformed. Reload the page.") from None
        except TightropeError as error:
            raise web.HTTPBadRequest(text=_without_paths(str(error), sections)) from None

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    application = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES)
    application.add_routes([web.get("/", page), web.post("/api", api)])
    application.on_response_prepare.append(add_headers)
    return application


def _without_paths(message: str, sections: Sequence[Section]) -> str:
    """A run's folder is named after its model."""
    for section in sections:
        message = message.replace(str(section.path), "The labels file")
    return message
