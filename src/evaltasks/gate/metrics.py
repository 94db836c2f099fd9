"""Gathers the evidence on each metric, corrects over all of it, and applies the rules."""

from collections.abc import Iterator

from evaltasks.common.policy import EXPENSE_METRICS, Policy
from evaltasks.gate.errors import stopped_too_soon
from evaltasks.gate.evidence import Evidence, Pair, rules_for, score_evidence
from evaltasks.gate.expense import expense_evidence
from evaltasks.gate.metric_result import worst
from evaltasks.gate.result import TaskResult
from evaltasks.gate.rules import HARD_LIMIT_ROWS, doubts, regressions
from evaltasks.gate.worse_rows import worse_rows
from evaltasks.record.run import Run
from evaltasks.stats.holm import holm
from evaltasks.stats.power import detectable_drop, rows_to_settle

BEYOND_NOISE = 0.001


def apply_rules(evidence: list[Evidence], alpha: float) -> None:
    """Gives each its verdict."""
    tests = _correct(evidence, alpha)
    for one in evidence:
        _rule(one, alpha / max(1, tests))


def conclude(result: TaskResult, run: Run, pairs: list[Pair], evidence: list[Evidence]) -> None:
    """Gives the task its verdict, once the rules are applied."""
    metrics = [one.result for one in evidence]
    verdict = worst(metric.verdict for metric in metrics)
    result.errors += stopped_too_soon(run, verdict)
    if not result.errors:
        result.verdict, result.metrics = verdict, metrics
        result.worse_rows = worse_rows(run, pairs, evidence)


def evidence_of(
    run: Run, pairs: list[Pair], policy: Policy, result: TaskResult, baseline: Run | None = None
) -> Iterator[Evidence]:
    """What cannot be measured is added to the errors and notes of `result`."""
    for metric, tag, rule in rules_for(run.measured, policy.entry(run.task)):
        if metric in EXPENSE_METRICS and metric not in run.metrics:
            if not (found := expense_evidence(metric, tag, run, pairs, rule)):
                result.errors.append(
                    f"the policy gates {metric}, which this run did not measure on every row. "
                    "A cost comes from the reply's `cost`, or from the model's price (`prices`)"
                )
        elif run.metrics[metric].waived:
            continue
        elif not (found := score_evidence(metric, tag, run, pairs, policy.filled(rule))):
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
