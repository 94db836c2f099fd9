"""The gate's rules about a mean, as limits that a growing sample can be held against."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from evaltasks.common.policy import MetricRule
from evaltasks.gate.evidence import same_row
from evaltasks.gate.rules import ANCHOR_TOLERANCES, HARD_LIMIT_ROWS
from evaltasks.record.run import RowRecord, Run

Group = list[RowRecord]


@dataclass
class Limit:
    metric: str
    reference: Callable[[RowRecord], float | None]
    """What a row's score is held against; None where the rule leaves the row out."""
    passes_within: float
    fails_past: float
    """A mean that is this far below the reference surely regresses."""
    failure: str

    def change(self, unit: Group, if_unscored: float) -> float | None:
        changes = [
            (if_unscored if (score := row.score(self.metric)) is None else score) - held
            for row in unit
            if (held := self.reference(row)) is not None
        ]
        return fmean(changes) if changes else None


def limits_of(
    metric: str, tag: str | None, rule: MetricRule, units: Sequence[Group], base: Run, alpha: float
) -> Iterator[Limit]:
    """`rule` is filled in, and `alpha` is one test's share."""

    def tagged(row: RowRecord) -> bool:
        return tag is None or tag in row.tags or tag in base.rows.get(row.id, row).tags

    def before(row: RowRecord) -> float | None:
        return was.score(metric) if (was := same_row(row, base)) and tagged(row) else None

    def anchor(row: RowRecord) -> float | None:
        score = before(row)
        return None if score is None else base.rows[row.id].anchor.get(metric, score)

    def floor(row: RowRecord) -> float | None:
        applies = tagged(row) and metric in row.attempts[0].scores
        return min(max(rule.floor or 0, 0), 1) if applies else None

    tolerance = rule.tolerance or 0.0
    if paired := sum(any(before(row) is not None for row in unit) for unit in units):
        # A drop of this size is significant even if every unit moved.
        significant = NormalDist().inv_cdf(1 - alpha) / math.sqrt(paired)
        hard = max(rule.hard_limit or 0.0, HARD_LIMIT_ROWS / paired)
        fails = min(max(tolerance, significant), hard)
        yield Limit(metric, before, min(tolerance, hard), fails, f"{metric} has dropped too far")
        if any(metric in row.anchor for row in base.rows.values()):
            slide, why = ANCHOR_TOLERANCES * tolerance, "has slid too far since the anchor"
            yield Limit(metric, anchor, slide, max(slide, significant), f"{metric} {why}")
    if rule.floor is not None:
        yield Limit(metric, floor, 0.0, 0.0, f"{metric} is under its floor")
