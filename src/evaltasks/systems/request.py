"""What a system is asked."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from evaltasks.calls.session import Session
from evaltasks.record.usage import Usage

Input = str | list[dict[str, str]]


@dataclass
class Request:
    """All that a system is told. It never holds what is expected."""

    id: str
    epoch: int
    input: Input
    session: Session
    usage: Usage = field(default_factory=Usage)
    """Set by a system that calls a model through `generate`."""
    timed: bool = True
    """Cleared by a replay, whose speed says nothing about the system."""


Call = Callable[[Request], Awaitable[object]]
