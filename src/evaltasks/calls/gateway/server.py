"""The gateway's server. It has a thread of its own, since a system's client may block its loop."""

import asyncio
import json
import secrets
import socket
import threading
import time
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web

from evaltasks.calls.budget import RunFault
from evaltasks.calls.gateway.apis import (
    ModelRequest,
    drop_the_request,
    read_request,
    said_in,
    usage_in,
    with_the_request,
)
from evaltasks.calls.gateway.forwarding import Received, forward, refusal
from evaltasks.calls.gateway.providers import KEYS, OLLAMA_PORT, Route
from evaltasks.calls.gateway.replies import read_reply, write_reply
from evaltasks.calls.gateway.rows import OpenRow, no_row, row_of
from evaltasks.calls.gateway.shared import Answered, SharedReplies
from evaltasks.calls.models import BEHIND_THE_GATEWAY, NO_KEY, missing_key
from evaltasks.calls.ollama import served_digest
from evaltasks.calls.request_key import request_key, server_at, those_that_matter
from evaltasks.calls.session import Session
from evaltasks.common.hashing import digest
from evaltasks.common.inspect_quirks import REQUEST_ID_HEADER
from evaltasks.privacy.secrets import SHORTEST_GUESSED_SECRET
from evaltasks.record.recorded_call import RecordedCall, strings_in, text_of

MAX_REQUEST_BYTES = 512 * 2**20
MAX_KEPT_BYTES = 256 * 2**10
SILENT_SECONDS = 900
CARRY_A_KEY = ("authorization", "x-api-key", "api-key", "x-goog-api-key", "key")
NOT_RETRIED = 402
"""No client tries again after this status."""


class Gateway:
    """Listens on loopback, under a path that only this run's systems are told."""

    def __init__(self) -> None:
        self.session: Session | None = None
        """Pays for the calls that belong to no row, such as those of a system's setup."""
        self._pass: tuple[Session | None, SharedReplies] = None, SharedReplies()
        self._routes: dict[str, Route] = {}
        self._token = secrets.token_hex(16)
        self._digests: dict[tuple[str, ...], asyncio.Task[str | None]] = {}
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._base = f"http://127.0.0.1:{listener.getsockname()[1]}/{self._token}"
        threading.Thread(target=asyncio.run, args=(self._serve(listener),), daemon=True).start()

    def address_of(self, route: Route) -> str:
        """The URL that stands for this route's server from now on."""
        name = digest([route.provider, route.upstream], 8)
        self._routes = self._routes | {name: route}  # the server's thread may be reading it
        BEHIND_THE_GATEWAY[f"{self._base}/{name}"] = route.upstream
        return f"{self._base}/{name}"

    async def _serve(self, listener: socket.socket) -> None:
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=60, sock_read=SILENT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        await web.SockSite(runner, listener, backlog=1024).start()
        self._forever = asyncio.Event()
        await self._forever.wait()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        _, token, name, path = [*request.raw_path.split("/", 3), "", "", ""][:4]
        is_ours = token.isascii() and secrets.compare_digest(token, self._token)
        if not (is_ours and (route := self._routes.get(name))):
            return refusal(404, "it serves only the systems of its own run")
        url = route.url(path)
        # Inspect's own calls, such as a judge's, are metered where they are made.
        if request.method != "POST" or REQUEST_ID_HEADER in request.headers:
            if _has_no_key(request):
                return refusal(401, str(_missing_key(route, route.provider)))
            return await forward(self._client, request, url, lambda _: None)
        asked = read_request(route.provider, request.path, await request.read())
        headers = those_that_matter(request.headers)
        key = request_key(server_at(url), await self._digest(route, asked), headers, asked.body)
        row = row_of(key, (text for _, text in strings_in(asked.body)))
        if not (row := row or (no_row(self.session) if self.session else None)):
            return await forward(self._client, request, url, lambda _: None)
        if asked.replayable and (kept := row.tape.replay(key)):
            return _sent_again(kept, asked, row)
        try:
            if _has_no_key(request):
                raise _missing_key(route, asked.model)
            async with self._shared(row, asked).turn(row.tape, key) as turn:
                if isinstance(turn, RecordedCall):
                    return _sent_again(turn, asked, row)
                return await self._ask(request, url, asked, key, row, turn)
        except RunFault as fault:
            row.tape.fault = str(fault)
            return refusal(NOT_RETRIED, str(fault))

    def _shared(self, row: OpenRow, asked: ModelRequest) -> SharedReplies:
        """Each pass has a session of its own, and is a new draw."""
        if not (asked.replayable and row.tape.row_id):
            return SharedReplies()
        if self._pass[0] is not row.tape.session:
            self._pass = row.tape.session, SharedReplies()
        return self._pass[1]

    async def _ask(
        self,
        request: web.Request,
        url: str,
        asked: ModelRequest,
        key: str,
        row: OpenRow,
        answered: Answered,
    ) -> web.StreamResponse:
        tape = row.tape
        budget, prices = tape.session.budget, tape.session.policy.prices
        tape.keeps_replies &= not asked.continues

        def record(received: Received) -> None:
            if received.status >= 300:
                return
            reply, ended = read_reply(received.content_type, b"".join(received.chunks))
            usage = usage_in(asked, reply, prices)
            usage.seconds = time.monotonic() - started
            budget.charge(asked.model, usage)
            row.add_clues(said_in(reply) if reply else ())
            usable = asked.replayable and ended and received.whole
            kept = _to_keep(reply, request) if reply and usable else None
            began = received.first_chunk if reply and "json" not in reply else None
            first_token = began and round(began, 4)
            tape.record(key, asked.model, kept, usage, first_token)
            answered.set_result(tape.calls[-1])

        likely = budget.guess(asked.model, asked.size, asked.max_tokens, prices)
        async with budget.reserve(asked.model, likely):
            with tape.asking():
                started = time.monotonic()
                return await forward(self._client, request, url, record)

    async def _digest(self, route: Route, asked: ModelRequest) -> str | None:
        """Which weights an Ollama tag stands for, through its own API or through OpenAI's."""
        server = urlsplit(route.upstream).netloc
        ollamas = (one.upstream for one in self._routes.values() if one.provider == "ollama")
        if not (
            any(urlsplit(url).netloc == server for url in ollamas)
            or server.endswith(f":{OLLAMA_PORT}")
        ):
            return None
        name = asked.model.partition("/")[2]
        place = (route.upstream, name, self.session.started if self.session else "")
        if place not in self._digests:
            self._digests[place] = asyncio.create_task(served_digest(route.upstream, name))
        return await self._digests[place]


def _sent_again(call: RecordedCall, asked: ModelRequest, row: OpenRow) -> web.Response:
    row.add_clues(said_in(call.reply))
    content_type, body = write_reply(with_the_request(call.reply, asked))
    return web.Response(body=body, content_type=content_type)


def _to_keep(reply: dict[str, Any], request: web.Request) -> dict[str, Any] | None:
    """A client's key need not come from the environment, so the request's own are looked for."""
    drop_the_request(reply)
    if len(json.dumps(reply)) > MAX_KEPT_BYTES:
        return None
    sent = (request.headers.get(name) or request.query.get(name, "") for name in CARRY_A_KEY)
    keys = [key for one in sent if len(key := one.rpartition(" ")[2]) >= SHORTEST_GUESSED_SECRET]
    said = text_of(reply)
    return None if any(key in said for key in keys) else reply


def _has_no_key(request: web.Request) -> bool:
    return any(NO_KEY in text for text in (request.query_string, *request.headers.values()))


def _missing_key(route: Route, model: str) -> RunFault:
    return missing_key(model, KEYS.get(route.provider, ("its API key",))[0])
