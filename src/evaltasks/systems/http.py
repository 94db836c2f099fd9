"""A system that is an HTTP service."""

import json
import string
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

from inspect_ai.solver import Solver, solver

from evaltasks.calls.gateway.environment import gateway_environment
from evaltasks.common.errors import UserError
from evaltasks.common.streams import STREAM_TYPE
from evaltasks.project.root import project_root
from evaltasks.record.turns import FILTERED
from evaltasks.systems.body import Body
from evaltasks.systems.environment import Environment
from evaltasks.systems.host import BLOCKED_CODES
from evaltasks.systems.placeholders import fill, placeholders, standing_alone
from evaltasks.systems.reply import Reply, SystemFailure
from evaltasks.systems.request import Request
from evaltasks.systems.shapes import ReplyShape, decoded
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver
from evaltasks.systems.stream import StreamReader
from evaltasks.systems.unasked import unless_scoring_only
lazy from evaltasks.systems.server import FREE_PORT, Server
lazy from evaltasks.systems.service import Response, Sent, Service

_for_url = partial(quote, safe="")
_for_header = partial(quote, safe=f"{string.punctuation} ")


@solver
@unless_scoring_only
def http_system(
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: Mapping[str, Any] | None = None,
    method: str = "POST",
    answer: str | None = None,
    retrieved: str | None = None,
    context: str | None = None,
    tool_calls: str | None = None,
    state: str | None = None,
    usage: str | None = None,
    metadata: str | None = None,
    model: str | None = None,
    cost: str | None = None,
    start: Sequence[str] | None = None,
    gateway: bool = False,
    sources: Sequence[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Solver:
    """Send each row to a service, by default as a POST of `{"input": ..., "vars": {...}}`.

    The reply may be whole, or a stream of server-sent events or JSON lines.

    Args:
        url: `${NAME}` in it is read from the environment, and `{plan}` is a variable of the row.
        headers: Their values are filled in like the URL.
        body: The JSON to send, with `{input}` or `{messages}` where the row goes.
        method: With GET, the body's fields are the query.
        answer: Where the reply has it, in JMESPath, such as `choices[0].message.content`. In a
            stream, where an event has a piece of it.
        retrieved: Where the reply has the ids, such as `sources[].id`.
        context: Where the reply has the retrieved texts.
        tool_calls: Where the reply has the tool calls.
        state: Where the reply has the state after the turn.
        usage: Where the reply has the token counts.
        metadata: Where the reply has anything else to keep, such as a link to its trace.
        model: Where the reply names the model.
        cost: Where the reply has its cost in US dollars.
        start: A command that starts the service. It is stopped when the run ends. `{port}` in it
            and in the URL stands for a free port.
        gateway: Send its calls to a model through the gateway, which replays and meters them.
        sources: Globs of the service's files. Without them it always counts as changed.
        timeout: Seconds after which a row fails, or a service that is starting is given up.
    """
    root = project_root()
    environment = Environment("http_system")
    address = environment.url(url, has_free_port=start is not None)
    heads = {name: environment.header(name, str(value)) for name, value in (headers or {}).items()}
    if gateway and start is None:
        raise UserError(
            "http_system: gateway=True needs start=[...], since only a service that it starts "
            "can be pointed at the gateway"
        )
    routes = gateway_environment() if gateway else {}
    server = None if start is None else Server(start, address, root, timeout, routes)
    named = placeholders([address.replace(f":{FREE_PORT}", ""), heads])
    sent = Body("http_system", body, named)
    shape = ReplyShape(
        "http_system",
        {"answer": answer, "retrieved": retrieved, "context": context, "tool_calls": tool_calls}
        | {"state": state, "usage": usage, "metadata": metadata, "model": model, "cost": cost},
    )
    streams = StreamReader(shape)
    redact = environment.redactor()
    service = Service(method.upper(), timeout, redact)

    async def call(request: Request) -> object:
        values = request.values
        port = await server.ready() if server else ""
        place = _url(address.replace(f":{FREE_PORT}", f":{port}") if port else address, values)
        filled = {name: _header(name, value, values) for name, value in heads.items()}
        try:
            response = await service.ask(Sent(place, filled, sent.filled(request)))
            request.usage.seconds = response.seconds
            return _reply_in(response, request, shape, streams)
        except SystemFailure as failure:
            cause = (await server.death() if server else None) or str(failure)
            raise type(failure)(redact(cause)) from None

    template = {"input": "{input}"} if body is None else body
    settings = [url, method.upper(), dict(headers or {}), template, shape.settings]
    info = system_info(url, [*settings, server.settings] if server else settings, root, sources)
    return system_solver(
        call,
        info,
        timeout=None,  # the service times each try by itself
        secrets=environment.secrets,
        placeholders=sent.names,
        required=named | standing_alone(body),
        prepare=server.ready if server else None,
        gateway=gateway,
    )


def _url(template: str, values: Mapping[str, Any]) -> str:
    url = fill(template, values, _for_url)
    if url != template and not {".", ".."}.isdisjoint(urlsplit(url).path.split("/")):
        raise SystemFailure("a variable is . or .., which a URL's path cannot hold as text")
    return url


def _header(name: str, template: str, values: Mapping[str, Any]) -> str:
    """What a header cannot carry is percent-encoded. In a cookie, `;` would begin another."""
    return fill(template, values, _for_url if name.lower() == "cookie" else _for_header)


def _reply_in(
    response: Response, request: Request, shape: ReplyShape, streams: StreamReader
) -> object:
    if not 200 <= response.status < 300:
        return _refusal_in(response)
    if STREAM_TYPE.fullmatch(response.content_type):
        reply, first = streams.read(response.body, response.content_type, response.is_framed)
        request.first_token = response.seconds_until(first.end) if first else None
        return reply
    text = decoded(response.body, response.charset)
    # A login page or a site's catch-all route answers 200 too.
    if text.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        raise SystemFailure("the reply is a web page: check the URL and the credentials")
    if not text.strip():
        raise SystemFailure(f"HTTP {response.status} with no body")
    if response.content_type == "text/plain" and "Transfer-Encoding" in response.headers:
        request.first_token = response.seconds_until(1)
    return shape.read(text, is_json=response.content_type.endswith("json"))


def _refusal_in(response: Response) -> Reply:
    """A content filter's 400 is a refusal. Any other error fails the row."""
    said = response.body.decode(errors="replace") or "no body"
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if response.status == 400 and json.loads(said)["error"]["code"] in BLOCKED_CODES:
            return Reply(refusal=FILTERED)
    wait = response.headers.get("Retry-After")
    raise SystemFailure(f"HTTP {response.status}{f', Retry-After {wait}' if wait else ''}: {said}")
