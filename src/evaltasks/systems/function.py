"""A project's own Python function, as a system or a retriever."""

import inspect
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio

from evaltasks.project.root import import_function, relative_name

Target = str | Callable[..., Any]


class ProjectFunction:
    def __init__(self, target: Target, root: Path) -> None:
        if isinstance(target, str):
            self._function = import_function(target, root)
            self.name = target
            file = getattr(sys.modules[target.partition(":")[0]], "__file__", None)
        else:
            self._function = target
            self.name = getattr(target, "__qualname__", type(target).__qualname__)
            file = getattr(getattr(target, "__code__", None), "co_filename", None)
        path = Path(file).resolve() if file else root
        in_project = path.is_file() and path.is_relative_to(root)
        self.modules = [relative_name(path, root)] if in_project else []

    async def __call__(self, argument: object) -> Any:
        if inspect.iscoroutinefunction(self._function):
            return await self._function(argument)
        # Inspect already bounds the samples in flight, and a thread that hangs must not hold up
        # the others, so there is no second limit.
        result = await anyio.to_thread.run_sync(
            self._function,
            argument,
            abandon_on_cancel=True,
            limiter=anyio.CapacityLimiter(math.inf),
        )
        return await result if inspect.isawaitable(result) else result
