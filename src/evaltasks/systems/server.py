"""Starting a service for the length of a run."""

import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import anyio
from anyio.abc import Process

from evaltasks.calls.budget import RunFault
from evaltasks.common.errors import UserError
from evaltasks.systems import processes
from evaltasks.systems.lifetime import started
from evaltasks.systems.service import answers

FREE_PORT = "{port}"
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class _Running:
    alike: object
    port: str
    child: Process
    output: IO[bytes]


class Server:
    """The command that serves a URL. `{port}` in both stands for a free port."""

    def __init__(
        self,
        command: Sequence[str],
        url: str,
        root: Path,
        timeout: float,
        environment: Mapping[str, str],
    ) -> None:
        if not (words := processes.words_of(command)):
            raise UserError('http_system: start takes a command, such as ["node", "server.js"]')
        self.settings = processes.portable(words, root)
        self._words = (processes.find_program("http_system", words[0], root), *words[1:])
        parts = urlsplit(url)
        self._origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self._root, self._timeout, self._environment = root, timeout, environment

    async def ready(self) -> str:
        """The port that was free, once the service answers. Two tasks share one that is alike."""
        return (await self._running()).port

    async def death(self) -> str | None:
        """How it ended, if it has."""
        running = await self._running()
        with anyio.move_on_after(POLL_SECONDS):  # its connections close a moment sooner
            code = await running.child.wait()
            return f"the service {processes.how_it_ended(code)}{_last_words(running.output)}"
        return None

    async def _running(self) -> _Running:
        alike = (self._words, self._root, bool(self._environment))
        # Another command for the same fixed address takes the place of the one before.
        key = (self._origin, alike if FREE_PORT in self._origin else None)
        return await started(key, lambda: self._serving(alike), lambda held: held.alike == alike)

    @asynccontextmanager
    async def _serving(self, alike: object) -> AsyncIterator[_Running]:
        port = _free_port() if FREE_PORT in self._origin else ""
        origin = self._origin.replace(FREE_PORT, port)
        if await answers(origin):  # it may be an older version, which would be measured instead
            raise RunFault(
                f"something already answers at {origin}. Stop it, or write {FREE_PORT} in the "
                "URL and in start= to have a free port chosen"
            )
        words = [word.replace(FREE_PORT, port) if port else word for word in self._words]
        environment = {**self._environment, **({"PORT": port} if port else {})}
        with tempfile.TemporaryFile() as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            async with processes.child_process(words, self._root, environment, **streams) as child:
                with anyio.move_on_after(self._timeout) as waiting:
                    while child.returncode is None and not await answers(origin):
                        await anyio.sleep(POLL_SECONDS)
                if waiting.cancelled_caught or child.returncode is not None:
                    why = self._why_not(child.returncode, origin)
                    raise RunFault(f"the service {why}{_last_words(output)}")
                yield _Running(alike, port, child, output)
                await processes.stop(child)

    def _why_not(self, code: int | None, origin: str) -> str:
        if code is None:
            return f"did not answer at {origin} within {self._timeout:g} s"
        ended = f"{processes.how_it_ended(code)} before it answered"
        return ended if code else f"{ended} (it must stay in the foreground)"


def _last_words(output: IO[bytes]) -> str:
    output.seek(max(0, output.seek(0, 2) - processes.KEPT_ERROR_BYTES))
    return processes.last_words(output.read())


def _free_port() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])
