"""What one run of the monitor found."""

from dataclasses import dataclass, field
from typing import Literal

from evaltasks.record.usage import Usage
from evaltasks.stats.drop_scan import Tally
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.intake import Reading
from evaltasks.tools.monitor.watches import Watches

Verdict = Literal["error", "alarm", "open", "learning", "quiet"]


@dataclass
class MonitorResult:
    state: str
    watches: Watches = field(default_factory=Watches)
    reading: Reading = field(default_factory=Reading)
    alarms: list[Alarm] = field(default_factory=list)
    """Those that no earlier run has shown."""
    accepted: list[Alarm] | None = None
    faults: list[str] = field(default_factory=list)
    undelivered: str | None = None
    notes: list[str] = field(default_factory=list)
    candidates: int = 0
    usage: Usage = field(default_factory=Usage)
    series: dict[str, list[Tally]] = field(default_factory=dict)
    unwatched: set[str] = field(default_factory=set)
    """The metrics of which this run cannot say that they are steady."""

    @property
    def errors(self) -> list[str]:
        return [*self.faults, *filter(None, [self.undelivered])]

    @property
    def still_open(self) -> list[Alarm]:
        return [alarm for alarm in self.watches.open_alarms if alarm not in self.alarms]

    @property
    def verdict(self) -> Verdict:
        if self.faults or (self.undelivered and not self.alarms):
            return "error"
        if self.alarms or self.still_open:
            return "alarm" if self.alarms else "open"
        return "learning" if self.watches.traces <= self.watches.reference else "quiet"

    @property
    def exit_code(self) -> int:
        return {"error": 2, "alarm": 1}.get(self.verdict, 0)
