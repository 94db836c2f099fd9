"""The `quality` alarm: a score has moved the wrong way, or either way when that is not known."""

from dataclasses import dataclass, field, replace
from typing import Literal

from evaltasks.record.metric import Scale
from evaltasks.stats.drop_scan import DropScan, Tally
from evaltasks.tools.monitor.alarm import TRACES_NAMED, Alarm
from evaltasks.tools.monitor.scales import STRAY_SHARE, UNIT
from evaltasks.tools.monitor.trace import Trace

LEAST_MOVE = 0.02
FEWEST_SCORES = 50
FAR_SCORES_KEPT = 20

Direction = Literal["down", "up"]
WORSE: dict[str | None, tuple[Direction, ...]] = {
    "higher": ("down",),
    "lower": ("up",),
    None: ("down", "up"),
}


@dataclass
class Side:
    """The test for a move in one direction. A rise is a drop of the scores turned around."""

    scan: DropScan
    far: list[tuple[float, float, str]] = field(default_factory=list)
    """The latest scores on this side of the reference, each with its time and trace."""


@dataclass
class QualityWatch:
    """Its tallies hold shares of the range, from 0 at the lowest value to 1 at the highest."""

    metric: str
    definition: str
    """Scores made in another way cannot be held against this reference."""
    began: int
    """Like `latest`, a count of all traces."""
    scale: Scale = field(default_factory=Scale)
    version: int = 1
    """Of its scorer."""
    latest: int = 0
    comes_late: bool = False
    blanks: int | None = 0
    """The traces of the reference period that named it with no value. None is not known."""
    learned: Tally = field(default_factory=Tally)
    sides: dict[Direction, Side] = field(default_factory=dict)
    """Empty while the reference is being learned."""
    watched: Tally = field(default_factory=Tally)

    @property
    def range(self) -> tuple[float, float]:
        return self.scale.range or UNIT

    def share_of(self, value: float) -> float:
        low, high = self.range
        return (value - low) / (high - low)

    def value_of(self, share: float) -> float:
        low, high = self.range
        return low + share * (high - low)

    def add(
        self, trace: Trace, value: float, position: int, reference: int, tests: int
    ) -> Alarm | None:
        """`tests` is how many sides, of all metrics, share the false-alarm rate."""
        self.latest, share = position, self.share_of(value)
        if not self.sides:
            self.learned += Tally(1, share, trace.time or 0.0)
            # A score that few traces carry takes longer than the reference period.
            enough = FEWEST_SCORES if position - self.began + 1 >= reference else reference
            if self.learned.count >= min(enough, reference):
                self._start()
            return None
        self.watched.count += 1
        self.watched.total += share
        alarm = None
        for direction in self.sides:
            alarm = self._test(direction, trace, share, tests) or alarm
        return alarm

    def add_blank(self) -> bool:
        """Whether that is news: a judge that starts to fail is, and a vote not cast is not."""
        if self.blanks is None:
            return False
        if not self.sides:
            self.blanks += 1
            return False
        return self.blanks <= STRAY_SHARE * self.learned.count

    def declare(self, scale: Scale) -> None:
        """Take another direction on the same range. The reference stays."""
        self.scale = scale
        if self.sides:
            self._start()

    def move(self, direction: Direction) -> Tally | None:
        """The scores since they moved that way, until they are back to normal."""
        drop = self.sides[direction].scan.drop if direction in self.sides else None
        return drop and _turned(drop, direction)

    @property
    def moves(self) -> dict[Direction, Tally]:
        return {direction: move for direction in self.sides if (move := self.move(direction))}

    def has_stopped(self, position: int, reference: int) -> bool:
        """No score for a reference period, in which there should have been many."""
        rate = (self.learned.count + self.watched.count) / (self.latest - self.began + 1)
        gap = position - self.latest
        return gap >= reference and gap * rate >= FEWEST_SCORES

    def accepted(self, position: int, reference: int) -> QualityWatch:
        """The scores since the latest move are the start of the new reference."""
        if not (move := min(self.moves.values(), key=lambda move: move.count, default=None)):
            return self
        began = position - move.count
        watch = replace(self, began=began, latest=position, learned=move, sides={}, watched=Tally())
        if move.count >= reference:
            watch._start()
        return watch

    def _start(self) -> None:
        self.sides = {
            direction: self.sides.get(direction)
            or Side(DropScan(_turned(self.learned, direction), LEAST_MOVE))
            for direction in WORSE[self.scale.better]
        }

    def _test(self, direction: Direction, trace: Trace, share: float, tests: int) -> Alarm | None:
        side, time = self.sides[direction], trace.time or 0.0
        score, known = share if direction == "down" else 1 - share, side.scan.drop
        if score < side.scan.reference.mean:
            side.far = [*side.far[1 - FAR_SCORES_KEPT :], (score, time, trace.id)]
        side.scan.add(score, time, tests)
        if known or not (move := self.move(direction)):
            return None
        farthest = sorted((one for one in side.far if one[1] >= move.since), key=lambda one: one[0])
        read = [name for _, _, name in farthest[:TRACES_NAMED]] or [trace.id]
        sizes = self.value_of(self.learned.mean), self.value_of(move.mean), move.count
        return Alarm(
            "quality", self.metric, trace.id, time, move.since, *sizes, read, direction=direction
        )


def _turned(tally: Tally, direction: Direction) -> Tally:
    return replace(tally, total=tally.total if direction == "down" else tally.count - tally.total)
