"""What a comparison finds. Each of its reports renders a `Decision`."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from evaltasks.record.metric import Scale
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage
from evaltasks.stats.intervals import Interval
from evaltasks.stats.sign_flip import TIE

PEOPLE = "people"
Respect = Literal["quality", "time", "cost"]


@dataclass
class Figure:
    """A metric's value with its 95% interval. One that is no mean has none."""

    mean: float
    low: float | None
    high: float | None
    rows: int

    @property
    def interval(self) -> Interval | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


@dataclass
class RunSummary:
    """One line of the table. A figure that is not known is None, never zero."""

    name: str
    metrics: dict[str, Figure]
    median_seconds: float | None = None
    p95_seconds: float | None = None
    longest_answer: int | None = None
    """In characters."""
    tokens_per_answer: float | None = None
    usd_per_answer: float | None = None
    failed: int = 0
    model: str | None = None
    model_digest: str | None = None
    people_estimated: bool = False
    """Only a sample of its answers has labels."""
    beaten_by: list[str] = field(default_factory=list)
    beaten_on: dict[str, list[Respect]] = field(default_factory=dict)
    """For each run that beats it, in what that is clearly better."""
    logs: list[str] = field(default_factory=list)


@dataclass
class Difference:
    """`ahead` minus `behind`. Where the direction is not known, the higher run is `ahead`."""

    metric: str
    ahead: str
    behind: str
    delta: float
    low: float | None
    high: float | None
    better: int
    worse: int
    p: float
    """Two-sided, before the correction."""
    p_corrected: float = 1.0
    real: bool = False

    @property
    def moved(self) -> bool:
        return bool(self.better or self.worse) or abs(self.delta) > TIE


@dataclass
class Duel:
    """What a judge made of two runs' answers. Each row is in one of the five counts."""

    a: str
    b: str
    a_wins: int = 0
    b_wins: int = 0
    ties: int = 0
    order_decided: int = 0
    no_verdict: int = 0
    identical: int = 0
    """The ties that needed no judge."""
    forfeits: int = 0
    """The wins that needed no judge, because the other system failed."""
    a_share: Figure | None = None
    """Of the rows that one of them won."""
    first_slot: Figure | None = None
    """Of the judge's replies that named a winner."""
    p: float = 1.0
    p_corrected: float = 1.0
    winner: str | None = None
    """None when the lead may be noise."""
    error: str | None = None


@dataclass
class Pairwise:
    judge: str
    duels: list[Duel]
    usage: Usage


@dataclass
class Cascade:
    fast: str
    slow: str
    checks: list[str]
    escalated: Figure
    standing: RunSummary


@dataclass
class Decision:
    """With no runs, it was refused, and `errors` says why."""

    task: str = ""
    rows: int = 0
    alpha: float | None = None
    runs: list[RunSummary] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    date: str = field(default_factory=lambda: datetime.now(UTC).date().isoformat())
    pairwise: Pairwise | None = None
    cascades: list[Cascade] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    scales: dict[str, Scale] = field(default_factory=dict)
    """Each metric's direction and range."""
    records: list[Run] = field(default_factory=list, repr=False)
    """Every row, in the order of `runs`, for a report that shows them all."""

    @property
    def metrics(self) -> list[str]:
        names = dict.fromkeys(name for run in self.runs for name in run.metrics)
        return sorted(names, key=lambda name: name == PEOPLE)
