"""One line of progress on stderr. Inspect's own display would bury the verdict."""

import sys
import time
from collections.abc import Callable

from inspect_ai import Task, task_with
from inspect_ai.solver import TaskState

SECONDS_BETWEEN_LINES = 15
SECONDS_BETWEEN_REDRAWS = 0.1


def row_counter(loaded: Task, label: str) -> Callable[[], None]:
    """`counter` for the rows of a task, in all its epochs."""
    return counter(len(loaded.dataset) * (loaded.epochs or 1), label)


def counter(total: int, label: str) -> Callable[[], None]:
    """Show the line, and give the function to call as each row ends."""
    redraws = sys.stderr.isatty()
    pause = SECONDS_BETWEEN_REDRAWS if redraws else SECONDS_BETWEEN_LINES
    done, shown = 0, time.monotonic()

    def show() -> None:
        line = f"{label}: {done:,} of {total:,} rows"
        sys.stderr.write(f"\x1b[K{line}\r" if redraws else f"{line}\n")

    def count_row() -> None:
        nonlocal done, shown
        done += 1
        if time.monotonic() - shown >= pause:
            shown = time.monotonic()
            show()

    show()
    return count_row


def with_progress(loaded: Task, count_row: Callable[[], None]) -> Task:
    own_cleanup = loaded.cleanup

    async def cleanup(state: TaskState) -> None:
        count_row()
        if own_cleanup:
            await own_cleanup(state)

    return task_with(loaded, cleanup=cleanup)


def clear_progress() -> None:
    if sys.stderr.isatty():
        sys.stderr.write("\x1b[K")
        sys.stderr.flush()
