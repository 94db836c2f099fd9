"""One thing that the gate holds: a score, a figure over the whole set, a time or a cost."""

from dataclasses import dataclass, field
from typing import Literal

from evaltasks.common.policy import MetricRule, Percentage, Policy
from evaltasks.gate.metric_result import Unit
from evaltasks.gate.use import TOLERANCE, Use
from evaltasks.record.metric import Scale
from evaltasks.record.run import Attempt, RowRecord

Summary = Literal["mean", "ratio", "quantile", "macro_f1", "figure"]
"""How rows become the metric's value.

A `ratio` is a mean over rows that the answers choose, as precision is. A `figure` is known only for
a whole log.
"""


@dataclass(frozen=True)
class Metric:
    name: str
    scale: Scale
    score: str | None = None
    """The score of an attempt that it reads, unless it reads a `use`."""
    use: Use | None = None
    summary: Summary = "mean"
    rule: MetricRule = field(default_factory=MetricRule)
    tag: str | None = None
    ends: tuple[float, float] = (0.0, 1.0)
    """Its range or, with none, the lowest and highest values seen."""
    source: str | None = None
    """The score from which it is made, if it is not that score's mean."""
    compared: bool = True
    """False when it is held only to its floor and ceiling."""
    columns: tuple[str, ...] = ()
    """Each of their values is a slice."""
    ruled_tags: frozenset[str] = frozenset()
    """The tags that are held to a rule of their own, and so not tested as slices."""

    @property
    def label(self) -> str:
        return self.name if self.tag is None else f"{self.name}[{self.tag}]"

    @property
    def unit(self) -> Unit:
        return self.use.unit if self.use else "score"

    @property
    def span(self) -> float:
        """One row's worth."""
        return self.ends[1] - self.ends[0] or 1.0

    @property
    def worst(self) -> float | None:
        return Scale(self.scale.better, self.ends).worst

    @property
    def by_row(self) -> bool:
        """Whether it is a mean of scores, so that the rules about rows and slices apply."""
        return self.summary == "mean" and self.use is None

    def of(self, attempt: Attempt) -> float | None:
        """A failure scores the worst, which only here is known with the policy's direction."""
        if self.use:
            value: float | None = getattr(attempt, self.use.field)
            return value
        value = attempt.scores.get(self.score or "")
        if attempt.failure and self.source is None and value is not None:
            return self.worst
        return value

    def values(self, attempts: list[Attempt]) -> list[float]:
        return [value for one in attempts if (value := self.of(one)) is not None]

    def value(self, row: RowRecord) -> float | None:
        """The mean over the epochs that have one."""
        if len(row.attempts) == 1:
            return self.of(row.attempts[0])
        values = self.values(row.attempts)
        return sum(values) / len(values) if values else None

    def covers(self, *sides: RowRecord) -> bool:
        """A tag counts from either side, so that a change cannot untag its way out."""
        return self.tag is None or any(self.tag in row.tags for row in sides)

    def limits(self, policy: Policy, baseline: float) -> tuple[float, float | None]:
        """The tolerance and the hard limit, as amounts of the metric."""
        size = self.scale.size(baseline)

        def amount(given: float) -> float:
            return given * size if self.use or isinstance(given, Percentage) else given

        default = (TOLERANCE if self.use else policy.tolerance) * size
        tolerance = default if self.rule.tolerance is None else amount(self.rule.tolerance)
        if self.rule.hard_limit is not None:
            return tolerance, amount(self.rule.hard_limit)
        if self.use or self.summary == "macro_f1":
            return tolerance, None  # a slow machine, or one row of a rare class, would reach it
        # It blocks with no test, so a baseline near zero must not bring it within the noise.
        # Nor must it stop a metric short of a wide tolerance.
        return tolerance, max(policy.hard_limit * max(size, self.span), tolerance)
