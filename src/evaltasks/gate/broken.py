"""Rows that the baseline always got right and that are wrong every time now, and the reverse.

Flaky rows hide a few of these in a mean. A flaky row seldom stays wrong over eight tries.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from evaltasks.gate.drop import Drop, drop_in_mean
from evaltasks.gate.metric import Metric
from evaltasks.gate.pairs import Scored, by_unit
from evaltasks.record.run import RowRecord
from evaltasks.stats.sign_flip import TIE

TRIES = 8


@dataclass
class Flips:
    """The rows that are broken or mended as far as they have been tried."""

    metric: Metric
    units: list[list[Scored]] = field(default_factory=list)
    broken: list[Scored] = field(default_factory=list)
    mended: list[Scored] = field(default_factory=list)

    def shown(self) -> Drop:
        """A row is broken only after all its tries, but mended until a try says otherwise."""
        return self._net([row for row in self.broken if asked(row.now) >= TRIES], self.mended)

    def possible(self) -> Drop:
        """The most that further tries could show."""
        return self._net(self.broken, [row for row in self.mended if asked(row.now) >= TRIES])

    def untried(self) -> list[str]:
        """Most suspects are flaky and soon drop out, so the mended rows can wait for that."""
        wait = any(asked(row.now) < TRIES // 2 for row in self.broken)
        rows = self.broken if wait else self.broken + self.mended
        return [row.now.id for row in rows if asked(row.now) < TRIES]

    def _net(self, broken: list[Scored], mended: list[Scored]) -> Drop:
        flipped = {row.now.id for row in broken + mended}
        units = [
            [row if row.now.id in flipped else row._replace(after=row.before) for row in unit]
            for unit in self.units
            if any(row.now.id in flipped for row in unit)
        ]
        return drop_in_mean(self.metric, units, of=len(self.units))


def flips_of(metric: Metric, rows: list[Scored]) -> Flips:
    flips = Flips(metric, by_unit(rows))
    for row in rows:
        if way := flip_of(metric, row):
            (flips.broken if way < 0 else flips.mended).append(row)
    return flips


def flip_of(metric: Metric, row: Scored) -> int:
    """-1 for broken, 1 for mended and 0 for neither. To be right is to have the best score."""
    if (best := metric.scale.best) is None or abs(row.after - row.before) <= TIE:
        return 0
    before, after = (
        {abs(value - best) <= TIE for value in metric.values(attempts)}
        for attempts in (row.was.attempts, row.now.attempts + row.now.tries)
    )
    return (after == {True} and before == {False}) - (after == {False} and before == {True})


def asked(row: RowRecord) -> int:
    return len(row.attempts) + len(row.tries)


def repeats_itself(rows: Iterable[RowRecord]) -> bool:
    """Whether some rows were asked twice, and none got two different replies."""
    twice = [row for row in rows if asked(row) > 1]
    replies = ({one.reply_hash for one in row.attempts + row.tries} for row in twice)
    return bool(twice) and all(len(seen) == 1 for seen in replies)
