"""A whole `evaltasks run`: the first pass, then repeats and escalation while they could matter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

from inspect_ai import Epochs, Task, task_with

from evaltasks.baselines.comparisons import comparison_of
from evaltasks.baselines.logs import newest_parts
from evaltasks.baselines.project import Project, open_project
from evaltasks.baselines.verdict import Terms, rule_on
from evaltasks.calls.session import Judging, Session, new_session
from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.wording import count
from evaltasks.gate.repeats import Repeat, next_repeat
from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.gate.verdict import gate
from evaltasks.project.git import git_or_none
from evaltasks.project.root import HOLDOUT_USES_FILE
from evaltasks.project.sources import has_changed
from evaltasks.record.join import join
from evaltasks.record.part import Part
from evaltasks.record.run import Run, baseline_name
from evaltasks.runner.early_stop import EarlyStopper
from evaltasks.runner.estimate import estimate
from evaltasks.runner.estimate_result import Estimate
from evaltasks.runner.evaluate import DEFAULT_CONCURRENCY, Adapt, evaluate
from evaltasks.runner.jobs import Job, find_jobs
from evaltasks.runner.progress import clear_progress
from evaltasks.runner.regrade import like_with_like, replaying
from evaltasks.runner.rows import only_rows
from evaltasks.runner.saved import saved_rows, with_saved_replies
from evaltasks.runner.shards import Shard, ci_run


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


@dataclass
class _Progress:
    job: Job
    parts: list[Run]
    comparison: Comparison


def run_and_gate(options: RunOptions) -> GateResult:
    """Evaluate the tasks, and give the verdict."""
    project = options.project()
    comparisons = Runner(project, options).compare()
    return rule_on(project, comparisons, Terms(options.override, options.for_baseline))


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
        self.head = git_or_none(project.root, "rev-parse", "HEAD")
        edits = git_or_none(project.root, "diff", "HEAD", "--", ":/", f":!*{HOLDOUT_USES_FILE}")
        self.checkout = digest([self.head, edits])

    def compare(self) -> list[Comparison]:
        self.session.journal.start_writing()
        tasks = [self._start(job) for job in self.jobs]
        if not self.options.regrade:
            self._repeat(tasks)
        if self.options.escalate:
            self._escalate(tasks)
        self._finish([part for task in tasks for part in task.parts])
        return [task.comparison for task in tasks]

    def estimate(self) -> list[Estimate]:
        return [estimate(job, self._baseline(job), self.session) for job in self.jobs]

    def run_shard(self, shard: Shard) -> list[Run]:
        """A shard sees too little for a verdict, so it neither gates nor repeats."""
        part = Part(digest([self.head, ci_run()]), 1, shard.number, shard.of)
        self.session.journal.start_writing()
        runs = [self._evaluate(job, part, shard.narrow) for job in self.jobs]
        self._finish(runs)
        return runs

    def _start(self, job: Job) -> _Progress:
        part, stopper = Part(uuid4().hex), self._stopper(job)
        if self.options.join:
            parts = self._newest(job)
        elif self.options.regrade:
            earlier = self._answered(job)
            parts = [self._evaluate(job.at_tier(earlier.dataset.tier), part, replaying(earlier))]
        elif stopper:
            parts = [self._evaluate(job, part, stopper.adapt, stopper.stopped)]
        else:
            parts = [self._evaluate(job, part)]
        comparison = comparison_of(self.project, join(parts))
        if stopper and stopper.not_possible:
            comparison.notes.append(f"It could not stop early: {stopper.not_possible}.")
        like_with_like(comparison, job, self.session, self.project.log_dir)
        if resumed := sum(run.system_usage.saved for run in parts):
            comparison.notes.append(
                f"{count(resumed, 'answer')} came from a run that did not finish. "
                "To ask anew: --fresh"
            )
        return _Progress(job, parts, comparison)

    def _baseline(self, job: Job) -> Run | None:
        return self.project.baseline(baseline_name(job.name, job.args.get("tier", "full")))

    def _stopper(self, job: Job) -> EarlyStopper | None:
        baseline = self._baseline(job) if self.options.early_stop else None
        # A seed of its own for each change, so that no row is always the last in line.
        return EarlyStopper(self.session.policy, baseline, seed=self.checkout) if baseline else None

    def _repeat(self, tasks: list[_Progress]) -> None:
        policy = self.project.policy
        while doubtful := [
            (task, run, repeat)
            for task, run, result in self._gated(tasks)
            if run.part and (repeat := next_repeat(run, result, policy, self.options.for_baseline))
        ]:
            for task, run, repeat in doubtful:
                task.parts.append(self._again(task, run, repeat))
                task.comparison.run = self.project.as_gated(join(task.parts))

    def _again(self, task: _Progress, run: Run, repeat: Repeat) -> Run:
        places = [one.part for one in task.parts if one.part]
        batch, round_ = places[0].batch, max(place.round for place in places)
        if not repeat.rows:
            return self._evaluate(task.job, Part(batch, round_ + 1))

        def adapt(loaded: Task) -> Task:
            once = Epochs(1, "mean")
            if repeat.same_answers:
                return with_saved_replies(loaded, saved_rows(run.logs, repeat.rows), None)
            return task_with(only_rows(loaded, run, repeat.rows), epochs=once)

        number = max(place.extra_try for place in places) + 1
        part = Part(batch, extra_try=number, same_answers=repeat.same_answers)
        return self._evaluate(task.job, part, adapt)

    def _escalate(self, tasks: list[_Progress]) -> None:
        for task, run, result in self._gated(tasks):
            if result.verdict == "inconclusive" and run.dataset.tier == "smoke":
                full = self._start(task.job.at_tier("full"))
                task.job, task.parts, task.comparison = full.job, full.parts, full.comparison
                task.comparison.earlier = run
                task.comparison.notes.append(
                    "The smoke run was inconclusive, so the full tier ran."
                )
        self._repeat(tasks)

    def _gated(self, tasks: list[_Progress]) -> list[tuple[_Progress, Run, TaskResult]]:
        comparisons = [task.comparison for task in tasks]
        results = gate(comparisons, self.project.policy).tasks
        both = zip(tasks, results, strict=True)
        return [(task, task.comparison.run, result) for task, result in both if task.comparison.run]

    def _evaluate(
        self, job: Job, part: Part, adapt: Adapt | None = None, settled: Callable[[], bool] = bool
    ) -> Run:
        scope = digest([self.checkout, job.name, job.args, part.round, part.extra_try])
        session = replace(self.session, scope=scope).with_judging(settled=settled)
        if not (self.options.fresh or self.options.regrade or part.extra_try):
            session = session.replaying(self._baseline(job), part.round, self.options.for_baseline)
        return evaluate(job, session, self.project.log_dir, adapt, part)

    def _newest(self, job: Job) -> list[Run]:
        for parts in newest_parts(self.project):
            if parts[0].task == job.name:
                return parts
        raise UserError(f"there is no log of {job.name} in {self.project.log_dir}")

    def _answered(self, job: Job) -> Run:
        run = join(self._newest(job))
        if not run.rows:
            raise UserError(f"the newest log of {job.name} has no answers to regrade")
        if run.system.sources and has_changed(run.system.sources, self.project.root):
            raise UserError(f"the system changed after the newest log of {job.name}; run it anew")
        return run

    def _finish(self, runs: list[Run]) -> None:
        clear_progress()
        if not self.session.budget.reached and not any(run.faults for run in runs):
            self.session.journal.finish()
