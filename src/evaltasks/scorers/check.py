"""A check takes a `Case` and gives an `Outcome`. It knows nothing of Inspect."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from evaltasks.dataset.row import Expected
from evaltasks.record.run import JudgeVerdict
from evaltasks.record.usage import Usage


@dataclass(slots=True)
class Case:
    """All that a check sees of one row and the reply to it."""

    question: str
    answer: str
    expected: Expected = field(default_factory=Expected)
    retrieved: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    tool_calls: list[Any] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Outcome:
    """What a check made of one case."""

    value: float | None
    """Within the scorer's range. None is unscored, which never passes."""
    explanation: str
    applicable: bool = True
    verdict: JudgeVerdict | None = None
    usage: Usage | None = None
    fault: str | None = None
    parts: dict[str, float] = field(default_factory=dict)
    """The score of each named part, such as a field. The gate tests each as a slice."""
    classes: tuple[str, str] | None = None
    """A classifier's expected class, and the one given."""


def not_applicable(why: str) -> Outcome:
    """The row has nothing to check."""
    return Outcome(None, f"not applicable: {why}", applicable=False)


Check = Callable[[Case], Outcome | Awaitable[Outcome]]
