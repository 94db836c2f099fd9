"""A whole `evaltasks run`: the first pass, then repeats and escalation while they could matter."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from evaltasks.baselines.gating import gate_project
from evaltasks.baselines.logs import newest_parts
from evaltasks.baselines.project import Project, open_project
from evaltasks.calls.session import Judging, Session, new_session
from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.gate.repeats import next_repeat
from evaltasks.gate.replay import may_hide_a_worse_model
from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.gate.verdict import gate
from evaltasks.project.git import git_or_none
from evaltasks.project.root import HOLDOUT_USES_FILE
from evaltasks.record.run import Run
from evaltasks.runner.base_yardstick.measure import Given
from evaltasks.runner.estimate import estimate
from evaltasks.runner.estimate_result import Estimate
from evaltasks.runner.evaluate import DEFAULT_CONCURRENCY
from evaltasks.runner.jobs import Job, find_jobs
from evaltasks.runner.passes import Passes
from evaltasks.runner.progress import clear_progress
from evaltasks.runner.shards import Shard, ci_run
from evaltasks.runner.task_run import TaskRun
from evaltasks.systems.lifetime import one_event_loop

NOTHING_RAN = "Nothing was run or spent: this takes an override, however the system would score."
RENEWED = "The rows that were asked anew scored worse, so every row was asked anew."
ESCALATED = "The smoke run was inconclusive, so the full tier ran."
STOPPED_TOO_SOON = "It stopped early, but its broken rows left the verdict open, so every row ran."


@dataclass(frozen=True)
class RunOptions:
    tasks: Sequence[str] = ()
    tier: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    concurrency: int | None = None
    escalate: bool = False
    early_stop: bool = False
    for_baseline: bool = False
    fresh: bool = False
    regrade: bool = False
    join: bool = False
    shard: Shard | None = None
    base: str | None = None
    """A git ref. The verdict is by the yardstick of the commit where this branch left it."""
    override: str | None = None
    rules_only: bool = False
    log_dir: str | None = None

    def project(self) -> Project:
        return open_project(self.log_dir, self.base, bool(self.override), self.rules_only)


def run_and_gate(options: RunOptions) -> GateResult:
    """Evaluate the tasks, and give the verdict."""
    project = options.project()
    return gate_project(project, Runner(project, options).compare(), options.override)


def jobs_of(project: Project, options: RunOptions) -> list[Job]:
    jobs = find_jobs(project, options.tasks)
    return [
        job.overridden(options.args, options.model, options.roles).at_tier(options.tier)
        for job in jobs
    ]


def session_of(project: Project, options: RunOptions) -> Session:
    policy = project.policy
    budget = options.shard.share_of(policy.budget) if options.shard else policy.budget
    concurrency = options.concurrency or policy.concurrency or DEFAULT_CONCURRENCY
    policy = policy.model_copy(update={"budget": budget, "concurrency": concurrency})
    judging = Judging(off=project.rules_only, reported=True)
    return new_session(project.root, policy, judging, project.baselines, resume=not options.fresh)


class Runner:
    def __init__(self, project: Project, options: RunOptions) -> None:
        self.project, self.options = project, options
        self.jobs = jobs_of(project, options)
        self.session = session_of(project, options)
        self._head = git_or_none(project.root, "rev-parse", "HEAD")
        edits = git_or_none(project.root, "diff", "HEAD", "--", ":/", f":!*{HOLDOUT_USES_FILE}")
        self._checkout = digest([self._head, edits])
        self._open = ExitStack()

    def compare(self) -> list[Comparison]:
        with self._running():
            tasks = [self._task(job, self.options.tier) for job in self.jobs]
            if (refused := self._refused(tasks)) is not None:
                return refused
            for task in tasks:
                self._start(task)
            if not self.options.regrade:
                self._repeat(tasks)
                self._renew_in_doubt(tasks)
            if self.options.escalate:
                self._escalate(tasks)
            return [task.finish() for task in tasks]

    def estimate(self) -> list[Estimate]:
        tasks = (self._task(job, self.options.tier) for job in self.jobs)
        return [estimate(task.passes.job, task.passes.baseline, self.session) for task in tasks]

    def run_shard(self, shard: Shard) -> list[Run]:
        """A shard sees too little for a verdict, so it neither gates nor repeats."""
        with self._running():
            batch = digest([self._head, ci_run()])
            tasks = [self._task(job, self.options.tier, batch) for job in self.jobs]
            return [task.run_shard(shard) for task in tasks]

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self.session.resumable(), one_event_loop(), self._open:
            yield
        clear_progress()

    def _task(self, job: Job, tier: str | None, batch: str | None = None) -> TaskRun:
        options = self.options
        passes = Passes(self.project, self.session, job, batch or uuid4().hex, self._checkout, tier)
        passes.replay, passes.refresh = not (options.fresh or options.regrade), options.for_baseline
        given = Given(options.args, options.model, options.roles)
        return self._open.enter_context(closing(TaskRun(passes, given)))

    def _refused(self, tasks: list[TaskRun]) -> list[Comparison] | None:
        """Only under `--base`: elsewhere `baseline --reason` needs the logs."""
        project, options = self.project, self.options
        if not project.base or project.overridden or options.for_baseline or options.join:
            return None
        found = [
            Comparison(task.passes.job.name, None, None, objections=objections)
            for task in tasks
            if (objections := task.objections_beforehand())
        ]
        if not (found or project.removed_tasks):
            return None
        project.notes.append(NOTHING_RAN)
        return found

    def _start(self, task: TaskRun) -> None:
        if self.options.join:
            task.take(self._newest(task.passes.job))
        elif self.options.regrade:
            task.regrade(self._newest(task.passes.job))
        else:
            task.start(self.options.early_stop)

    def _repeat(self, tasks: list[TaskRun]) -> None:
        policy, for_baseline = self.project.policy, self.options.for_baseline
        while doubtful := [
            (task, run, repeat)
            for task, run, result in self._gated(tasks)
            if task.can_repeat and (repeat := next_repeat(run, result, policy, for_baseline))
        ]:
            for task, run, repeat in doubtful:
                if repeat.anew:
                    task.start_over(task.passes.job, task.passes.tier, STOPPED_TOO_SOON)
                else:
                    task.repeat(repeat, run)

    def _renew_in_doubt(self, tasks: list[TaskRun]) -> None:
        """A refresh must not average a worse model's replies with those of the one before."""
        refreshes = [task for task in tasks if task.passes.refresh and task.passes.replay]
        for task in refreshes:
            baseline, limit = task.passes.baseline, self.project.policy.hard_limit
            if (
                task.can_repeat
                and baseline
                and may_hide_a_worse_model(task.judged, baseline, limit)
            ):
                task.passes.replay = False
                task.start_over(task.passes.job, task.passes.tier, RENEWED)
        if not all(task.passes.replay for task in refreshes):
            self._repeat(tasks)

    def _escalate(self, tasks: list[TaskRun]) -> None:
        for task, run, result in self._gated(tasks):
            if result.verdict == "inconclusive" and run.dataset.tier == "smoke":
                task.start_over(task.passes.job.at_tier("full"), "full", ESCALATED)
        self._repeat(tasks)

    def _gated(self, tasks: list[TaskRun]) -> list[tuple[TaskRun, Run, TaskResult]]:
        """Each with the run that its verdict is of, which may be by the base's yardstick."""
        comparisons = [task.comparison for task in tasks]
        results = gate(comparisons, self.project.policy, self.project.own_policy).tasks
        return [(task, task.judged, result) for task, result in zip(tasks, results, strict=True)]

    def _newest(self, job: Job) -> list[Run]:
        for parts in newest_parts(self.project):
            if parts[0].task == job.name:
                return parts
        raise UserError(f"there is no log of {job.name} in {self.project.log_dir}")
