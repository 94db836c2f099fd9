"""The gate's verdict on a project, with what `--base` adds: tasks and metrics that come or go."""

from dataclasses import dataclass, replace

from evaltasks.baselines.base import Base
from evaltasks.baselines.base_notes import notes_on_base, notes_on_entry, notes_without_base
from evaltasks.baselines.branch import BRANCH
from evaltasks.baselines.project import Project
from evaltasks.common.wording import some
from evaltasks.gate.errors import unmeasured
from evaltasks.gate.metric_result import MetricResult
from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.gate.verdict import gate
from evaltasks.record.run import Run


@dataclass(frozen=True)
class Terms:
    override: str | None = None
    for_baseline: bool = False
    """The run is about to become the baseline, so a missing or old one is no news."""


def rule_on(project: Project, comparisons: list[Comparison], terms: Terms) -> GateResult:
    if base := project.base:
        result = _against_base(project, base, comparisons, terms)
    else:
        result = gate(comparisons, project.policy)
        result.notes += notes_without_base(project.root)
    result.override = terms.override
    result.notes += project.notes
    return result


def _against_base(
    project: Project, base: Base, comparisons: list[Comparison], terms: Terms
) -> GateResult:
    removed = project.removed_tasks
    held = [one for one in comparisons if one.task not in removed]
    for one in held:
        if one.run:
            one.errors += _faults_of_own_policy(project, base, one.run)
            _settle_baseline(base, one, one.run, terms)
    if not terms.override:
        cause = "this change removes the task, which takes an override"
        held += [Comparison(name, None, None, [cause]) for name in removed]
    result = gate(held, project.policy)
    for task, one in zip(result.tasks, result.comparisons, strict=True):
        if one.run and one.baseline and one.baseline.rows is one.run.rows:
            one.baseline = None
            _as_new(task)
    result.notes += notes_on_base(base)
    if removed and terms.override:
        result.notes.append(f"The override lets this change remove the task {some(removed)}.")
    return result


def _settle_baseline(base: Base, one: Comparison, run: Run, terms: Terms) -> None:
    first_release = run.holdout and base.measured(run.task)
    if one.baseline:
        one.notes += () if terms.for_baseline else notes_on_entry(base, run, one.baseline)
        if gone := sorted(one.baseline.metrics.keys() - run.metrics.keys()):
            if terms.override:
                kept = {k: v for k, v in one.baseline.metrics.items() if k not in gone}
                one.baseline = replace(one.baseline, metrics=kept)
                one.notes.append(f"The override lets this change remove the metric {some(gone)}.")
            else:
                one.notes.append("To remove a metric takes an override.")
    elif terms.for_baseline or first_release or not base.should_have_measured(run.task):
        # Held against itself, it still has to be measured whole and to reach its floors.
        one.baseline = replace(run, metrics={name: run.metrics[name] for name in run.measured})
        what = "No earlier release was measured" if run.holdout else "It is new to the gate"
        one.notes.append(f"{what}, so it is held only to its floors and ceilings.")
    elif not run.faults:
        one.errors.append(
            f"there is no baseline of it for {base.name}. If {BRANCH} has one, fetch that branch; "
            "else take the first one on main: evaltasks baseline --push"
        )


def _as_new(task: TaskResult) -> None:
    task.against = None
    task.metrics = [
        MetricResult(
            m.name,
            m.candidate,
            verdict=m.verdict,
            reasons=m.reasons,
            unit=m.unit,
            rows=m.rows,
            unscored=m.unscored,
            not_applicable=m.not_applicable,
        )
        for m in task.metrics
    ]


def _faults_of_own_policy(project: Project, base: Base, run: Run) -> list[str]:
    """A mistyped rule would be no fault now, and everybody's after the merge."""
    own = project.policy.model_copy(update={"tasks": base.own_policy.tasks})
    if own.entry(run.task).rules() == project.policy.entry(run.task).rules():
        return []
    known = set(unmeasured(run, [], project.policy))
    return [fault for fault in unmeasured(run, [], own) if fault not in known]
