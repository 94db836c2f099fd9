"""Pairing a run's rows with the baseline's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

from evaltasks.gate.metric import Metric
from evaltasks.record.run import RowRecord

Pair = tuple[RowRecord, RowRecord]
"""The baseline's row, then the run's."""


class Scored(NamedTuple):
    """A pair that has a value of one metric on both sides."""

    was: RowRecord
    now: RowRecord
    before: float
    after: float


def like_for_like(was: RowRecord, now: RowRecord) -> RowRecord:
    """The epochs of the baseline's row to hold `now` against: if replayed, the ones it replays."""
    epochs = len(now.attempts)
    if epochs != len(was.attempts) and all(one.replayed for one in now.attempts):
        return replace(was, attempts=list(islice(cycle(was.attempts), epochs)))
    return was


def scored_pairs(metric: Metric, pairs: Iterable[Pair]) -> Iterator[Scored]:
    for was, now in pairs:
        before, after = metric.value(like_for_like(was, now)), metric.value(now)
        if before is not None and after is not None:
            yield Scored(was, now, before, after)


def by_unit(rows: Iterable[Scored]) -> list[list[Scored]]:
    """The baseline's groups decide the units, so that a change cannot regroup its way out."""
    units: dict[object, list[Scored]] = {}
    for row in rows:
        units.setdefault(row.was.unit, []).append(row)
    return list(units.values())


def unit_means(units: list[list[Scored]]) -> tuple[list[float], list[float]]:
    """Before, and after."""
    return (
        [sum(row.before for row in unit) / len(unit) for unit in units],
        [sum(row.after for row in unit) / len(unit) for unit in units],
    )


def same_reply(was: RowRecord, now: RowRecord) -> bool:
    return all(any(map(one.same_reply, was.attempts)) for one in now.attempts)
