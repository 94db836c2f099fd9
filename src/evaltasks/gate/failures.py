"""Rows that the baseline answered, and on which the system now fails each time it is asked."""

from evaltasks.gate.drop import drop_in_mean
from evaltasks.gate.evidence import Evidence
from evaltasks.gate.metric import Metric
from evaltasks.gate.metric_result import MetricResult
from evaltasks.gate.pairs import Pair, Scored, by_unit
from evaltasks.record.metric import Scale
from evaltasks.record.run import RowRecord
from evaltasks.stats.intervals import difference_interval

FAILURES = Metric("failures", Scale("lower", (0.0, 1.0)), compared=False)
"""The share of the rows that got no answer at all."""


def failure_evidence(task: str, pairs: list[Pair]) -> Evidence | None:
    """None when no row fails anew."""
    if not (new := [now for was, now in pairs if fails_anew(was, now)]):
        return None
    rows = [Scored(was, now, _always_fails(was), _always_fails(now)) for was, now in pairs]
    before, after = (sum(side) / len(rows) for side in zip(*(row[2:] for row in rows), strict=True))
    low, high = difference_interval([row.after - row.before for row in rows])
    drop = drop_in_mean(FAILURES, by_unit(rows))
    result = MetricResult(FAILURES.name, after, before, after - before, low, high, drop.p)
    result.direction, result.range = FAILURES.scale.better, FAILURES.scale.range
    result.rows, result.worse = len(rows), len(new)
    result.better = sum(row.after < row.before for row in rows)
    return Evidence(FAILURES, result, task, drops={"answered rows": [drop]}, new_failures=new)


def fails_anew(was: RowRecord, now: RowRecord) -> bool:
    return _always_fails(now) and not any(one.failure for one in was.attempts)


def _always_fails(row: RowRecord) -> bool:
    return all(one.failure for one in row.attempts + row.tries)
