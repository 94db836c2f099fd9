"""One small JSON request, outside any eval's hot path."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

lazy import aiohttp


class RequestFailed(Exception):
    """No reply came. The message is the kind of fault alone, since a URL may be a secret."""


async def request(
    method: str,
    url: str,
    timeout: float,
    body: object = None,
    headers: Mapping[str, str] | None = None,
) -> tuple[int, str]:
    """The status and the text. No redirect is followed, so no header goes to another host."""
    limit = aiohttp.ClientTimeout(total=timeout)
    try:
        async with (
            aiohttp.ClientSession(timeout=limit, proxy=proxy_for(url)) as client,
            client.request(method, url, json=body, headers=headers, allow_redirects=False) as reply,
        ):
            return reply.status, await reply.text(errors="replace")
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise RequestFailed(type(error).__name__) from None


def request_and_wait(
    method: str,
    url: str,
    timeout: float,
    body: object = None,
    headers: Mapping[str, str] | None = None,
) -> tuple[int, str]:
    """`request` for code that is not async. A thread keeps it off a notebook's event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, request(method, url, timeout, body, headers)).result()


def proxy_for(url: str) -> str | None:
    """The environment's proxy. aiohttp's own look-up also sends the logins of `.netrc`."""
    parts = urlsplit(url)
    return None if proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)
