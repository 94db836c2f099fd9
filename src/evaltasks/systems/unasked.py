"""Loading a task only for its rows and scorers, whose system may need what is no longer there."""

import functools
from collections.abc import Callable
from contextvars import ContextVar

from inspect_ai.solver import Solver, generate

scoring_only: ContextVar[bool] = ContextVar("evaltasks scoring only", default=False)
"""Set in the process that runs the base's task file."""


def unless_scoring_only[**P](system: Callable[P, Solver]) -> Callable[P, Solver]:
    """A system's factory that imports, reads and starts nothing where it will not be asked."""

    @functools.wraps(system)
    def factory(*arguments: P.args, **options: P.kwargs) -> Solver:
        return generate() if scoring_only.get() else system(*arguments, **options)

    return factory
