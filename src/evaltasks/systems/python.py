"""A system that is a Python function."""

from collections.abc import Sequence
from pathlib import Path

from inspect_ai.solver import Solver, solver

from evaltasks.calls.gateway.environment import gateway_environment
from evaltasks.project.root import project_root
from evaltasks.systems.function import ProjectFunction, Target
from evaltasks.systems.solver import DEFAULT_TIMEOUT, system_info, system_solver
from evaltasks.systems.unasked import unless_scoring_only


@solver
@unless_scoring_only
def python_system(
    target: Target,
    *,
    setup: Target | None = None,
    python: str | Path | None = None,
    gateway: bool = False,
    sources: Sequence[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Solver:
    """Call `module:function`, sync or async, with each row's input and its variables by name.

    Args:
        target: The function, named from the project root. A generator streams its answer.
        setup: A function or context manager, sync or async, that runs once and is not timed.
        python: The project's own interpreter, such as `.venv/bin/python`, to run both in.
        gateway: Send its calls to a model through the gateway, which replays and meters them.
        sources: Globs of files that it depends on, besides the project's modules that it imports.
        timeout: Seconds after which a row fails.
    """
    root = project_root()
    function = ProjectFunction(
        target, root, setup, python, gateway_environment() if gateway else {}
    )
    settings = [function.name, setup] if isinstance(setup, str) else function.name
    info = system_info(function.name, settings, root, sources, function.modules)
    return system_solver(function.answer, info, timeout, prepare=function.ready, gateway=gateway)
