"""The gate itself: gathers each task's evidence, corrects over all of it, and applies the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evaltasks.common.policy import EXPENSE_METRICS, Policy
from evaltasks.common.wording import amount
from evaltasks.gate.errors import (
    incomparable,
    lost_metrics,
    stopped_too_soon,
    unmeasured,
    unscored_rows,
)
from evaltasks.gate.evidence import Evidence, Pair, rules_for, score_evidence, shared_rows
from evaltasks.gate.expense import expense_evidence
from evaltasks.gate.notes import notes_on
from evaltasks.gate.result import Comparison, GateResult, TaskResult, worst
from evaltasks.gate.rules import HARD_LIMIT_ROWS, doubts, regressions
from evaltasks.gate.worse_rows import worse_rows
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage
from evaltasks.stats.holm import holm
from evaltasks.stats.power import detectable_drop, rows_to_settle

NO_BASELINE = "it has no baseline. If this run is what to hold to: evaltasks baseline"
BEYOND_NOISE = 0.001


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
            _conclude(task, task.run)
    verdict = worst(task.result.verdict for task in tasks) if tasks else "error"
    results, blocks = [task.result for task in tasks], policy.on_inconclusive == "block"
    return GateResult(verdict, results, blocks, comparisons=list(comparisons))


def apply_rules(evidence: list[Evidence], alpha: float) -> None:
    """Gives each its verdict."""
    tests = _correct(evidence, alpha)
    for one in evidence:
        _rule(one, alpha / max(1, tests))


def _conclude(task: _Task, run: Run) -> None:
    result, metrics = task.result, [one.result for one in task.evidence]
    verdict = worst(metric.verdict for metric in metrics)
    result.errors += stopped_too_soon(run, verdict)
    if not result.errors:
        result.verdict, result.metrics = verdict, metrics
        result.worse_rows = worse_rows(run, task.pairs, task.evidence)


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
            result.errors, result.notes = (
                [NO_BASELINE],
                [f"It scores {', '.join(scores)}.", *result.notes],
            )
        return task
    result.against = baseline.origin
    if not result.errors:
        result.errors += lost_metrics(run, baseline)
        result.errors += incomparable(run, baseline, task.pairs)
    if not result.errors:
        evidence = list(_evidence(task, run, policy))
        # A table beside an error would show gains that the missing rows may have made.
        task.evidence = [] if result.errors else evidence
        result.notes += notes_on(run, baseline, task.pairs)
    return task


def _describe(result: TaskResult, run: Run, paid_for: list[Run]) -> None:
    result.tier, result.rows, result.epochs = run.dataset.tier, len(run.rows), run.epochs
    result.stopped_early, result.logs = run.stopped_early, run.logs
    result.system_usage = sum((one.system_usage for one in paid_for), Usage())
    result.judge_usage = sum((use for one in paid_for for use in one.judge_usage.values()), Usage())
    result.not_run = run.not_run


def _evidence(task: _Task, run: Run, policy: Policy) -> Iterator[Evidence]:
    result = task.result
    for metric, tag, rule in rules_for(run.measured, policy.entry(run.task)):
        if metric in EXPENSE_METRICS and metric not in run.metrics:
            if not (found := expense_evidence(metric, tag, run, task.pairs, rule)):
                result.errors.append(
                    f"the policy gates {metric}, which this run did not measure on every row. "
                    "A cost comes from the reply's `cost`, or from the model's price (`prices`)"
                )
        elif run.metrics[metric].waived:
            continue
        elif not (found := score_evidence(metric, tag, run, task.pairs, policy.filled(rule))):
            result.notes.append(f"{metric} applies to no row{f' tagged {tag}' if tag else ''}.")
        if found:
            yield found


def _correct(evidence: list[Evidence], alpha: float) -> int:
    """All tests, of all tasks, share the one alpha. Returns how many there are."""
    drops = [(one, one.result.p) for one in evidence if one.result.p is not None]
    slides = [(one, one.slide_p) for one in evidence if one.slide_p is not None]
    adjusted = holm([p for _, p in drops + slides])
    for (one, _), p in zip(drops, adjusted, strict=False):
        one.significant = p <= alpha
    for (one, _), p in zip(slides, adjusted[len(drops) :], strict=True):
        one.slide_significant = p <= alpha
    return len(adjusted)


def _rule(one: Evidence, alpha_each: float) -> None:
    result = one.result
    if reasons := list(regressions(one)):
        result.verdict, result.reasons = "regressed", reasons
        lowest_p = min(p for p in (result.p, one.slide_p, 1.0) if p is not None)
        result.beyond_noise = bool(one.new_leaks) or lowest_p <= BEYOND_NOISE
    elif reasons := list(doubts(one)):
        result.verdict, result.reasons = "inconclusive", reasons
        if one.differences and one.drop > one.tolerance:
            result.rows_to_settle = rows_to_settle(one.differences, alpha_each)
    if one.differences:
        smallest = _smallest_caught(one, alpha_each)
        result.detectable_drop = smallest if smallest <= one.span else None
        result.too_few_rows = smallest > one.span


def _smallest_caught(one: Evidence, alpha_each: float) -> float:
    by_test = max(one.tolerance, detectable_drop(one.differences, alpha_each, one.span))
    if one.hard_limit is None:
        return by_test
    return min(by_test, max(one.hard_limit, HARD_LIMIT_ROWS * one.span / len(one.differences)))
