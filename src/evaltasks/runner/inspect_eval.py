"""Inspect's `eval`, on the event loop that all passes of a run share."""

import os
from typing import Any

from inspect_ai import eval_async
from inspect_ai.log import EvalLog
from inspect_ai.util import display_type

from evaltasks.systems.lifetime import run_async

DISPLAY_VARIABLE = "INSPECT_DISPLAY"


def inspect_eval(task: Any, **options: Any) -> list[EvalLog]:
    """`eval` itself would start a loop for each pass, and close a system's connections with it."""
    _choose_no_display()
    return run_async(eval_async(task, **options))


def _choose_no_display() -> None:
    """`eval_async` takes no `display`. Inspect reads it from the environment when first asked."""
    before = os.environ.get(DISPLAY_VARIABLE)
    os.environ[DISPLAY_VARIABLE] = "none"
    display_type()
    if before is None:
        del os.environ[DISPLAY_VARIABLE]
    else:
        os.environ[DISPLAY_VARIABLE] = before
