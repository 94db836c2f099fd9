"""The gate itself: from each task's run and baseline to its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from evaltasks.common.policy import Policy
from evaltasks.common.wording import amount
from evaltasks.gate.comparable import too_few_compared
from evaltasks.gate.errors import hidden_drop, stopped_too_soon, unmeasured
from evaltasks.gate.evidence import Evidence, shared_rows
from evaltasks.gate.metric_result import MetricResult, worst
from evaltasks.gate.metrics import apply_rules, evidence_of
from evaltasks.gate.notes import notes_on
from evaltasks.gate.pairs import Pair
from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.gate.worse_rows import worse_rows
from evaltasks.gate.yardstick import Sides, against_itself, sides_of
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage

NO_BASELINE = "it has no baseline"


@dataclass
class _Task:
    given: Comparison
    result: TaskResult
    sides: Sides | None = None
    pairs: list[Pair] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)

    def as_compared(self) -> Comparison:
        if self.sides is None or self.given.new:
            return self.given
        return replace(self.given, run=self.sides.run, baseline=self.sides.baseline)


def gate(
    comparisons: Sequence[Comparison], policy: Policy, own_policy: Policy | None = None
) -> GateResult:
    """The verdict on some tasks. Under `--base`, `own_policy` has the change's own rules."""
    own = own_policy or policy
    tasks = [_gather(comparison, policy, own) for comparison in comparisons]
    apply_rules([one for task in tasks for one in task.evidence], policy.alpha)
    for task in tasks:
        _conclude(task, policy, own)
    verdict = worst(task.result.verdict for task in tasks) if tasks else "error"
    results, blocks = [task.result for task in tasks], policy.on_inconclusive == "block"
    return GateResult(verdict, results, blocks, comparisons=[task.as_compared() for task in tasks])


def _gather(given: Comparison, policy: Policy, own_policy: Policy) -> _Task:
    result = TaskResult(given.task, "error", errors=[*given.errors], notes=[*given.notes])
    task, run = _Task(given, result), given.run
    if run is None:
        result.overridable = bool(given.objections and not given.errors)
        if not (given.errors or given.objections):
            result.errors.append("there is no log of it. Make one: evaltasks run")
        return task
    _describe(result, run, given)
    own_faults = list(unmeasured(run, [], own_policy))
    baseline = against_itself(run) if given.new else given.baseline
    result.overridable = not (own_faults or (baseline and _leaves_out_a_judge(run, baseline)))
    if baseline is None or run.faults:
        result.errors += own_faults
        if not result.errors:
            _first_run(result, run)
        return task
    sides = task.sides = sides_of(given, run, baseline)
    task.pairs, result.edit = shared_rows(sides.run, sides.baseline), sides.edit
    if not given.new:
        result.against, result.compared = baseline.origin, len(task.pairs)
    faults = list(unmeasured(sides.run, task.pairs, policy))
    if given.measured:
        result.measured_with = given.measured.commit
        faults = [f"by the base's yardstick, {fault}" for fault in faults if not own_faults]
    result.errors += faults or own_faults
    if not (result.errors or sides.objections):
        result.errors += too_few_compared(sides.run, baseline, task.pairs)
    if not result.errors:
        evidence = list(evidence_of(sides.run, task.pairs, policy, result, sides.baseline))
        # A table beside such an error would show gains that the missing rows may have made.
        task.evidence = [] if result.errors else evidence
        result.notes += [*sides.notes, *notes_on(sides.run, sides.baseline)]
    return task


def _conclude(task: _Task, policy: Policy, own_policy: Policy) -> None:
    result, given, sides = task.result, task.given, task.sides
    metrics = [one.result for one in task.evidence]
    verdict = worst(metric.verdict for metric in metrics)
    if given.run and not result.errors and (cut_short := [*stopped_too_soon(given.run, verdict)]):
        result.errors, result.overridable = cut_short, False
    if verdict != "regressed":
        result.errors += filter(None, map(hidden_drop, task.evidence))
    if sides and given.run and not result.errors:
        result.metrics = list(map(_without_baseline, metrics)) if given.new else metrics
        result.worse_rows = worse_rows(sides.run, task.pairs, task.evidence)
        if sides.run is not given.run or own_policy.entry(given.task) != policy.entry(given.task):
            _hold_to_own_floors(result, given.run, sides.added, own_policy)
    objections = (*given.objections, *(sides.objections if sides else ()))
    result.errors = list(dict.fromkeys((*result.errors, *objections)))
    if not result.errors:
        result.verdict = worst(metric.verdict for metric in result.metrics)


def _hold_to_own_floors(result: TaskResult, run: Run, added: set[str], policy: Policy) -> None:
    """The change's own yardstick has no baseline yet. A leak on a row that it adds is new."""
    known = {row_id: row for row_id, row in run.rows.items() if row_id not in added}
    alone = TaskResult(run.task, "pass")
    evidence = list(evidence_of(run, [(row, row) for row in known.values()], policy, alone, run))
    apply_rules(evidence, policy.alpha)
    shown = {metric.name: metric for metric in result.metrics}
    for own in (one.result for one in evidence):
        if own.name not in shown:
            result.metrics.append(_without_baseline(own))
        elif own.verdict == "regressed" and shown[own.name].verdict != "regressed":
            shown[own.name].verdict, shown[own.name].beyond_noise = "regressed", own.beyond_noise
            shown[own.name].reasons = [f"by the change's own yardstick, {r}" for r in own.reasons]
    result.errors += alone.errors


def _without_baseline(metric: MetricResult) -> MetricResult:
    return MetricResult(
        metric.name,
        metric.candidate,
        verdict=metric.verdict,
        reasons=metric.reasons,
        unit=metric.unit,
        direction=metric.direction,
        range=metric.range,
        rows=metric.rows,
        unscored=metric.unscored,
        not_applicable=metric.not_applicable,
        confusion=metric.confusion,
        inspect_figure=metric.inspect_figure,
    )


def _leaves_out_a_judge(run: Run, baseline: Run) -> bool:
    return any(name in baseline.metrics and not run.metrics[name].waived for name in run.not_run)


def _first_run(result: TaskResult, run: Run) -> None:
    means = ((name, run.mean(name)) for name in run.measured)
    scores = [f"{name} {amount(mean)}" for name, mean in means if mean is not None]
    result.first_run, result.errors = True, [NO_BASELINE]
    result.notes.insert(0, f"It scores {', '.join(scores)}.")


def _describe(result: TaskResult, run: Run, given: Comparison) -> None:
    paid_for = [run, *filter(None, (given.earlier, given.measured.run if given.measured else None))]
    result.tier, result.rows, result.epochs = run.dataset.tier, len(run.rows), run.epochs
    result.stopped_early, result.logs = run.stopped_early, run.logs
    result.system_usage = sum((one.system_usage for one in paid_for), Usage())
    result.judge_usage = sum((use for one in paid_for for use in one.judge_usage.values()), Usage())
    result.not_run = run.not_run
    result.notes += filter(None, [run.dataset.note])
