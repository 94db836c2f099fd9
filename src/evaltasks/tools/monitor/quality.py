"""The `quality` alarm: a score has dropped."""

from dataclasses import dataclass, field

from evaltasks.stats.drop_scan import DropScan, Tally
from evaltasks.tools.monitor.alarm import TRACES_NAMED, Alarm
from evaltasks.tools.monitor.trace import Trace

LEAST_DROP = 0.02
FEWEST_SCORES = 50
LOW_SCORES_KEPT = 20


@dataclass
class QualityWatch:
    metric: str
    definition: str
    """Scores made in another way cannot be held against this reference."""
    began: int
    """Like `latest`, a count of all traces."""
    latest: int = 0
    comes_late: bool = False
    learned: Tally = field(default_factory=Tally)
    scan: DropScan | None = None
    watched: Tally = field(default_factory=Tally)
    low: list[tuple[float, float, str]] = field(default_factory=list)

    def add(
        self, trace: Trace, value: float, position: int, reference: int, tests: int
    ) -> Alarm | None:
        self.latest, time = position, trace.time or 0.0
        if not (scan := self.scan):
            self.learned += Tally(1, value, time)
            # A score that few traces carry takes longer than the reference period.
            enough = FEWEST_SCORES if position - self.began + 1 >= reference else reference
            if self.learned.count >= min(enough, reference):
                self.scan = DropScan(self.learned, LEAST_DROP)
            return None
        self.watched.count += 1
        self.watched.total += value
        if value < scan.reference.mean:
            self.low = [*self.low[1 - LOW_SCORES_KEPT :], (value, time, trace.id)]
        known = scan.drop
        scan.add(value, time, tests)
        if known or not (drop := scan.drop):
            return None
        worst = sorted((low for low in self.low if low[1] >= drop.since), key=lambda low: low[0])
        read = [name for _, _, name in worst[:TRACES_NAMED]] or [trace.id]
        sizes = scan.reference.mean, drop.mean, drop.count
        return Alarm("quality", self.metric, trace.id, time, drop.since, *sizes, read)

    @property
    def drop(self) -> Tally | None:
        return self.scan.drop if self.scan else None

    def has_stopped(self, position: int, reference: int) -> bool:
        """No score for a reference period, in which there should have been many."""
        rate = (self.learned.count + self.watched.count) / (self.latest - self.began + 1)
        gap = position - self.latest
        return gap >= reference and gap * rate >= FEWEST_SCORES

    def accepted(self, position: int, reference: int) -> "QualityWatch":
        """The scores since the drop are the start of the new reference."""
        if not (drop := self.drop):
            return self
        scan = DropScan(drop, LEAST_DROP) if drop.count >= reference else None
        began = position - drop.count
        return QualityWatch(
            self.metric, self.definition, began, position, self.comes_late, drop, scan
        )
