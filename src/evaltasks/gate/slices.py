"""A metric on each tag, class, field and value of a column: gains elsewhere can hide a collapse."""

from collections.abc import Iterator
from statistics import fmean

from evaltasks.gate.drop import Drop, drop_in_mean
from evaltasks.gate.metric import Metric
from evaltasks.gate.metric_result import Concentration, SliceKind, SliceResult
from evaltasks.gate.pairs import Scored, by_unit, like_for_like, unit_means
from evaltasks.record.run import RowRecord
from evaltasks.stats.sign_flip import TIE

Slice = tuple[SliceKind, str]
FEWEST_IN_ONE_PLACE = 3
MOSTLY = 2 / 3


def slices_of(metric: Metric, was: RowRecord, now: RowRecord) -> Iterator[Slice]:
    """The slices that a pair is in. A baseline keeps no columns."""
    yield from (("tag", tag) for tag in dict.fromkeys([*was.tags, *now.tags]))
    yield from (
        ("column", f"{name}={now.columns[name]}") for name in metric.columns if name in now.columns
    )
    first = was.attempts[0]
    if classes := first.classes.get(metric.name):
        yield "class", classes[0]
    yield from (("field", name) for name in first.parts.get(metric.name, ()))


def is_tested(metric: Metric, kind: SliceKind, name: str) -> bool:
    """A tag that has a rule of its own is held to that rule's limits instead."""
    return not (kind == "tag" and name in metric.ruled_tags)


def in_slice(metric: Metric, row: Scored, slice_: Slice) -> Scored | None:
    """A field has scores of its own."""
    if slice_[0] != "field":
        return row
    before, after = (
        [
            parts[slice_[1]]
            for one in side.attempts
            if slice_[1] in (parts := one.parts.get(metric.name, {}))
        ]
        for side in (like_for_like(row.was, row.now), row.now)
    )
    return row._replace(before=fmean(before), after=fmean(after)) if before and after else None


def slice_drops(metric: Metric, rows: list[Scored]) -> list[Drop]:
    """The worst first."""
    members: dict[Slice, list[Scored]] = {}
    for row in rows:
        for slice_ in slices_of(metric, row.was, row.now):
            if member := in_slice(metric, row, slice_):
                members.setdefault(slice_, []).append(member)
    drops = []
    for (kind, name), inside in sorted(members.items()):
        units = by_unit(inside)
        drop, (before, after) = drop_in_mean(metric, units), map(fmean, unit_means(units))
        p = drop.p if drop.size > TIE else None
        drop.slice = SliceResult(name, kind, len(inside), before, after, *moved(metric, inside), p)
        drops.append(drop)
    return sorted(drops, key=lambda drop: -drop.rows_worth)


def moved(metric: Metric, rows: list[Scored], by_share: float = 0.0) -> tuple[int, int]:
    """How many rows got worse and better, by more than this share of what they were."""
    worse = better = 0
    for _, _, before, after in rows:
        gain, slight = metric.scale.sign * (after - before), by_share * abs(before) + TIE
        worse += gain < -slight
        better += gain > slight
    return worse, better


def concentration(slices: list[SliceResult], rows: int, worse: int) -> Concentration | None:
    """The slice that holds most of the rows that got worse, though at most half of all."""
    fields = sum(one.kind == "field" for one in slices)
    found = [
        one
        for one in slices
        if max(FEWEST_IN_ONE_PLACE, MOSTLY * worse - TIE) <= one.worse <= worse
        and one.worse > one.better
        and (fields > 1 if one.kind == "field" else 2 * one.rows <= rows)
    ]
    best = max(found, key=lambda one: (one.worse, -one.rows), default=None)
    return Concentration(best.name, best.worse, worse) if best else None
