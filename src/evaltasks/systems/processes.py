"""Starting a project's programs so that none outlives the run."""

import atexit
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import Process

from evaltasks.common.errors import UserError
from evaltasks.privacy.masking import mask_error
from evaltasks.systems import watchdog

PYTHON_VARIABLE = "EVALTASKS_PYTHON"
"""Names the project's own interpreter, where evaltasks is installed apart from its packages."""
KEPT_ERROR_BYTES = 2**16
SHOWN_ERROR_CHARACTERS = 240


def words_of(command: Sequence[str]) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]


def portable(words: Sequence[str], root: Path) -> list[str]:
    """The command as it is in every checkout, though `sys.executable` is another path in each."""
    return [Path(words[0]).name, *(word.removeprefix(f"{root}{os.sep}") for word in words[1:])]


def find_program(system: str, name: str, root: Path) -> str:
    """The path of a program that is on the PATH, or is named from the project root."""
    if name == sys.executable:
        name = os.environ.get(PYTHON_VARIABLE) or name
    is_path = Path(name).name != name
    if not (found := shutil.which(root / name if is_path else name)):
        place = "from the project root, or it is not executable" if is_path else "on the PATH"
        raise UserError(f"{system}: there is no program {name} {place}")
    return str(found)


@asynccontextmanager
async def child_process(
    words: Sequence[str], root: Path, environment: Mapping[str, str], **streams: Any
) -> AsyncIterator[Process]:
    """A process in a group of its own. An exception inside kills it, with its children."""
    _watchdog()
    process = await anyio.open_process(
        words,
        cwd=root,
        env={**os.environ, **environment} if environment else None,
        start_new_session=True,
        **streams,
    )
    _tell(f"+{process.pid}")
    try:
        yield process
    except BaseException:
        watchdog.kill_group(process.pid)
        raise
    finally:
        with anyio.CancelScope(shield=True):
            await process.aclose()
        if not watchdog.signal_group(process.pid, 0):  # else it left children, to end with the run
            _tell(f"-{process.pid}")


async def stop(process: Process) -> None:
    """Ask it and its children to end, and kill those that do not."""
    watchdog.signal_group(process.pid, signal.SIGTERM)
    with anyio.move_on_after(watchdog.GRACE_SECONDS):
        await process.wait()
    watchdog.kill_group(process.pid)


def how_it_ended(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with {code}"


def last_words(output: bytes) -> str:
    """`: ` and the end of a program's output, where a traceback has its cause."""
    said = " ".join(mask_error(output.decode(errors="replace")).split())
    if len(said) > SHOWN_ERROR_CHARACTERS:
        said = "..." + said[-SHOWN_ERROR_CHARACTERS:].partition(" ")[2]
    return said and f": {said}"


def _tell(line: str) -> None:
    pipe = _watchdog().stdin
    assert pipe
    with suppress(BrokenPipeError):
        pipe.write(f"{line}\n".encode())


@cache
def _watchdog() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", watchdog.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,  # Ctrl-C, or a kill of our group, must not take it along
    )
    atexit.register(_dismiss, process)
    return process


def _dismiss(process: subprocess.Popen[bytes]) -> None:
    # A fork of ours may still hold its input open. It goes on by itself after a Ctrl-C.
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        process.communicate(timeout=watchdog.GRACE_SECONDS + 1)
