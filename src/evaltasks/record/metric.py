"""What a run knows of each of its metrics."""

from dataclasses import dataclass
from typing import Literal

from evaltasks.common.policy import Better, MetricRule
from evaltasks.record.sources import Sources

LEAK_METRIC = "pii_leak"
Kind = Literal["score", "reduced", "rate", "figure"]
"""How a metric comes about.

- `score`: a scorer gives it to each epoch of a row.
- `reduced`: an epoch reducer, such as `pass_k`, gives it to a row. Each epoch holds the row's.
- `rate`: the task's own metric over the whole set, which is a mean of what it gives each row.
- `figure`: any other metric of the task's. Each row holds the figure of its whole log.
"""


@dataclass(slots=True, frozen=True)
class MetricInfo:
    definition: str = ""
    """Hashes the scorer's settings; for a judge, its rubric and model."""
    judged: bool = False
    judge: str | None = None
    scale: tuple[int, int] | None = None
    threshold: float | None = None
    not_run: str | None = None
    """Why not, and how to turn it on."""
    sources: Sources | None = None
    """A project's rubric file."""
    waived: bool = False
    """It did not run, and the command was asked to do without it."""
    better: Better | None = None
    """None when the direction is not known."""
    range: tuple[float, float] | None = None
    version: int = 1
    """Rises when a release changes what one of our scorers gives."""
    kind: Kind = "score"
    source: str | None = None
    """The score from which a metric of another kind is made."""
    declared: bool = True
    """False for a score whose mean the task does not ask for, since it has metrics of its own."""
    slices: tuple[str, ...] = ()
    """The columns by which the task groups it."""

    @property
    def on_failure(self) -> float:
        """What a row scores when the system failed. A policy's direction can still correct it."""
        return Scale(self.better, self.range).worst or 0.0


@dataclass(slots=True, frozen=True)
class Scale:
    """Which way a metric is better, and between which values it lies. None is not known."""

    better: Better | None = None
    range: tuple[float, float] | None = None

    @property
    def sign(self) -> int:
        """A change times this is a gain. 1 where the direction is not known."""
        return -1 if self.better == "lower" else 1

    @property
    def best(self) -> float | None:
        return self.range[self.better == "higher"] if self.better and self.range else None

    @property
    def worst(self) -> float | None:
        return self.range[self.better == "lower"] if self.better and self.range else None

    def size(self, baseline: float) -> float:
        """What a limit is a share of: the range, or the baseline's value where there is none."""
        return self.range[1] - self.range[0] if self.range else abs(baseline)


def scale_of(info: MetricInfo | None, rule: MetricRule | None = None) -> Scale:
    """A metric's scale: as the policy declares it, else as its scorer does.

    Where neither gives a direction, a floor alone implies higher and a ceiling alone lower.
    """
    info, rule = info or MetricInfo(), rule or MetricRule()
    implied: Better | None = None
    if (rule.floor is None) != (rule.ceiling is None):
        implied = "lower" if rule.floor is None else "higher"
    return Scale(rule.better or info.better or implied, rule.range or info.range)
