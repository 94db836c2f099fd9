"""Passing one request on to its server, and the reply back as it comes."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web
from yarl import URL

from evaltasks.common.http import proxy_for

# They describe one connection, or an encoding that aiohttp undoes.
OF_THE_CONNECTION = {
    *("host", "connection", "keep-alive", "transfer-encoding", "upgrade", "te", "expect"),
    *("content-length", "content-encoding", "accept-encoding", "proxy-authorization"),
}


@dataclass
class Received:
    status: int
    content_type: str
    chunks: list[bytes] = field(default_factory=list)
    whole: bool = False
    first_chunk: float | None = None
    """Seconds until the body began."""


async def forward(
    client: aiohttp.ClientSession,
    request: web.Request,
    url: str,
    on_end: Callable[[Received], None],
) -> web.StreamResponse:
    """`on_end` runs once if the server answered: where it can, before the last chunk goes out."""
    started = time.monotonic()
    try:
        upstream = await client.request(
            request.method,
            URL(url, encoded=True),
            data=await request.read() or None,
            headers=_passed_on(request.headers),
            allow_redirects=False,
            proxy=proxy_for(url),
        )
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        return refusal(502, f"{URL(url).host} cannot be reached ({type(error).__name__})")
    received = Received(upstream.status, upstream.content_type)
    response = web.StreamResponse(status=upstream.status, headers=_passed_on(upstream.headers))
    try:
        while not received.whole:
            chunk = await upstream.content.readany()
            received.chunks.append(chunk)
            received.first_chunk = received.first_chunk or time.monotonic() - started
            if upstream.content.at_eof():
                received.whole = True
                on_end(received)
            await response.prepare(request)
            await response.write(chunk)
    except aiohttp.ClientError, OSError:
        if request.transport:  # the client must not take half a reply for a whole one
            request.transport.close()
    finally:
        upstream.release()
        if not received.whole:
            on_end(received)
    return response


def refusal(status: int, message: str) -> web.Response:
    """In a shape that every client shows."""
    error = {"type": "evaltasks_gateway", "message": f"evaltasks gateway: {message}"}
    return web.json_response({"type": "error", "error": error}, status=status)


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(k, v) for k, v in headers.items() if k.lower() not in OF_THE_CONNECTION]
