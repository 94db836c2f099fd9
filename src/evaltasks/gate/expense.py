"""Time and cost as metrics. Lower is better, and their tolerances are shares of the baseline."""

from statistics import fmean

import numpy as np

from evaltasks.common.policy import COST_METRIC, LATENCY_QUANTILES, MetricRule
from evaltasks.gate.evidence import Evidence, Pair
from evaltasks.gate.metric_result import MetricResult
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.intervals import difference_interval, quantile_change_interval
from evaltasks.stats.sign_flip import p_of_drop

DEFAULT_TOLERANCE = 0.20


def expense_evidence(
    metric: str, tag: str | None, run: Run, pairs: list[Pair], rule: MetricRule
) -> Evidence | None:
    """None when the run did not measure it on every row that the system answered."""
    rows = [row for row in run.rows.values() if tag is None or tag in row.tags]
    spent = {row.id: _spent(row, metric) for row in rows if not _always_failed(row)}
    known = {row_id: value for row_id, value in spent.items() if value is not None}
    if not known or len(known) < len(spent):
        return None
    level = _summary(list(known.values()), metric)
    result = MetricResult(metric if tag is None else f"{metric}[{tag}]", level, rows=len(known))
    result.unit = "usd" if metric == COST_METRIC else "seconds"
    evidence = Evidence(result, rule, 0.0, None, level)
    both = [
        (value, known[now.id])
        for was, now in pairs
        if now.id in known and (value := _spent(was, metric)) is not None
    ]
    if both:
        _compare(evidence, metric, [pair[0] for pair in both], [pair[1] for pair in both])
    return evidence


def _compare(evidence: Evidence, metric: str, before: list[float], after: list[float]) -> None:
    result, rule = evidence.result, evidence.rule
    result.baseline, result.candidate = _summary(before, metric), _summary(after, metric)
    result.delta = result.candidate - result.baseline
    share = DEFAULT_TOLERANCE if rule.tolerance is None else rule.tolerance
    saved = [was - now for was, now in zip(before, after, strict=True)]
    result.worse = sum(-gain > share * was for gain, was in zip(saved, before, strict=True))
    result.better = sum(gain > share * was for gain, was in zip(saved, before, strict=True))
    if metric == COST_METRIC:
        result.low, result.high = difference_interval([-gain for gain in saved])
    else:
        quantile = LATENCY_QUANTILES[metric]
        result.low, result.high = quantile_change_interval(before, after, quantile)
        # A quantile has risen when more rows have crossed it upwards than downwards.
        line = _summary(before + after, metric)
        saved = [(was > line) - (now > line) for was, now in zip(before, after, strict=True)]
    result.p = p_of_drop(saved)
    evidence.drop, evidence.rows_worth = result.delta, result.worse
    evidence.tolerance = share * result.baseline
    evidence.hard_limit = None if rule.hard_limit is None else rule.hard_limit * result.baseline


def _always_failed(row: RowRecord) -> bool:
    return all(attempt.failure for attempt in row.attempts)


def _spent(row: RowRecord, metric: str) -> float | None:
    given = (one.usd if metric == COST_METRIC else one.seconds for one in row.attempts)
    values = [value for value in given if value is not None]
    return fmean(values) if values else None


def _summary(values: list[float], metric: str) -> float:
    if metric == COST_METRIC:
        return fmean(values)
    return float(np.quantile(values, LATENCY_QUANTILES[metric]))
