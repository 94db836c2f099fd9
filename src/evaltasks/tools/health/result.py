"""What the checks look at, and what they find."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from evaltasks.baselines.history import HistoryEntry
from evaltasks.common.policy import MetricRule, Policy
from evaltasks.dataset.holdout import Use
from evaltasks.gate.calibration import Calibration
from evaltasks.record.run import Run

Status = Literal["attention", "not_checked", "ok", "not_applicable"]
GRAVEST_FIRST: tuple[Status, ...] = ("attention", "not_checked", "ok", "not_applicable")


@dataclass(frozen=True)
class Timed:
    run: Run
    seconds: float


@dataclass
class Records:
    """All that is stored about one task."""

    baseline: Run
    policy: Policy
    now: datetime
    history: list[HistoryEntry] = field(default_factory=list)
    logged: list[Timed] = field(default_factory=list)
    """Its recent finished runs, but for the holdout's. The newest is first."""
    holdout: Run | None = None
    holdout_uses: list[Use] = field(default_factory=list)
    calibrations: list[Calibration] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """What on disk is no longer as the baseline measured it."""

    @property
    def runs(self) -> list[Run]:
        """The logged runs and the baseline, which counts once though its log may be there too."""
        logged = [one.run for one in self.logged]
        rows = self.baseline.rows.keys()
        twin = (r for r in logged if r.origin.created == self.baseline.origin.created)
        return logged if any(rows <= run.rows.keys() for run in twin) else [*logged, self.baseline]

    def rule(self, metric: str) -> MetricRule:
        own = self.policy.entry(self.baseline.task).metrics.get(metric, MetricRule())
        return self.policy.filled(own)

    def scores_alike(self, run: Run, metric: str) -> bool:
        """Whether the run has the metric as the baseline defines it."""
        ours = self.baseline.metrics[metric].definition
        return metric in run.measured and run.metrics[metric].definition == ours


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    summary: str
    action: str | None = None
    """What mends it, or what would let it be checked."""
    metric: str | None = None
    figures: Mapping[str, object] = field(default_factory=dict)


@dataclass
class TaskHealth:
    task: str
    checks: list[Check]


@dataclass
class Health:
    tasks: list[TaskHealth]
    notes: list[str] = field(default_factory=list)

    @property
    def checks(self) -> list[Check]:
        return [check for task in self.tasks for check in task.checks]

    @property
    def status(self) -> Status:
        return gravest(self.checks)


def gravest(checks: Iterable[Check]) -> Status:
    return min((check.status for check in checks), key=GRAVEST_FIRST.index, default="not_checked")


def finding(
    name: str, bad: bool, summary: str, action: str, metric: str | None = None, **figures: object
) -> Check:
    """A check that could be made. It names its action only when something is wrong."""
    if bad:
        return Check(name, "attention", summary, action, metric, figures)
    return Check(name, "ok", summary, None, metric, figures)
