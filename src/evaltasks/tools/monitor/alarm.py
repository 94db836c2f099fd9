"""One incident."""

from dataclasses import dataclass, field
from typing import Any, Literal

from evaltasks.tools.monitor.trace import Input, Trace, question_of

TRACES_NAMED = 5


@dataclass(slots=True)
class Example:
    trace: str
    time: float
    input: Input
    answer: str | None
    vars: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, trace: Trace) -> Example:
        return cls(trace.id, trace.time or 0.0, trace.input or "", trace.answer, trace.vars)

    @property
    def question(self) -> str:
        """Empty when there is nothing to review."""
        return question_of(self.input, self.vars)


@dataclass
class Alarm:
    kind: Literal["quality", "model", "cohort"]
    metric: str | None
    trace: str
    """The one that tipped the evidence."""
    time: float
    since: float
    before: float
    """In the reference period: the mean score, or the model's or the cohort's share of traces."""
    after: float
    count: int
    """The traces that `after` covers."""
    read: list[str]
    direction: Literal["down", "up"] = "down"
    """Which way the score moved."""
    was: str | None = None
    """The model that lost traffic."""
    models: list[str] = field(default_factory=list)
    """The ones that gained it."""
    words: list[str] = field(default_factory=list)
    """What sets a cohort apart. Like `examples`, these are customers' text."""
    examples: list[Example] = field(default_factory=list)
    golden_rows: int | None = None
    golden_rows_alike: int | None = None
    status: Literal["open", "recovered", "accepted"] = "open"
    shown: bool = False
    delivered: bool = False
