"""A loopback chat endpoint: POST /<seconds of latency>/v1/chat/completions. It prints its port.

Its argument is a JSON Lines file of `prompt` and `response`. Other prompts get a short answer.
"""

import asyncio
import json
import sys
import zlib
from pathlib import Path

from aiohttp import web
from material import SHORT


def completion(text: str) -> bytes:
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 14, "completion_tokens": 22, "total_tokens": 36}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "bench"}
    return json.dumps(body | {"choices": [choice], "usage": usage}).encode()


BODIES = [completion(text) for text in SHORT]
KNOWN = {
    row["prompt"]: completion(row["response"])
    for row in map(json.loads, Path(sys.argv[1]).read_bytes().splitlines())
}


async def reply(request: web.BaseRequest) -> web.Response:
    prompt = str(json.loads(await request.read())["messages"][-1]["content"])
    if latency := float(request.path.split("/")[1]):
        await asyncio.sleep(latency)
    body = KNOWN.get(prompt) or BODIES[zlib.crc32(prompt.encode()) % len(BODIES)]
    return web.Response(body=body, content_type="application/json")


async def serve() -> None:
    runner = web.ServerRunner(web.Server(reply, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve())
