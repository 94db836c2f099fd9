"""What the gate takes, and what it finds. Every report renders a `GateResult`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from evaltasks.common.policy import Tier
from evaltasks.gate.metric_result import MetricResult, RowChange, Verdict
from evaltasks.gate.yardstick_edit import FieldEdit, YardstickEdit
from evaltasks.record.run import Origin, Run
from evaltasks.record.usage import Usage


@dataclass
class Measured:
    """A run's replies, scored by the base's yardstick."""

    run: Run
    """Its usage is only what this took on top of the run."""
    commit: str
    fields: dict[str, list[FieldEdit]] = field(default_factory=dict)
    """What the change edits in each of the base's rows."""
    suspects: list[str] = field(default_factory=list)
    """The project's scorers and metrics on whose code or files the change may bear."""


@dataclass
class Comparison:
    """One task's run and its baseline."""

    task: str
    run: Run | None
    baseline: Run | None
    errors: list[str] = field(default_factory=list)
    """What was found wrong while gathering them."""
    notes: list[str] = field(default_factory=list)
    earlier: Run | None = None
    """The smoke run that led to this one."""
    objections: list[str] = field(default_factory=list)
    """What takes an override, whatever the scores."""
    new: bool = False
    """It needs no baseline, and is held only to its floors and ceilings."""
    asked_tier: str | None = None
    base: str | None = None
    """The commit whose yardstick counts, under `--base`."""
    under_base: bool = False
    """True also where the base has no baseline, and so no such commit."""
    measured: Measured | None = None
    """None where that yardstick is the run's own, but for rows and metrics that the run adds."""
    base_unusable: bool = False
    """That yardstick was needed and could not be used. An objection says why."""
    policy_edits: list[FieldEdit] = field(default_factory=list)


@dataclass
class TaskResult:
    task: str
    verdict: Verdict
    metrics: list[MetricResult] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    worse_rows: list[RowChange] = field(default_factory=list)
    """The worst first."""
    not_run: dict[str, str] = field(default_factory=dict)
    against: Origin | None = None
    tier: Tier = "full"
    rows: int = 0
    epochs: int = 0
    stopped_early: str | None = None
    system_usage: Usage = field(default_factory=Usage)
    judge_usage: Usage = field(default_factory=Usage)
    logs: list[str] = field(default_factory=list)
    compared: int = 0
    """How many rows were held against the baseline's."""
    first_run: bool = False
    """It was measured whole, and has no baseline to be held against."""
    overridable: bool = False
    """Its errors give way to an override, since the change's own yardstick measured it whole."""
    edit: YardstickEdit | None = None
    """None when the change leaves the yardstick alone."""
    measured_with: str | None = None
    """The commit whose yardstick gave `metrics`, where that is not the change's own."""

    @property
    def could_be_noise(self) -> bool:
        failed = self.verdict in ("regressed", "inconclusive")
        return failed and not any(metric.beyond_noise for metric in self.metrics)


@dataclass(frozen=True)
class NextStep:
    """What gets a blocked change through, from where the gate ran."""

    kind: Literal["baseline", "override"]
    when: str
    """Such as `If this is intended`."""
    do: str
    """A command, or what to do in the pull request."""


@dataclass
class GateResult:
    verdict: Verdict
    tasks: list[TaskResult]
    inconclusive_blocks: bool = False
    override: str | None = None
    """Why the change may merge anyway."""
    notes: list[str] = field(default_factory=list)
    override_advice: str = 'evaltasks baseline --reason "..."'
    """How to accept a regression from where this gate ran."""
    comparisons: list[Comparison] = field(default_factory=list, repr=False)
    """The runs and baselines as they were compared, in the order of `tasks`."""

    @property
    def failed(self) -> bool:
        """Whether an override is what it takes to merge."""
        if self.verdict == "error":
            errors = [task for task in self.tasks if task.verdict == "error"]
            return bool(errors) and all(task.overridable for task in errors)
        return self.verdict == "regressed" or (
            self.verdict == "inconclusive" and self.inconclusive_blocks
        )

    @property
    def exit_code(self) -> int:
        if self.failed and self.override:
            return 0
        return 2 if self.verdict == "error" else int(self.failed)

    @property
    def passed(self) -> bool:
        """Whether the change may merge."""
        return self.exit_code == 0

    @property
    def next_step(self) -> NextStep | None:
        """None when nothing blocks, or when each error names its own remedy."""
        if self.passed:
            return None
        blocking = [task for task in self.tasks if task.verdict in ("regressed", "error")]
        if blocking and all(task.first_run for task in blocking):
            return NextStep("baseline", "If this run is what to hold to", "evaltasks baseline")
        if self.failed:
            return NextStep("override", "If this is intended", self.override_advice)
        return None


@dataclass
class Acceptance:
    """What came of offering a run as the new baseline."""

    task: str
    rows: int = 0
    metrics: dict[str, float] = field(default_factory=dict)
    path: Path | None = None
    """None when the run was refused."""
    errors: list[str] = field(default_factory=list)
    """No reason gets past these."""
    losses: list[str] = field(default_factory=list)
    """Why the run says less than the old baseline, or cannot be held to it. They take a reason."""
    regressions: list[str] = field(default_factory=list)
    """These take a reason too."""
    anchor_moved: bool = False
    not_run: dict[str, str] = field(default_factory=dict)

    @property
    def exit_code(self) -> int:
        return 0 if self.path else 2 if self.errors or self.losses else 1
