"""A mean over the rows that the answers choose, as precision is over those that were flagged."""

from collections.abc import Iterable
from statistics import fmean

from evaltasks.gate.metric import Metric
from evaltasks.gate.pairs import Pair, Scored, like_for_like
from evaltasks.record.run import RowRecord


def ratio_of(metric: Metric, rows: Iterable[RowRecord]) -> float | None:
    """A row weighs as much as the share of its epochs that count. None when none does."""
    parts = [(one, 1 / len(row.attempts)) for row in rows for one in metric.values(row.attempts)]
    return fmean(*zip(*parts, strict=True)) if parts else None


def ratio_pairs(metric: Metric, pairs: Iterable[Pair]) -> list[Scored]:
    """An epoch that does not count gets the ratio of both sides, which pulls neither way."""
    pairs = [(like_for_like(was, now), now) for was, now in pairs]
    if any(ratio_of(metric, (pair[side] for pair in pairs)) is None for side in (0, 1)):
        return []
    pooled = ratio_of(metric, (row for pair in pairs for row in pair)) or 0.0

    def filled(row: RowRecord) -> float:
        return fmean(pooled if (value := metric.of(one)) is None else value for one in row.attempts)

    return [
        Scored(was, now, filled(was), filled(now))
        for was, now in pairs
        if metric.values(was.attempts + now.attempts)
    ]
