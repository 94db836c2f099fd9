"""One incident."""

from dataclasses import dataclass, field
from typing import Literal

from evaltasks.tools.monitor.trace import Input

TRACES_NAMED = 5


@dataclass(slots=True)
class Example:
    trace: str
    time: float
    input: Input
    answer: str | None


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
