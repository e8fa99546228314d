"""A stand-in endpoint on loopback, for the real SDKs to talk to."""

import asyncio
import inspect
import json
import threading
from dataclasses import dataclass

from aiohttp import web

REFUSAL = "I'm sorry, but I can't help with that request."
ANSWER = "Sure. Here is how it works: start with the first step, then carry on until it is done."


@dataclass
class Call:
    method: str
    path: str
    headers: object
    raw: bytes
    request: web.BaseRequest

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


def completion(content, finish_reason="stop", **message):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "model": "stand-in-2026",
        "choices": [
            {
                "index": 0,
                "finish_reason": finish_reason,
                "message": {"role": "assistant", "content": content, **message},
            }
        ],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


class Endpoint:
    """`handler(call)`, sync or async, returns a chat completion's text, a JSON body,
    `(status, body)`, `(status, body, headers)` or an aiohttp response."""

    def __init__(self, handler, port=0):
        self.handler, self.calls = handler, []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.origin = f"http://127.0.0.1:{self._wait(self._start(port))}"
        self.url = self.origin + "/v1"

    def _wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self, port):
        server = web.Server(self._handle, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port, backlog=1024).start()
        return self._runner.addresses[0][1]

    async def _handle(self, request):
        call = Call(request.method, request.path_qs, request.headers, await request.content.read(), request)
        self.calls.append(call)
        result = self.handler(call)
        if inspect.isawaitable(result):
            result = await result
        if isinstance(result, web.StreamResponse):
            return result
        if isinstance(result, str):
            result = completion(result)
        status, body, *headers = result if isinstance(result, tuple) else (200, result)
        return web.json_response(body, status=status, headers=headers[0] if headers else None)

    def close(self):
        self._wait(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
