"""The scorers of a run, as its task named them."""

from dataclasses import dataclass
from typing import Any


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
