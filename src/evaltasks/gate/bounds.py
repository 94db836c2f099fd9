"""The limits of `rules.py`, as bounds that a growing sample of rows can be held against."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist, fmean
from typing import Literal, assert_never

from evaltasks.common.policy import Policy
from evaltasks.gate.broken import as_flipped
from evaltasks.gate.evidence import Against, against_anchor, same_row
from evaltasks.gate.metric import Metric
from evaltasks.gate.pairs import Scored, scored_pairs
from evaltasks.gate.rules import SHARES_OF_ALPHA, Limit, limits
from evaltasks.gate.slices import Slice, in_slice, is_tested, slices_of
from evaltasks.record.run import RowRecord, Run

Group = list[RowRecord]
Gain = Callable[[RowRecord], float | None]
"""What a finished row gained, in the metric's own terms. None when it went unscored."""
Reference = tuple[str, Group, Gain, str]
"""What is asked about, its rows, their gain, and how a failure reads if one can be settled."""


@dataclass
class Bound:
    """Gains and bounds are shares of the metric's range."""

    about: str
    rows: Collection[str]
    gain: Gain
    span: float
    passes_within: float
    fails_past: float | None
    """A mean gain this far under zero surely regresses. None if only the whole run can tell."""
    failure: str = ""

    def change(self, unit: Group, if_unscored: float) -> float:
        gains = (self.gain(row) for row in unit if row.id in self.rows)
        return fmean(if_unscored if gain is None else gain / self.span for gain in gains)


@dataclass
class Bounds:
    metric: Metric
    """It has a range and a direction."""
    units: Sequence[Group]
    baseline: Run
    policy: Policy
    tests: int
    """How many tests of means may share alpha."""

    def all(self) -> Iterator[Bound]:
        by_reference: dict[Against, list[Limit]] = {}
        for limit in limits(*self.metric.limits(self.policy, 0.0)):
            if self.metric.compared or limit.against in ("floor", "ceiling"):
                by_reference.setdefault(limit.against, []).append(limit)
        for against, found in by_reference.items():
            for about, rows, gain, failure in self._references(against):
                if units := len({self.baseline.rows.get(row.id, row).unit for row in rows}):
                    passes = min(self._threshold(limit, units, sure=False) for limit in found)
                    fails = min(self._threshold(limit, units, sure=True) for limit in found)
                    ids, span = {row.id for row in rows}, self.metric.span
                    yield Bound(about, ids, gain, span, passes, fails if failure else None, failure)

    def _threshold(self, limit: Limit, units: int, sure: bool) -> float:
        """Under it the limit cannot be broken. If `sure`: over it, the limit must be."""
        threshold = max(limit.allowed / self.metric.span, limit.fewest_rows / units)
        if limit.family and sure:  # significant even if every unit moved
            alpha = self.policy.alpha * SHARES_OF_ALPHA[limit.family] / self.tests
            return max(threshold, NormalDist().inv_cdf(1 - alpha) / math.sqrt(units))
        return threshold

    def _references(self, against: Against) -> Iterator[Reference]:
        metric, name = self.metric, self.metric.label
        rows = [row for unit in self.units for row in unit]
        paired = [
            row
            for row in rows
            if (was := same_row(row, self.baseline))
            and metric.covers(was, row)
            and metric.value(was) is not None
        ]
        match against:
            case "baseline":
                yield (
                    name,
                    paired,
                    partial(self._gain, lambda row: row),
                    f"{name} has dropped too far",
                )
            case "anchor":
                if any(metric.name in self.baseline.rows[row.id].anchor for row in paired):
                    gain = partial(self._gain, partial(against_anchor, metric))
                    yield name, paired, gain, ""  # it blocks only if the whole run adds to it
            case "slices":
                for slice_, members in self._slices(paired).items():
                    gain = partial(self._gain, partial(in_slice, metric, slice_=slice_))
                    yield f"{name} on the {slice_[0]} {slice_[1]}", members, gain, ""
            case "steady rows":
                if metric.tag is None:
                    yield (
                        f"the broken rows of {name}",
                        paired,
                        partial(self._gain, self._flipped),
                        "",
                    )
            case "answered rows":
                pass  # one row can break it, so the system answers all before a pass
            case "floor" | "ceiling":
                yield from self._level(against, [row for row in rows if metric.covers(row)])
            case _:
                assert_never(against)

    def _level(self, against: Literal["floor", "ceiling"], rows: Group) -> Iterator[Reference]:
        if (level := getattr(self.metric.rule, against)) is not None:
            name, (sign, side) = (
                self.metric.label,
                (1, "under") if against == "floor" else (-1, "over"),
            )
            yield name, rows, partial(self._margin, level, sign), f"{name} is {side} its {against}"

    def _slices(self, paired: Group) -> dict[Slice, Group]:
        """Those that are tested and could be significant."""
        members: dict[Slice, Group] = {}
        for row in paired if self.metric.tag is None else ():
            for slice_ in slices_of(self.metric, self.baseline.rows[row.id], row):
                members.setdefault(slice_, []).append(row)
        return {
            slice_: rows
            for slice_, rows in members.items()
            if is_tested(self.metric, *slice_) and 0.5 ** len(rows) <= self.policy.alpha
        }

    def _gain(self, view: Callable[[Scored], Scored | None], row: RowRecord) -> float | None:
        scored = next(scored_pairs(self.metric, [(self.baseline.rows[row.id], row)]), None)
        seen = scored and view(scored)
        return self.metric.scale.sign * (seen.after - seen.before) if seen else None

    def _flipped(self, row: Scored) -> Scored:
        return as_flipped(self.metric, row) or row._replace(after=row.before)

    def _margin(self, level: float, sign: int, row: RowRecord) -> float | None:
        if self.metric.score not in row.attempts[0].scores:
            return 0.0
        low, high = self.metric.ends
        value = self.metric.value(row)
        return None if value is None else sign * (value - min(max(level, low), high))
