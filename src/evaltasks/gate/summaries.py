"""How rows become a metric's value, and how a change in that value is tested."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from evaltasks.gate.drop import Drop, drop_in_mean, tested
from evaltasks.gate.metric import Metric, Summary
from evaltasks.gate.metric_result import Confusion
from evaltasks.gate.pairs import Scored, by_unit, like_for_like, same_reply, unit_means
from evaltasks.gate.ratio import ratio_of
from evaltasks.record.run import RowRecord
from evaltasks.stats.intervals import Interval, Z, difference_interval, quantile_change_interval
from evaltasks.stats.macro_f1 import Labelled, macro_f1, swapped
from evaltasks.stats.sign_flip import TIE, p_of_change

Groups = list[list[Scored]]
"""The rows of each unit."""


@dataclass
class Change:
    before: float
    after: float
    interval: Interval | None
    drop: Drop
    p_either_way: Callable[[], float]
    gains: list[float] = field(default_factory=list)
    """Of each unit, where the metric is a mean."""


def level_of(metric: Metric, rows: Iterable[RowRecord]) -> float | None:
    """The metric over these rows. None when none has it."""
    if metric.summary == "ratio":
        return ratio_of(metric, rows)
    units: dict[object, list[tuple[RowRecord, float]]] = {}
    for row in rows:
        if (value := metric.value(row)) is not None:
            units.setdefault(row.unit, []).append((row, value))
    if not units:
        return None
    if metric.summary == "macro_f1":
        labelled = (_labelled(metric, [row for row, _ in unit]) for unit in units.values())
        return macro_f1(one for unit in labelled for one in unit)
    return _summed_up(metric, [sum(v for _, v in unit) / len(unit) for unit in units.values()])


def change_of(metric: Metric, rows: list[Scored]) -> Change:
    return _CHANGES[metric.summary](metric, by_unit(rows))


def confusion_of(
    metric: Metric, before: list[RowRecord], after: list[RowRecord]
) -> list[Confusion]:
    sides: list[Counter[tuple[str, str]]] = [Counter(), Counter()]
    for counts, rows in zip(sides, (before, after), strict=True):
        for expected, given, part in (one for row in rows for one in _labelled(metric, [row])):
            counts[expected, given] += part  # type: ignore[assignment]
    return [
        Confusion(*cell, sides[0][cell], sides[1][cell]) for cell in sorted({*sides[0], *sides[1]})
    ]


def _mean(metric: Metric, units: Groups) -> Change:
    before, after = unit_means(units)
    differences = [new - old for old, new in zip(before, after, strict=True)]
    low, high = difference_interval(differences)
    if not metric.use:
        low, high = max(low, -metric.span), min(high, metric.span)
    gains = [metric.scale.sign * difference for difference in differences]
    drop = drop_in_mean(metric, units)
    return Change(fmean(before), fmean(after), (low, high), drop, lambda: p_of_change(gains), gains)


def _ratio(metric: Metric, units: Groups) -> Change:
    rows = [row for unit in units for row in unit]
    was = ratio_of(metric, (row.was for row in rows)) or 0.0
    now = ratio_of(metric, (row.now for row in rows)) or 0.0
    pulls = _mean(metric, units)
    size = _size_of_drop(metric, was, now)
    drop = replace(pulls.drop, size=size, largest=np.inf)
    return Change(was, now, None, drop, pulls.p_either_way)


def _quantile(metric: Metric, units: Groups) -> Change:
    """A quantile has risen when more units have crossed it upwards than downwards."""
    assert metric.use and metric.use.quantile
    before, after = unit_means(units)
    was, now, line = (_summed_up(metric, side) for side in (before, after, before + after))
    sign, both = metric.scale.sign, zip(before, after, strict=True)
    gains = [sign * ((new > line) - (old > line)) for old, new in both]
    drop = replace(tested(units, gains, either_way=False), size=sign * (was - now), largest=np.inf)
    interval = quantile_change_interval(before, after, metric.use.quantile)
    return Change(was, now, interval, drop, lambda: p_of_change(gains))


def _macro_f1(metric: Metric, units: Groups) -> Change:
    swaps = swapped(
        [_labelled(metric, [like_for_like(row.was, row.now) for row in unit]) for unit in units],
        [_labelled(metric, [row.now for row in unit]) for unit in units],
    )
    delta, half = swaps.after - swaps.before, Z * float(swaps.changes.std())
    sign, least = metric.scale.sign, max(0.5**swaps.moved, 1 / len(swaps.changes))
    drop = Drop(
        -sign * delta, swaps.p(sign), least, float(np.abs(swaps.changes).max()), metric.label
    )
    interval = max(delta - half, -1.0), min(delta + half, 1.0)
    either_way = min(1.0, 2 * swaps.p(1), 2 * swaps.p(-1))
    return Change(swaps.before, swaps.after, interval, drop, lambda: either_way)


def _figure(metric: Metric, units: Groups) -> Change:
    """The function is not at hand, so the test is of the scores that it was given.

    A harmless change moves those either way as often, whatever the function makes of them.
    """
    was, now = map(fmean, unit_means(units))
    source = Metric(metric.name, metric.scale, metric.source, source=metric.source)
    moves = [
        fmean((source.value(row.now) or 0) - (source.value(row.was) or 0) for row in unit)
        for unit in units
    ]
    size = _size_of_drop(metric, was, now)
    drop = replace(tested(units, moves, either_way=True), size=size, largest=np.inf)
    changed = sum(
        abs(move) > TIE or not all(same_reply(row.was, row.now) for row in unit)
        for unit, move in zip(units, moves, strict=True)
    )
    drop.rows_worth = min(changed, size * len(units) / metric.span)
    return Change(was, now, None, drop, lambda: drop.p)


_CHANGES: dict[Summary, Callable[[Metric, Groups], Change]] = {
    "mean": _mean,
    "ratio": _ratio,
    "quantile": _quantile,
    "macro_f1": _macro_f1,
    "figure": _figure,
}


def _size_of_drop(metric: Metric, was: float, now: float) -> float:
    return metric.scale.sign * (was - now) if metric.scale.better else abs(now - was)


def _summed_up(metric: Metric, values: list[float]) -> float:
    quantile = metric.use and metric.use.quantile
    return float(np.quantile(values, quantile)) if quantile else fmean(values)


def _labelled(metric: Metric, unit: list[RowRecord]) -> list[Labelled]:
    """A unit counts once, however many rows and epochs it has."""
    found = []
    for row in unit:
        pairs = [pair for one in row.attempts if (pair := one.classes.get(metric.score or ""))]
        found += [(expected, given, 1 / len(pairs) / len(unit)) for expected, given in pairs]
    return found
