"""Rows that the baseline always got right and that are wrong every time now.

Flaky rows hide a few of these in a mean. A flaky row seldom stays wrong over eight tries, unless
it is seldom right and the baseline was lucky. So two kinds of row count against the broken ones,
both never right in the baseline and right at first now: those that stay right (mended), and those
that are never right again (lucky). Whatever a row's chance, a harmless change is at least as
likely to make it one of those as to break it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from evaltasks.gate.drop import Drop, drop_in_mean
from evaltasks.gate.metric import Metric
from evaltasks.gate.pairs import Scored, by_unit
from evaltasks.record.run import Attempt, RowRecord
from evaltasks.stats.sign_flip import TIE

TRIES = 8
SAMPLE_DEVIATIONS = 2.5
"""How far the whole set may lie from a sample of it, at about the risk of an early stop."""


@dataclass
class Flips:
    """The rows that are broken, mended or lucky as far as they have been tried."""

    metric: Metric
    units: list[list[Scored]] = field(default_factory=list)
    broken: list[Scored] = field(default_factory=list)
    against: list[Scored] = field(default_factory=list)
    """The mended and the lucky."""

    def shown(self, in_mean: Drop) -> Drop:
        """A row is broken only after all its tries, but counts against until a try clears it."""
        drop = self._net(_fully_tried(self.broken), self.against)
        if _repeats_itself(row.now for unit in self.units for row in unit):
            return drop
        # Asked again, any row that moved might have proved broken. So the test keeps its share
        # of alpha, though it found few.
        return replace(drop, least_p=min(drop.least_p, in_mean.least_p), largest=math.inf)

    def possible(self) -> Drop:
        """The most that further tries could show."""
        return self._net(self.broken, _fully_tried(self.against))

    def possible_on_all_rows(self, unseen: float) -> float:
        """The most that they could show, if a random share of the rows went unseen."""
        moved = len(self.broken) + len(_fully_tried(self.against))
        deviation = math.sqrt((moved + 1) * unseen) * self.metric.span / len(self.units)
        return self.possible().size + SAMPLE_DEVIATIONS * deviation

    def untried(self) -> list[str]:
        """Most suspects are flaky and soon drop out, so the other rows can wait for that."""
        wait = any(asked(row.now) < TRIES // 2 for row in self.broken)
        rows = self.broken if wait else self.broken + self.against
        return [row.now.id for row in rows if asked(row.now) < TRIES]

    def are_certain(self) -> bool:
        """Whether the system has been tried and repeats itself, so that no row is flaky."""
        sides = (side for unit in self.units for row in unit for side in (row.was, row.now))
        return any(row.now.tries for row in self.broken) and _repeats_itself(sides)

    def _net(self, broken: list[Scored], against: list[Scored]) -> Drop:
        flipped = {row.now.id: row for row in broken + against}
        units = [
            [flipped.get(row.now.id) or row._replace(after=row.before) for row in unit]
            for unit in self.units
            if any(row.now.id in flipped for row in unit)
        ]
        return drop_in_mean(self.metric, units, of=len(self.units))


def flips_of(metric: Metric, rows: list[Scored]) -> Flips:
    flips = Flips(metric, by_unit(rows))
    for row in rows:
        if flip := as_flipped(metric, row):
            (flips.against if flip.after == metric.scale.best else flips.broken).append(flip)
    return flips


def as_flipped(metric: Metric, row: Scored) -> Scored | None:
    """The row as this test counts it, if it does. To be right is to have the best score."""
    if (best := metric.scale.best) is None or abs(row.after - row.before) <= TIE:
        return None

    def right(attempts: list[Attempt]) -> list[bool]:
        return [abs(value - best) <= TIE for value in metric.values(attempts)]

    before, (first, *later) = right(row.was.attempts), right(row.now.attempts + row.now.tries)
    if all(before) and not (first or any(later)):
        return row
    if not any(before) and first and len(set(later)) <= 1:
        return row._replace(after=best)
    return None


def asked(row: RowRecord) -> int:
    return len(row.attempts) + len(row.tries)


def _fully_tried(rows: list[Scored]) -> list[Scored]:
    return [row for row in rows if asked(row.now) >= TRIES]


def _repeats_itself(rows: Iterable[RowRecord]) -> bool:
    """Whether each row that was asked twice got the same reply and the same scores."""
    return all(
        one.reply_hash == first.reply_hash and one.scores.items() <= first.scores.items()
        for first, *later in (row.attempts + row.tries for row in rows)
        for one in later
    )
