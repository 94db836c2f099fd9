"""A project's function in the project's own interpreter, with packages that are not ours."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from evaltasks.systems import host, watchdog
from evaltasks.systems.crash import Crash
from evaltasks.systems.processes import child_process, how_it_ended, stop
from evaltasks.systems.reply import MAX_REPLY_BYTES, TOO_LARGE, SystemFailure

# Run as a file, `host.py` would put our `http.py` before the standard library's.
RUN_HOST = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
START = 0
"""The id under which the interpreter says that it is ready."""


class Interpreter:
    """Our end of `host.py`, with the same `call` as a `Host` in this process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._numbers = itertools.count(START + 1)
        self._writing = anyio.Lock()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {START: asyncio.Future()}
        self._ended: str | None = None

    @property
    def alive(self) -> bool:
        return self._ended is None

    async def call(self, *call: Any) -> Any:
        if self._ended:
            raise SystemFailure(self._ended)
        number = next(self._numbers)
        self._waiting[number] = asyncio.Future()
        try:
            await self._send(id=number, call=call)
            return await self.reply_to(number)
        except asyncio.CancelledError:
            with anyio.move_on_after(1, shield=True):
                await self._send(id=number)
            raise

    async def reply_to(self, number: int) -> Any:
        try:
            answered = await self._waiting[number]
        finally:
            del self._waiting[number]
        if not (error := answered.get("error")):
            return answered["reply"]
        for kind in (host.Misfit, SystemFailure):
            if kind.__name__ in error["kinds"]:
                raise kind(error["message"])
        raise Crash(error)

    async def listen(self) -> None:
        """Hand each reply to the call that waits for it, until the interpreter ends."""
        assert self._process.stdout
        lines = BufferedByteReceiveStream(self._process.stdout)
        try:
            while True:
                answered = json.loads(await lines.receive_until(b"\n", MAX_REPLY_BYTES))
                if (waiting := self._waiting.get(answered["id"])) and not waiting.done():
                    waiting.set_result(answered)
        except anyio.IncompleteRead:
            self._ended = f"the interpreter {how_it_ended(await self._process.wait())}"
        except anyio.DelimiterNotFound:
            self._ended = TOO_LARGE
        except ValueError:
            self._ended = "the interpreter printed something of its own as it started"
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_exception(SystemFailure(self._ended))

    async def _send(self, **message: Any) -> None:
        assert self._process.stdin
        async with self._writing:
            with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, ConnectionError):
                await self._process.stdin.send(f"{json.dumps(message)}\n".encode())


@asynccontextmanager
async def interpreter(
    python: str, target: str, setup: str | None, root: Path, environment: Mapping[str, str]
) -> AsyncIterator[Interpreter]:
    """Start it, and wait until it has imported the function and run the setup."""
    words = [python, "-c", RUN_HOST, host.__file__, target, setup or ""]
    async with child_process(words, root, environment, stderr=None) as process:
        remote = Interpreter(process)
        listening = asyncio.create_task(remote.listen())
        try:
            await remote.reply_to(START)
            yield remote
            assert process.stdin
            await process.stdin.aclose()  # which tells it to leave the setup and exit
            with anyio.move_on_after(watchdog.GRACE_SECONDS):
                await process.wait()
            await stop(process)
        finally:
            listening.cancel()
