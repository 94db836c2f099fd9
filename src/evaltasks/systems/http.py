"""A system that is an HTTP service."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from inspect_ai.solver import Solver, solver

from evaltasks.project.root import project_root
from evaltasks.systems.environment import Environment
from evaltasks.systems.placeholders import fill_json
from evaltasks.systems.reply import SystemFailure
from evaltasks.systems.request import Request
from evaltasks.systems.shapes import ReplyShape, check_body, decoded
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver

if TYPE_CHECKING:
    from evaltasks.systems.service import Response


@solver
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
    sources: Sequence[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Solver:
    """Send each row's input to a service, by default as a POST of `{"input": ...}`.

    Args:
        url: `${NAME}` in it is read from the environment.
        headers: `${NAME}` in a value is read from the environment.
        body: The JSON to send, with `{input}` or `{messages}` where the row goes.
        method: With GET, the body's fields are the query.
        answer: Where the reply has it, in JMESPath, such as `choices[0].message.content`.
        retrieved: Where the reply has the ids, such as `sources[].id`.
        context: Where the reply has the retrieved texts.
        tool_calls: Where the reply has the tool calls.
        sources: Globs of the service's files. Without them it always counts as changed.
        timeout: Seconds after which a row fails.
    """
    from evaltasks.systems.service import Service  # only tasks that need aiohttp pay its import

    template = {"input": "{input}"} if body is None else check_body("http_system", body)
    paths = {"answer": answer, "retrieved": retrieved, "context": context, "tool_calls": tool_calls}
    shape = ReplyShape("http_system", paths)
    environment = Environment("http_system")
    address = environment.url(url)
    sent = {name: environment.header(name, str(value)) for name, value in (headers or {}).items()}
    redact = environment.redactor()
    service = Service(address, method.upper(), sent, timeout, redact)

    async def call(request: Request) -> object:
        try:
            response = await service.ask(fill_json(template, request.values))
            request.usage.seconds = response.seconds
            return _reply_in(response, shape)
        except SystemFailure as failure:
            raise type(failure)(redact(str(failure))) from None

    settings = [url, method.upper(), dict(headers or {}), template, paths]
    info = system_info(url, settings, project_root(), sources)
    # The service times each try by itself.
    return system_solver(call, info, timeout=None, secrets=environment.secrets)


def _reply_in(response: "Response", shape: ReplyShape) -> object:
    if not 200 <= response.status < 300:
        wait = response.headers.get("Retry-After")
        said = response.body.decode(errors="replace") or "no body"
        raise SystemFailure(
            f"HTTP {response.status}{f', Retry-After {wait}' if wait else ''}: {said}"
        )
    if response.content_type in ("text/event-stream", "application/x-ndjson"):
        raise SystemFailure("the reply is a stream: ask the service for a whole one")
    text = decoded(response.body, response.charset)
    # A login page or a site's catch-all route answers 200 too.
    if text.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        raise SystemFailure("the reply is a web page: check the URL and the credentials")
    if not text.strip():
        raise SystemFailure(f"HTTP {response.status} with no body")
    return shape.read(text, is_json=response.content_type.endswith("json"))
