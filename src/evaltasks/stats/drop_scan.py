"""Whether a stream of scores from 0 to 1 has dropped below its reference period.

This is a CUSUM that takes neither the size of the drop nor the reference's true mean as known.
Each stretch that ends now is held against the reference by a two-sample likelihood ratio, so a
lucky or small reference raises no more false alarms than a large one. The likelihood is that of
0/1 scores, which errs on the quiet side for scores in between.
"""

from dataclasses import dataclass, field
from math import log

HORIZON = 20_000
"""The false-alarm rate is stated for this many scores."""
EVIDENCE = 5.2
"""With `SHORT_STRETCH_PENALTY`, set by simulation: see benchmarks/monitor_alarms.py."""
SHORT_STRETCH_PENALTY = 1.25
MOST_STRETCHES = 64
RECOVERY_EVIDENCE = 15.0
WEIGHT_OF_DOUBT = 50


@dataclass(slots=True)
class Tally:
    count: int = 0
    total: float = 0.0
    since: float = 0.0
    """The time of its first score."""

    @property
    def mean(self) -> float:
        return self.total / self.count

    def __add__(self, later: Tally) -> Tally:
        since = self.since if self.count else later.since
        return Tally(self.count + later.count, self.total + later.total, since)


def evidence_of_change(one: Tally, other: Tally) -> float:
    """The log likelihood ratio of two means against one."""
    together = _fit(one.count + other.count, one.total + other.total)
    return _fit(one.count, one.total) + _fit(other.count, other.total) - together


def _fit(count: int, total: float) -> float:
    rest = count - total
    return total * log(total / count) + rest * log(rest / count) if total > 0 < rest else 0.0


@dataclass(slots=True)
class DropScan:
    reference: Tally
    least_drop: float
    stretches: list[Tally] = field(default_factory=list)
    """Each has a lower mean than the one before. A drop is likeliest to start where one does."""
    drop: Tally | None = None
    """The scores since the drop began, until they are back to normal."""
    recovery: Tally = field(default_factory=Tally)
    recovery_evidence: float = 0.0

    def add(self, value: float, time: float, tests: int = 1) -> None:
        """`tests` is how many scans share the false-alarm rate."""
        if self.drop:
            self._follow(self.drop, value)
            return
        last, stretches = Tally(1, value, time), self.stretches
        while stretches and (len(stretches) >= MOST_STRETCHES or stretches[-1].mean <= last.mean):
            last = stretches.pop() + last
        low = self.reference.mean - self.least_drop
        if stretches or last.mean < low:
            stretches.append(last)
        if value < low:
            self._look(EVIDENCE + log(tests))

    def _look(self, needed: float) -> None:
        tail, strongest = Tally(), 0.0
        for stretch in reversed(self.stretches):
            tail = stretch + tail
            # A stream has more short stretches than long ones, so more chances to look bad.
            chances = SHORT_STRETCH_PENALTY * log(1 + HORIZON / tail.count)
            evidence = evidence_of_change(self.reference, tail)
            if evidence > max(needed + chances, strongest):
                self.drop, strongest = tail, evidence
        if self.drop:
            self.stretches = []

    def _follow(self, drop: Tally, value: float) -> None:
        """A plain CUSUM for the way back. A drop looks its worst when found, hence the doubt."""
        normal = (self.reference.total + 0.5) / (self.reference.count + 1)
        level = (drop.total + WEIGHT_OF_DOUBT * normal) / (drop.count + WEIGHT_OF_DOUBT)
        level = min(level, normal * (1 - self.least_drop))
        self.recovery += Tally(1, value)
        self.recovery_evidence += value * log(normal / level)
        self.recovery_evidence += (1 - value) * log((1 - normal) / (1 - level))
        if not 0 < self.recovery_evidence < RECOVERY_EVIDENCE:
            self.drop = drop + self.recovery if self.recovery_evidence <= 0 else None
            self.recovery, self.recovery_evidence = Tally(), 0.0
