"""What the gate finds of one metric, and of one row."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["pass", "inconclusive", "regressed", "error"]
MILDEST_FIRST: tuple[Verdict, ...] = ("pass", "inconclusive", "regressed", "error")
Unit = Literal["score", "seconds", "usd"]


@dataclass
class MetricResult:
    name: str
    candidate: float
    baseline: float | None = None
    """None, like the figures of the change, when the baseline has no such scores."""
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """One-sided, before the correction."""
    verdict: Verdict = "pass"
    reasons: list[str] = field(default_factory=list)
    unit: Unit = "score"
    rows: int = 0
    worse: int = 0
    better: int = 0
    unscored: int = 0
    not_applicable: int = 0
    since_anchor: float | None = None
    detectable_drop: float | None = None
    too_few_rows: bool = False
    """No drop, however large, could have been told from noise."""
    rows_to_settle: int | None = None
    beyond_noise: bool = False
    """It failed, and no repeat could change that."""


@dataclass
class RowChange:
    """A row that got worse, on the metric that matters most. A holdout row has no text."""

    id: str
    metric: str
    baseline: float | None
    candidate: float
    why: str
    question: str | None
    was: str | None
    now: str | None
    critical: bool


def worst(rulings: Iterable[Verdict]) -> Verdict:
    return max(rulings, key=MILDEST_FIRST.index, default="pass")
