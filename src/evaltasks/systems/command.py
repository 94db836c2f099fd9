"""A system that is a program in any language."""

import os
import shlex
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, Process
from inspect_ai.solver import Solver, solver

from evaltasks.common.errors import UserError
from evaltasks.privacy.masking import mask_error
from evaltasks.project.root import project_root
from evaltasks.systems.placeholders import as_text, fill_json
from evaltasks.systems.reply import SystemFailure
from evaltasks.systems.request import Request
from evaltasks.systems.shapes import (
    MAX_REPLY_BYTES,
    TOO_LARGE,
    ReplyShape,
    check_body,
    decoded,
)
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver

KEPT_ERROR_BYTES = 2**16
SHOWN_ERROR_CHARACTERS = 240


@solver
def command_system(
    command: Sequence[str],
    *,
    body: Mapping[str, Any] | None = None,
    answer: str | None = None,
    retrieved: str | None = None,
    context: str | None = None,
    tool_calls: str | None = None,
    sources: Sequence[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Solver:
    """Run a program for each row: the input on its stdin, and text or a JSON reply on its stdout.

    Args:
        command: The program and its arguments. It starts in the project root, with no shell.
        body: JSON to send in place of the bare input, with `{input}` or `{messages}` in it.
        answer: Where its JSON has the answer, in JMESPath.
        retrieved: Where its JSON has the ids.
        context: Where its JSON has the retrieved texts.
        tool_calls: Where its JSON has the tool calls.
        sources: Globs of the program's files. Without them it always counts as changed.
        timeout: Seconds after which a row fails, and its program is killed.
    """
    root = project_root()
    words = shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    program = _program(words, root)
    template = "{input}" if body is None else check_body("command_system", body)
    paths = {"answer": answer, "retrieved": retrieved, "context": context, "tool_calls": tool_calls}
    shape = ReplyShape("command_system", paths)

    async def call(request: Request) -> object:
        given = as_text(fill_json(template, request.values)).encode()
        code, out, errors = await _run([program, *words[1:]], given, root)
        if code or not out.strip():
            raise SystemFailure(_why(code, errors))
        return shape.read(decoded(out).replace("\r\n", "\n"))

    # `sys.executable` is another path in each checkout.
    portable = [Path(words[0]).name, *(word.removeprefix(f"{root}{os.sep}") for word in words[1:])]
    info = system_info(shlex.join(portable), [portable, template, paths], root, sources)
    return system_solver(call, info, timeout)


def _program(words: list[str], root: Path) -> str:
    if not words or any("{input}" in word for word in words):
        raise UserError(
            'command_system takes a program and its arguments, such as ["node", "bot.js"]. '
            "The program reads each row's input from stdin"
        )
    is_path = Path(words[0]).name != words[0]
    if not (found := shutil.which(root / words[0] if is_path else words[0])):
        place = "from the project root, or it is not executable" if is_path else "on the PATH"
        raise UserError(f"command_system: there is no program {words[0]} {place}")
    return str(found)


async def _run(words: list[str], given: bytes, root: Path) -> tuple[int, bytes, bytes]:
    out, errors = bytearray(), bytearray()
    async with await anyio.open_process(words, cwd=root, start_new_session=True) as process:
        assert process.stdout and process.stderr
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(_feed, process, given)
                group.start_soon(_keep_the_end, process.stderr, errors)
                async for chunk in process.stdout:
                    out += chunk
                    if len(out) > MAX_REPLY_BYTES:
                        group.cancel_scope.cancel()
                        break
            if len(out) > MAX_REPLY_BYTES:
                raise SystemFailure(TOO_LARGE)
            return await process.wait(), bytes(out), bytes(errors)
        except BaseException:
            _kill_with_its_children(process)
            raise


async def _feed(process: Process, given: bytes) -> None:
    assert process.stdin
    with suppress(anyio.BrokenResourceError, ConnectionError):  # it need not read it all
        async with process.stdin:
            await process.stdin.send(given)


async def _keep_the_end(stream: ByteReceiveStream, kept: bytearray) -> None:
    async for chunk in stream:
        kept += chunk
        del kept[:-KEPT_ERROR_BYTES]


def _kill_with_its_children(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _why(code: int, errors: bytes) -> str:
    """A traceback ends in its cause. Secrets go first, since a cut one would not be recognised."""
    said = " ".join(mask_error(errors.decode(errors="replace")).split())
    if len(said) > SHOWN_ERROR_CHARACTERS:
        said = "..." + said[-SHOWN_ERROR_CHARACTERS:].partition(" ")[2]
    ended = f"exited with {code}" if code > 0 else f"was killed by signal {-code}"
    return f"the program {ended if code else 'printed nothing'}{f': {said}' if said else ''}"
