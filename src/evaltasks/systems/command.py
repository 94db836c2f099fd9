"""A system that is a program in any language."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, Process
from inspect_ai.solver import Solver, solver

from evaltasks.calls.budget import RunFault
from evaltasks.calls.gateway.environment import gateway_environment
from evaltasks.common.errors import UserError
from evaltasks.project.root import project_root
from evaltasks.systems import processes
from evaltasks.systems.body import Body
from evaltasks.systems.placeholders import as_text, fill, placeholders, standing_alone
from evaltasks.systems.reply import MAX_REPLY_BYTES, TOO_LARGE, SystemFailure
from evaltasks.systems.request import Request
from evaltasks.systems.shapes import ReplyShape, decoded
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver
from evaltasks.systems.unasked import unless_scoring_only

INTERPRETER = re.compile(r"[a-z]{0,2}sh|python[\d.]*|node|deno|bun|ruby|perl|php|cmd|powershell")
RUNS_CODE = re.compile(r"-[a-zA-Z]{0,3}[cepr]|--eval|/[cC]|-Command")
OPTION = re.compile(r"-[-A-Za-z]")


@solver
@unless_scoring_only
def command_system(
    command: Sequence[str],
    *,
    body: Mapping[str, Any] | None = None,
    answer: str | None = None,
    retrieved: str | None = None,
    context: str | None = None,
    tool_calls: str | None = None,
    state: str | None = None,
    usage: str | None = None,
    metadata: str | None = None,
    model: str | None = None,
    cost: str | None = None,
    gateway: bool = False,
    sources: Sequence[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Solver:
    """Run a program for each row: the input on its stdin, and text or a JSON reply on its stdout.

    Args:
        command: The program and its arguments, which may hold variables such as `{plan}`. It
            starts in the project root, with no shell.
        body: JSON to send in place of the input, with `{input}` or `{messages}` in it.
        answer: Where its JSON has the answer, in JMESPath.
        retrieved: Where its JSON has the ids.
        context: Where its JSON has the retrieved texts.
        tool_calls: Where its JSON has the tool calls.
        state: Where its JSON has the state after the turn.
        usage: Where its JSON has the token counts.
        metadata: Where its JSON has anything else to keep.
        model: Where its JSON names the model.
        cost: Where its JSON has the cost in US dollars.
        gateway: Send its calls to a model through the gateway, which replays and meters them.
        sources: Globs of the program's files. Without them it always counts as changed.
        timeout: Seconds after which a row fails, and its program is killed.
    """
    root = project_root()
    words = processes.words_of(command)
    if not words or any("{input}" in word for word in words):
        raise UserError(
            'command_system takes a program and its arguments, such as ["node", "bot.js"]. '
            "The program reads each row's input from stdin"
        )
    program = processes.find_program("command_system", words[0], root)
    arguments = Arguments(program, words[1:])
    sent = Body("command_system", body, arguments.names)
    shape = ReplyShape(
        "command_system",
        {"answer": answer, "retrieved": retrieved, "context": context, "tool_calls": tool_calls}
        | {"state": state, "usage": usage, "metadata": metadata, "model": model, "cost": cost},
    )
    environment = gateway_environment() if gateway else {}

    async def call(request: Request) -> object:
        bare = body is None and request.vars.keys() <= arguments.names
        given = as_text(request.input if bare else sent.filled(request)).encode()
        code, out, errors = await _run(
            [program, *arguments.filled(request)], given, root, environment
        )
        if code or not out.strip():
            ended = processes.how_it_ended(code) if code else "printed nothing"
            why = f"the program {ended}{processes.last_words(errors)}"
            raise SystemFailure(why, errors.decode(errors="replace"))
        return shape.read(decoded(out).replace("\r\n", "\n"))

    named = processes.portable(words, root)
    settings = [named, "{input}" if body is None else body, shape.settings]
    info = system_info(shlex.join(named), settings, root, sources)
    return system_solver(
        call, info, timeout, placeholders=sent.names, required=standing_alone(body), gateway=gateway
    )


class Arguments:
    """A program's arguments. A variable in one stays text: never code, and never an option."""

    def __init__(self, program: str, words: Sequence[str]) -> None:
        self._words = words
        line = [program, *words]
        self._scripts = {at for at in range(len(words)) if _takes_a_script(line[: at + 1])}
        self.names = placeholders([w for at, w in enumerate(words) if at not in self._scripts])

    def filled(self, request: Request) -> list[str]:
        values = {"conversation_id": request.conversation_id, **request.vars}
        return [self._word(at, values) for at in range(len(self._words))]

    def _word(self, at: int, values: Mapping[str, Any]) -> str:
        written = self._words[at]
        if (word := fill(written, values)) == written:
            return word
        if at in self._scripts:
            raise RunFault(
                f"command_system: a variable in the script after {self._words[at - 1]} would run "
                "as code. Pass it as an argument of its own"
            )
        if OPTION.match(word) and not written.startswith("-") and "--" not in self._words[:at]:
            raise SystemFailure(
                f"{written} would be read as an option: write --name={written}, or put -- before it"
            )
        return word


def _takes_a_script(before: Sequence[str]) -> bool:
    """Whether these words end as `sh -c` or `node --eval` do."""
    program = next((word for word in reversed(before[:-1]) if not word.startswith("-")), "")
    name = Path(program).name.lower().removesuffix(".exe")
    return bool(INTERPRETER.fullmatch(name) and RUNS_CODE.fullmatch(before[-1]))


async def _run(
    words: list[str], given: bytes, root: Path, environment: Mapping[str, str]
) -> tuple[int, bytes, bytes]:
    out, errors = bytearray(), bytearray()
    async with processes.child_process(words, root, environment) as process:
        assert process.stdout and process.stderr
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


async def _feed(process: Process, given: bytes) -> None:
    assert process.stdin
    with suppress(anyio.BrokenResourceError, ConnectionError):  # it need not read it all
        async with process.stdin:
            await process.stdin.send(given)


async def _keep_the_end(stream: ByteReceiveStream, kept: bytearray) -> None:
    async for chunk in stream:
        kept += chunk
        del kept[: -processes.KEPT_ERROR_BYTES]
