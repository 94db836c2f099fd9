"""Talking to an HTTP service: shared connections, patience, redirects and limits."""

import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import anyio
from anyio.lowlevel import RunVar
from yarl import URL

from evaltasks.calls.breaker import MAX_FAILURES
from evaltasks.privacy.secrets import Redactor
from evaltasks.systems.placeholders import as_text
from evaltasks.systems.reply import MAX_REPLY_BYTES, TOO_LARGE, SystemFailure, TimedOut

BUSY = (429, 502, 503, 504)
REDIRECTS = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 5
BACK_OFF = (0.25, 0.5, 1, 2, 4)
"""Seconds before each new try, when the service names none."""
MAX_TRIES = 20

_client: RunVar[tuple[aiohttp.ClientSession, object]] = RunVar("evaltasks HTTP client")


@dataclass(slots=True)
class Sent:
    url: str
    headers: dict[str, str]
    body: Any


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content_type: str
    charset: str | None
    body: bytes
    arrivals: list[tuple[int, float]]
    """After each chunk: how many bytes had come, and the clock."""
    started: float = 0.0
    seconds: float = 0.0

    @property
    def is_framed(self) -> bool:
        """Whether HTTP marked the body's end. Otherwise a lost connection looks like the end."""
        return "Content-Length" in self.headers or "Transfer-Encoding" in self.headers

    def seconds_until(self, size: int) -> float:
        return next(clock for come, clock in self.arrivals if come >= size) - self.started


class Service:
    def __init__(self, method: str, timeout: float, redact: Redactor) -> None:
        self._method, self._timeout, self._redact = method, timeout, redact
        self._not_before = 0.0
        self._given_up = 0

    async def ask(self, sent: Sent) -> Response:
        """Waiting for a busy service counts neither against the time-out nor as latency."""
        waited = 0.0
        for tried in range(MAX_TRIES):
            await self._until_welcome()
            response = await self._try(sent)
            if response.status not in BUSY:
                self._given_up = 0
                break
            asked = _retry_after(response.headers.get("Retry-After", ""))
            if asked is None and tried >= len(BACK_OFF):
                break
            wait = BACK_OFF[tried] if asked is None else max(asked, BACK_OFF[0])
            waited += wait
            if waited > self._timeout or self._given_up >= MAX_FAILURES:
                break
            if asked is not None:  # it speaks for the service, so the other rows wait too
                self._not_before = max(self._not_before, time.monotonic() + asked)
            await anyio.sleep(wait)
        self._given_up += response.status in BUSY
        return response

    async def _until_welcome(self) -> None:
        while (left := self._not_before - time.monotonic()) > 0:
            await anyio.sleep(left)

    async def _try(self, sent: Sent) -> Response:
        started = time.monotonic()
        try:
            with anyio.fail_after(self._timeout):
                try:
                    response = await self._follow(sent)
                except aiohttp.ServerDisconnectedError, aiohttp.ClientOSError:
                    # A service may close an idle connection just as we use it again.
                    response = await self._follow(sent)
        except TimeoutError:
            raise TimedOut(f"no reply within {self._timeout:g} s") from None
        except aiohttp.ClientConnectorError as error:
            place = f"{error.host}:{error.port}"
            raise SystemFailure(f"cannot connect to {place}: {error.os_error}") from None
        except aiohttp.ClientPayloadError:
            raise SystemFailure("the reply was cut off: the connection closed early") from None
        except aiohttp.ClientError as error:
            raise SystemFailure(f"{type(error).__name__}: {error}") from None
        response.started, response.seconds = started, time.monotonic() - started
        return response

    async def _follow(self, sent: Sent) -> Response:
        """Redirects are followed here: clients drop `Authorization`, but not `X-Api-Key`."""
        url = first = URL(sent.url)
        method, headers, body = self._method, sent.headers, sent.body
        if method == "GET":
            url, body = url.extend_query({k: as_text(v) for k, v in body.items()}), None
        for _ in range(MAX_REDIRECTS + 1):
            response = await _send(method, url, headers, body)
            if response.status not in REDIRECTS or "Location" not in response.headers:
                return response
            target = url.join(URL(response.headers["Location"]))
            if not _same_service(first, target):
                headers = {}
                if self._redact(str(target)) != str(target):
                    raise SystemFailure(f"a redirect would carry a secret to {target.host}")
            if response.status == 303:
                method, body = "GET", None
            url = target
        raise SystemFailure(f"more than {MAX_REDIRECTS} redirects")


async def _send(method: str, url: URL, headers: dict[str, str], body: Any) -> Response:
    client = await _shared_client()
    proxy = _proxy(url.scheme, url.host)
    async with client.request(
        method, url, headers=headers, json=body, allow_redirects=False, proxy=proxy
    ) as response:
        data, arrivals = bytearray(), []
        async for chunk in response.content.iter_any():
            data += chunk
            arrivals.append((len(data), time.monotonic()))
            if len(data) > MAX_REPLY_BYTES:
                raise SystemFailure(TOO_LARGE)
        kind, charset = response.content_type, response.charset
        return Response(response.status, response.headers, kind, charset, bytes(data), arrivals)


async def answers(origin: str) -> bool:
    """Whether a service at this address is up: any reply counts but "not yet"."""
    client = await _shared_client()
    patience = aiohttp.ClientTimeout(total=5)
    try:
        async with client.get(origin, allow_redirects=False, timeout=patience) as response:
            return response.status not in (502, 503, 504)
    except aiohttp.ClientError, TimeoutError:
        return False


async def _shared_client() -> aiohttp.ClientSession:
    if (held := _client.get(None)) is None:
        lifetime = _client_lifetime()
        held = (await anext(lifetime), lifetime)
        _client.set(held)
    return held[0]


async def _client_lifetime() -> AsyncIterator[aiohttp.ClientSession]:
    """A solver has no teardown, but an event loop closes its generators as it ends."""
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),  # Inspect bounds the rows in flight
        cookie_jar=aiohttp.DummyCookieJar(),  # one row must not shape the next
        timeout=aiohttp.ClientTimeout(),
    ) as client:
        yield client


@cache
def _proxy(scheme: str, host: str) -> str | None:
    """aiohttp's own look-up starts a thread for every request."""
    return None if proxy_bypass(host) else getproxies().get(scheme)


def _same_service(first: URL, then: URL) -> bool:
    ports = (first.port, then.port)
    upgraded = (first.scheme, then.scheme, ports) == ("http", "https", (80, 443))
    same_port = first.scheme == then.scheme and first.port == then.port
    return first.host == then.host and (same_port or upgraded)


def _retry_after(header: str) -> float | None:
    """Seconds, or a date."""
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
