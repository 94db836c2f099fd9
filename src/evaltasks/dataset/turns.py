"""A row's conversation: the later turns, and a simulated user's goal.

Each is read from a sample's metadata, so it works on a plain Inspect dataset too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from evaltasks.common.validation import explain
from evaltasks.dataset import cells
from evaltasks.dataset.row import Expected

FORM = 'should be text, or {"input": ..., "expected": {...}}'


@dataclass(frozen=True)
class Turn:
    """What the user says next, and what the reply to just that is held against."""

    input: str
    expected: Expected | None = None


def turns_of(metadata: Mapping[str, Any]) -> list[Turn]:
    """The turns after the input. A cell holds one a line, or JSON. A fault is a ValueError."""
    given = cells.column(metadata, "turns")
    if isinstance(given, str) and not given.replace(".", "").isdecimal():
        given = cells.lines(given, "turns")
    if not isinstance(given, list | None):
        raise ValueError("turns: should be a list of what the user says next")
    return [_turn(one, number) for number, one in enumerate(given or (), 1)]


def goal_of(metadata: Mapping[str, Any]) -> str | None:
    """What a simulated user wants from the conversation."""
    given = cells.column(metadata, "goal")
    return given.strip() or None if isinstance(given, str) else None


def _turn(given: Any, number: int) -> Turn:
    parts = given if isinstance(given, dict) else {"input": given}
    said = parts.get("input")
    if not isinstance(said, str | int | float) or not str(said).strip():
        raise ValueError(f"turns: turn {number} {FORM}")
    if unknown := sorted(map(str, parts.keys() - {"input", "expected"})):
        raise ValueError(f"turns: turn {number} has the key {unknown[0]}; it {FORM}")
    expected = parts.get("expected")
    if expected is None:
        return Turn(str(said))
    try:
        keys = expected if isinstance(expected, dict) else {"reference": expected}
        return Turn(str(said), Expected.model_validate(keys))
    except ValidationError as error:
        raise ValueError(f"turns: turn {number}: expected: {explain(error)}") from None
