"""Calling a project's function: its arguments, its setup and a streamed answer.

Under `python=` this file runs as a program in the project's own interpreter. So it imports only
the standard library, and works on Python 3.9.
"""

from __future__ import annotations

import asyncio
import dataclasses
import importlib
import inspect
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial, reduce
from typing import Any

BLOCKED_CODES = ("content_filter", "content_policy_violation")
"""The error codes with which Azure and OpenAI refuse a request for its content."""


class Misfit(Exception):
    """The function does not take what a row gives it."""


class Host:
    """One function. `in_thread` runs a blocking callable without holding up the event loop."""

    def __init__(
        self, function: Callable[..., Any], in_thread: Callable[[Any], Awaitable[Any]]
    ) -> None:
        self._function, self._in_thread = function, in_thread
        self._is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(
            function
        )
        try:
            self._names = set(inspect.signature(function).parameters)
            # A decorator may supply some of the arguments itself.
            self._signature = inspect.signature(function, follow_wrapped=False)
        except (TypeError, ValueError):  # a function written in C may not say
            self._names, self._signature = set(), inspect.signature(lambda *_, **__: None)

    async def call(
        self, arguments: list[Any], required: dict[str, Any], offered: dict[str, Any]
    ) -> tuple[Any, float | None]:
        """The reply, and the seconds until a streamed one began.

        It gets each of `required` as a keyword argument, and those of `offered` that it names.
        """
        keywords = {name: offered[name] for name in offered.keys() & self._names} | required
        try:
            self._signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise Misfit(str(error)) from None
        stream = _Stream()
        call = partial(self._function, *arguments, **keywords)
        try:
            result = call() if self._is_async else await self._in_thread(lambda: stream.of(call()))
            result = await result if inspect.isawaitable(result) else result
            return await stream.of_async(result), stream.first_token
        except Exception as error:
            if getattr(error, "code", None) not in BLOCKED_CODES:
                raise
            return {"answer": "", "refusal": "content_filter"}, None

    @asynccontextmanager
    async def set_up(self, setup: Any) -> AsyncIterator[None]:
        """Run a function, or hold a context manager open, whether sync or async."""
        if inspect.isasyncgenfunction(setup):
            setup = asynccontextmanager(setup)
        elif inspect.isgeneratorfunction(setup):
            setup = contextmanager(setup)
        is_manager = hasattr(type(setup), "__enter__") or hasattr(type(setup), "__aenter__")
        made = setup if is_manager else await self._where_it_runs(setup)
        made = await made if inspect.isawaitable(made) else made
        async with AsyncExitStack() as stack:
            if hasattr(made, "__aenter__"):
                await stack.enter_async_context(made)
            elif hasattr(made, "__enter__"):
                await self._where_it_runs(made.__enter__)
                leave = partial(made.__exit__, None, None, None)
                stack.push_async_callback(self._where_it_runs, leave)
            yield

    async def _where_it_runs(self, work: Callable[[], Any]) -> Any:
        """What an async function will use must be made on its loop; a sync setup may start one."""
        return work() if self._is_async else await self._in_thread(work)


class _Stream:
    """Gathers what a generator yields: pieces of the answer, and dicts of the other fields."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._pieces: list[str] = []
        self._fields: dict[str, Any] = {}
        self.first_token: float | None = None

    def of(self, result: Any) -> Any:
        if not inspect.isgenerator(result):
            return result
        for piece in result:
            self._add(piece)
        return self._reply()

    async def of_async(self, result: Any) -> Any:
        if not inspect.isasyncgen(result):
            return result
        async for piece in result:
            self._add(piece)
        return self._reply()

    def _add(self, piece: Any) -> None:
        if isinstance(piece, dict):
            self._fields.update(piece)
        elif piece:
            self.first_token = self.first_token or time.monotonic() - self._started
            self._pieces.append(piece)

    def _reply(self) -> dict[str, Any]:
        return {"answer": "".join(self._pieces), **self._fields}


def find(target: str) -> Any:
    module, _, attribute = target.partition(":")
    return reduce(getattr, attribute.split("."), importlib.import_module(module))


def described(error: BaseException) -> dict[str, Any]:
    """An exception as JSON. Of a task group's exceptions, the first is the cause."""
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    while "ExceptionGroup" in type(error).__name__:
        error = error.exceptions[0]  # type: ignore[attr-defined]
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "message": str(error),
        "frames": [(one.filename, one.lineno) for one in traceback.extract_tb(error.__traceback__)],
        "traceback": text,
    }


def _plain(value: Any) -> Any:
    if isinstance(value, (set, frozenset)):
        raise TypeError("the reply holds a set, which has another order in each run")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    for method in ("model_dump", "dict", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    return getattr(value, "value", str(value))


async def _in_daemon_thread(work: Callable[[], Any]) -> Any:
    """A function that hangs must not keep the process alive, as it would in an executor."""
    from concurrent.futures import Future

    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def _serve(
    host: Host, setup: str, read: Callable[[], str], send: Callable[..., None]
) -> None:
    """Answer one JSON line with another. A line with only an id cancels that call."""
    calls: dict[int, asyncio.Task[None]] = {}

    async def answer(number: int, call: list[Any]) -> None:
        try:
            send(id=number, reply=await host.call(*call))
        except (Exception, SystemExit) as error:
            send(id=number, error=described(error))
        finally:
            del calls[number]

    async with host.set_up(find(setup) if setup else lambda: None):
        send(id=0, reply=None)
        while line := await _in_daemon_thread(read):
            asked = json.loads(line)
            if "call" in asked:
                calls[asked["id"]] = asyncio.ensure_future(answer(asked["id"], asked["call"]))
            elif asked["id"] in calls:
                calls[asked["id"]].cancel()


def main(target: str, setup: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # end with no traceback; the parent reports it
    # The project's own prints and reads must not meet the calls and their replies.
    calls, replies = os.fdopen(os.dup(0), encoding="ascii"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:0] = [os.getcwd(), os.path.abspath("src")]  # noqa: PTH100, PTH109

    def send(**message: Any) -> None:
        print(json.dumps(message, default=_plain), file=replies, flush=True)

    try:
        asyncio.run(_serve(Host(find(target), _in_daemon_thread), setup, calls.readline, send))
    except (Exception, SystemExit) as error:
        with suppress(OSError):
            send(id=0, error=described(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
