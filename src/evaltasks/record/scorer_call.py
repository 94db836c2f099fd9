"""The scorers of a run, as its task named them."""

import re
from dataclasses import dataclass
from typing import Any

ABSOLUTE_FILE = re.compile(r"(?:[A-Za-z]:)?(?:[/\\][\w .@+-]+)+[/\\](?P<name>[\w .@+-]+\.\w+)")


@dataclass(slots=True, frozen=True)
class ScorerCall:
    """A scorer's registered name, and the arguments that it was given."""

    name: str
    options: dict[str, Any]


@dataclass(slots=True, frozen=True)
class ScorerCode:
    """The project's code behind one of its own scorers."""

    hash: str
    """Covers the definitions that the scorer reaches, and the files that they name."""
    reads_columns: bool = False


def portable(options: Any) -> Any:
    """The options with each absolute path cut to its file's name, which any checkout shares."""
    if isinstance(options, dict):
        return {name: portable(value) for name, value in options.items()}
    if isinstance(options, list):
        return list(map(portable, options))
    found = ABSOLUTE_FILE.fullmatch(options) if isinstance(options, str) else None
    return found["name"] if found else options
