"""A project's own Python function, as a system or a retriever."""

import math
import os
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, chdir
from pathlib import Path
from typing import Any

import anyio

from evaltasks.calls.budget import RunFault
from evaltasks.common.errors import UserError
from evaltasks.project.root import import_function, put_on_import_path, relative_name
from evaltasks.systems.crash import crash_of
from evaltasks.systems.host import Host, Misfit, find
from evaltasks.systems.interpreter import Interpreter, interpreter
from evaltasks.systems.lifetime import started
from evaltasks.systems.processes import PYTHON_VARIABLE, find_program
from evaltasks.systems.request import Request

Target = str | Callable[..., Any]


class ProjectFunction:
    """A function in this process, or with `python` in the project's own interpreter."""

    def __init__(
        self,
        target: Target,
        root: Path,
        setup: Target | None = None,
        python: str | Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.name = _name_of(target)
        self._root, self._setup, self._environment = root, setup, environment or {}
        parts = [target, setup] if setup else [target]
        if python := python or os.environ.get(PYTHON_VARIABLE):
            self._python: str | None = find_program("python", str(python), root)
            files = [_file_by_name(part, root) for part in parts]
        else:
            os.environ.update(self._environment)  # a client reads its address as it is imported
            with chdir(root):  # Inspect loads a task in its folder; a module may read files
                function = import_function(target, root) if isinstance(target, str) else target
                self._setup = setup and _setup_in(setup, root)
            self._python, self._host = None, Host(function, _in_thread)
            files = list(map(_file_of, parts))
        ours = (file for file in files if file and file.is_file() and file.is_relative_to(root))
        self.modules = list(dict.fromkeys(relative_name(file, root) for file in ours))

    async def ready(self) -> Host | Interpreter:
        """Start the interpreter and run the setup, unless this run has done so."""
        if self._python:
            key = (self._python, self.name, self._setup, self._root)
            remote: Interpreter = await started(key, self._start, lambda held: held.alive)
            return remote
        if self._setup:
            await started(self._setup, self._start)
        return self._host

    async def answer(self, request: Request) -> object:
        """Call it as the system, which must take every variable."""
        arguments = [] if request.input == "" and request.vars else [request.input]
        offered = {"conversation_id": request.conversation_id}
        reply, request.first_token = await self._call(arguments, request.vars, offered)
        return reply

    async def __call__(self, question: str, request: Request | None = None) -> Any:
        """Call it as a retriever, which gets the variables that it names."""
        return (await self._call([question], {}, request.vars if request else {}))[0]

    async def _call(
        self, arguments: list[Any], required: dict[str, Any], offered: dict[str, Any]
    ) -> Any:
        try:
            return await (await self.ready()).call(arguments, required, offered)
        except Misfit as misfit:
            wanted = ", ".join(["input"] * len(arguments) + [f"{name}=" for name in required])
            raise RunFault(
                f"{self.name} cannot be called as ({wanted}): {misfit}. "
                "A row's variables are passed as keyword arguments"
            ) from None

    @asynccontextmanager
    async def _start(self) -> AsyncIterator[Any]:
        async with AsyncExitStack() as stack:
            try:
                value = await stack.enter_async_context(
                    interpreter(self._python, self.name, self._named, self._root, self._environment)
                    if self._python
                    else self._host.set_up(self._setup)
                )
            except (Exception, SystemExit) as error:
                cause = crash_of(error).summary(self._root)
                raise RunFault(f"{self.name} could not start: {cause}") from None
            yield value

    @property
    def _named(self) -> str | None:
        return _name_of(self._setup) if self._setup else None


async def _in_thread(work: Callable[[], Any]) -> Any:
    """The rows in flight are bounded already, and a thread that hangs must not hold up others."""
    no_limit = anyio.CapacityLimiter(math.inf)
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=no_limit)


def _name_of(target: Target) -> str:
    if isinstance(target, str):
        return target
    return str(getattr(target, "__qualname__", type(target).__qualname__))


def _setup_in(setup: Target, root: Path) -> Any:
    """A context manager need not be callable, which is all that `import_function` would find."""
    if not isinstance(setup, str):
        return setup
    put_on_import_path(root)
    try:
        found = find(setup)
    except Exception, SystemExit:
        found = None
    is_manager = hasattr(found, "__enter__") or hasattr(found, "__aenter__")
    return found if is_manager else import_function(setup, root)


def _file_of(target: Target) -> Path | None:
    if isinstance(target, str):
        file = getattr(sys.modules[target.partition(":")[0]], "__file__", None)
    else:
        file = getattr(getattr(target, "__code__", None), "co_filename", None)
    return Path(file).resolve() if file else None


def _file_by_name(target: Target, root: Path) -> Path | None:
    """Where the module is, without importing it here."""
    if not isinstance(target, str) or not all(target.partition(":")):
        raise UserError(
            f"{_name_of(target)} is to run in the project's own interpreter (python= or "
            f'{PYTHON_VARIABLE}), so name it as "module:function"'
        )
    path = target.partition(":")[0].replace(".", "/")
    names = (f"{folder}{path}{end}" for folder in ("", "src/") for end in ("/__init__.py", ".py"))
    return next(((root / name).resolve() for name in names if (root / name).is_file()), None)
