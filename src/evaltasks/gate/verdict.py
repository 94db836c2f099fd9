"""The gate itself: from each task's run and baseline to its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from evaltasks.common.policy import Policy
from evaltasks.common.wording import amount
from evaltasks.gate.comparable import incomparable, left_out_notes, lost_metrics
from evaltasks.gate.errors import unmeasured, unscored_rows
from evaltasks.gate.evidence import Evidence, Pair, shared_rows
from evaltasks.gate.metric_result import worst
from evaltasks.gate.metrics import apply_rules, conclude, evidence_of
from evaltasks.gate.notes import notes_on
from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage

NO_BASELINE = "it has no baseline. If this run is what to hold to: evaltasks baseline"


@dataclass
class _Task:
    result: TaskResult
    run: Run | None = None
    pairs: list[Pair] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)


def gate(comparisons: Sequence[Comparison], policy: Policy) -> GateResult:
    tasks = [_gather(comparison, policy) for comparison in comparisons]
    apply_rules([one for task in tasks for one in task.evidence], policy.alpha)
    for task in tasks:
        if task.run and not task.result.errors:
            conclude(task.result, task.run, task.pairs, task.evidence)
    verdict = worst(task.result.verdict for task in tasks) if tasks else "error"
    results, blocks = [task.result for task in tasks], policy.on_inconclusive == "block"
    return GateResult(verdict, results, blocks, comparisons=list(comparisons))


def _gather(comparison: Comparison, policy: Policy) -> _Task:
    run, baseline = comparison.run, comparison.baseline
    result = TaskResult(
        comparison.task, "error", errors=[*comparison.errors], notes=[*comparison.notes]
    )
    if run is None:
        result.errors = result.errors or ["there is no log of it. Make one: evaltasks run"]
        return _Task(result)
    _describe(result, run, [run, *filter(None, (comparison.regraded, comparison.earlier))])
    task = _Task(result, run, shared_rows(run, baseline) if baseline else [])
    result.errors += unmeasured(run, task.pairs, policy)
    if comparison.regraded and not result.errors:
        causes = unscored_rows(comparison.regraded, [], policy)
        result.errors += (f"regrading the baseline's answers: {cause}" for cause in causes)
    if baseline is None:
        if not result.errors:
            means = ((name, run.mean(name)) for name in run.measured)
            scores = [f"{name} {amount(mean)}" for name, mean in means if mean is not None]
            result.first_run = True
            result.errors, result.notes = (
                [NO_BASELINE],
                [f"It scores {', '.join(scores)}.", *result.notes],
            )
        return task
    result.against, result.compared = baseline.origin, len(task.pairs)
    if not result.errors:
        result.errors += lost_metrics(run, baseline)
        result.errors += incomparable(run, baseline, task.pairs)
    if not result.errors:
        evidence = list(evidence_of(run, task.pairs, policy, result, baseline))
        # A table beside an error would show gains that the missing rows may have made.
        task.evidence = [] if result.errors else evidence
        result.notes += [*left_out_notes(run, baseline, task.pairs), *notes_on(run, baseline)]
    return task


def _describe(result: TaskResult, run: Run, paid_for: list[Run]) -> None:
    result.tier, result.rows, result.epochs = run.dataset.tier, len(run.rows), run.epochs
    result.stopped_early, result.logs = run.stopped_early, run.logs
    result.system_usage = sum((one.system_usage for one in paid_for), Usage())
    result.judge_usage = sum((use for one in paid_for for use in one.judge_usage.values()), Usage())
    result.not_run = run.not_run
