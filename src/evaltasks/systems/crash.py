"""An exception in the project's own code: what it was, where, and its traceback."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from evaltasks.project.root import relative_name

_OURS = Path(__file__).parents[1]


class Crash(Exception):
    """Its message is the type and the text. `frames` are files and lines, outermost first."""

    def __init__(self, cause: str, frames: Sequence[tuple[str, int | None]], text: str) -> None:
        super().__init__(cause)
        self.frames, self.traceback = frames, text

    def place(self, root: Path) -> str:
        """` (bot.py:12)`: the deepest line of the project's own. Empty where it has none."""
        for name, line in reversed(self.frames):
            file = root / name
            foreign = "site-packages" in file.parts or file.is_relative_to(_OURS)
            if not foreign and file.is_relative_to(root) and file.is_file():
                return f" ({relative_name(file, root)}:{line})"
        return ""


def crash_of(error: BaseException) -> Crash:
    """Of a task group's exceptions, the first is the cause."""
    if isinstance(error, Crash):
        return error
    first = error
    while isinstance(first, BaseExceptionGroup):
        first = first.exceptions[0]
    frames = [(one.filename, one.lineno) for one in traceback.extract_tb(first.__traceback__)]
    text = "".join(traceback.format_exception(error))
    return Crash(f"{type(first).__name__}: {first}", frames, text)
