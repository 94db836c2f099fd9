"""Keeps the garbage collector away from objects that stay.

Importing Inspect makes some 400,000 of them. Looking through them costs a second in a run, and
another as the process ends.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

WHILE_IMPORTING = (500_000, 20, 100)
WHILE_EVALUATING = (50_000, 2, 10)


@contextmanager
def tuned() -> Iterator[None]:
    """For the command's own process."""
    gc.set_threshold(*WHILE_IMPORTING)
    try:
        yield
    finally:
        freeze_libraries()


@contextmanager
def building() -> Iterator[None]:
    """For a step that makes many objects and keeps them, in any process."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def import_for_an_eval() -> None:
    """Inspect imports these once an eval has started, which is too late to freeze them."""
    for name in ("acp", "openai"):
        with suppress(ImportError):
            import_module(name)


def freeze_libraries() -> None:
    """Call this before any of a project's code runs. Only the first call inside `tuned` acts.

    What is frozen is never finalized, so a file that the project left open would lose its end.
    """
    if gc.get_threshold()[0] == WHILE_IMPORTING[0]:
        gc.freeze()
        gc.set_threshold(*WHILE_EVALUATING)
