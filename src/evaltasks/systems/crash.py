"""An exception in the project's own code: what it was, where, and its traceback."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.project.root import relative_name
from evaltasks.systems.host import described

_OURS = Path(__file__).parents[1]


class Crash(Exception):
    """An exception as `host.described` gives it, from this interpreter or another."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        super().__init__(f"{error['kinds'][0]}: {error['message']}")
        self._frames: list[tuple[str, int]] = error["frames"]
        self.traceback: str = error["traceback"]

    def summary(self, root: Path, secrets: Mapping[str, str] | None = None) -> str:
        """`KeyError: 'plan' (bot.py:12)`, masked, with the deepest line of the project's own."""
        cause = one_line(mask_error(str(self), secrets), 300)
        for name, line in reversed(self._frames):
            file = root / name
            foreign = "site-packages" in file.parts or file.is_relative_to(_OURS)
            if not foreign and file.is_relative_to(root) and file.is_file():
                return f"{cause} ({relative_name(file, root)}:{line})"
        return cause


def crash_of(error: BaseException) -> Crash:
    return error if isinstance(error, Crash) else Crash(described(error))
