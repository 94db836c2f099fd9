"""A system that is a Python function."""

from collections.abc import Sequence

from inspect_ai.solver import Solver, solver

from evaltasks.project.root import project_root
from evaltasks.systems.function import ProjectFunction, Target
from evaltasks.systems.request import Request
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver


@solver
def python_system(
    target: Target, *, sources: Sequence[str] | None = None, timeout: float = DEFAULT_TIMEOUT
) -> Solver:
    """Call `module:function`, sync or async, with each row's input.

    Args:
        target: The function, named from the project root.
        sources: Globs of files that it depends on, besides the project's modules that it imports.
        timeout: Seconds after which a row fails.
    """
    root = project_root()
    function = ProjectFunction(target, root)

    async def call(request: Request) -> object:
        return await function(request.input)

    info = system_info(function.name, function.name, root, sources, function.modules)
    return system_solver(call, info, timeout)
