"""What the checks look at, and what they find."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from evaltasks.baselines.history import HistoryEntry
from evaltasks.common.policy import Policy
from evaltasks.dataset.holdout import HoldoutUse
from evaltasks.gate.calibration import Calibration
from evaltasks.gate.catalog import metric_named, metric_names
from evaltasks.gate.metric import Metric
from evaltasks.gate.summaries import level_of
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
    holdout_uses: list[HoldoutUse] = field(default_factory=list)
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

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The baseline's, as the gate holds them. An older baseline knows no directions."""
        baseline, entry = self.baseline, self.policy.entry(self.baseline.task)
        newer = {
            name: run.metrics[name]
            for run in self.runs[::-1]
            for name in baseline.measured
            if self.scores_alike(run, name) and run.metrics[name].better
        }
        known = replace(baseline, metrics=baseline.metrics | newer)
        found = (metric_named(name, known, entry, known) for name in metric_names(known))
        return {metric.name: metric for metric in found if metric.compared}

    @property
    def means(self) -> dict[str, Metric]:
        """Those that each row has a score of."""
        return {name: metric for name, metric in self.metrics.items() if metric.by_row}

    def tolerance(self, metric: Metric) -> float:
        return metric.limits(self.policy, level_of(metric, self.baseline.rows.values()) or 0)[0]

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
