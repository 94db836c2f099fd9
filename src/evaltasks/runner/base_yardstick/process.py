"""The command's end of the base's process."""

import pickle
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from evaltasks.project.export import top_of

COMMAND = ("-P", "-m", __package__)


class CannotMeasure(Exception):
    """The base's yardstick cannot be used. The message says why."""


class BaseProcess:
    def __init__(self, checkout: Path, environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, *COMMAND],
            cwd=checkout,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def call(self, asked: object) -> Any:
        calls, answers = self._process.stdin, self._process.stdout
        assert calls and answers
        try:
            pickle.dump(asked, calls)
            calls.flush()
            answer = pickle.load(answers)
        except EOFError, BrokenPipeError:
            raise CannotMeasure(f"its process ended with {self._process.wait()}") from None
        except (ImportError, AttributeError) as error:
            raise CannotMeasure(f"its rows hold objects of its own code ({error})") from None
        if isinstance(answer, str):
            raise CannotMeasure(answer)
        return answer

    def close(self) -> None:
        """Its logs are written and its verdicts kept by the time it answers."""
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass


def import_path(root: Path, checkout: Path) -> list[str]:
    """Ours, with the checkout's folders in place of the repository's.

    A project is often installed as editable, and the base's scorers must not get its modules.
    """
    top = top_of(root)
    theirs = checkout.parents[len(root.relative_to(top).parts) - 1] if root != top else checkout
    paths = [Path(entry).resolve() for entry in sys.path]
    moved = [theirs / path.relative_to(top) for path in paths if path.is_relative_to(top)]
    first = [checkout, checkout / "src", *moved]
    return [str(path) for path in (*filter(Path.is_dir, first), *paths)]
