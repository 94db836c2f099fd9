"""The `model` alarm: another model serves the answers."""

from collections import Counter
from dataclasses import dataclass, field

from evaltasks.stats.drop_scan import DropScan, Tally
from evaltasks.tools.monitor.alarm import TRACES_NAMED, Alarm
from evaltasks.tools.monitor.trace import Trace

LEAST_NEW_SHARE = 0.02
LEAST_SHIFT = 0.2
# A swap is plain to see, so it needs little of the false-alarm rate.
TESTS = 100
RECENT = 200
FURTHER_SWAP = 20
ANY_KNOWN = ""


@dataclass
class ModelWatch:
    """Watches the share of each usual model, and of all the reference period's together.

    So a router's steady mix and a rare fallback are no news, but a shift in the mix is.
    """

    learned: Counter[str] = field(default_factory=Counter)
    scans: dict[str, DropScan] = field(default_factory=dict)
    recent: list[tuple[str, float, str]] = field(default_factory=list)
    since_alarm: Counter[str] = field(default_factory=Counter)
    named: list[str] = field(default_factory=list)
    """The models that the open alarms have told of."""
    alarms: list[str] = field(default_factory=list)
    """The traces that raised those."""

    def add(self, trace: Trace, model: str, reference: int) -> Alarm | None:
        if not self.scans:
            self.learned[model] += 1
            self._start(reference)
            return None
        time, was_changed = trace.time or 0.0, self.changed
        self.recent.append((model, time, trace.id))
        del self.recent[:-RECENT]
        for name, scan in self.scans.items():
            scan.add(float(self._is(model, name)), time, TESTS)
        if not self.changed:
            if was_changed:
                self.named, self.alarms, self.since_alarm = [], [], Counter()
            return None
        self.since_alarm[model] += 1
        if not was_changed:
            return self._first_alarm(trace)
        unheard_of = model not in self.learned and model not in self.named
        # Among recent traces, since a rare fallback reaches any total in the end.
        if unheard_of and sum(seen[0] == model for seen in self.recent) >= FURTHER_SWAP:
            return self._further_alarm(trace, model)
        return None

    @property
    def changed(self) -> bool:
        return any(scan.drop for scan in self.scans.values())

    def measure(self, alarm: Alarm) -> None:
        drops = (scan.drop for scan in self.scans.values() if scan.drop)
        drop = next((one for one in drops if one.since == alarm.since), None)
        if drop and self.alarms == [alarm.trace]:
            alarm.after, alarm.count = 1 - drop.mean, drop.count

    def accepted(self, reference: int) -> ModelWatch:
        if not self.changed:
            return self
        # After two swaps, the model in between is no part of the new normal.
        in_use = {model for model, _, _ in self.recent[-FURTHER_SWAP:]}
        settled = len(in_use) == 1
        counts = {m: n for m, n in self.since_alarm.items() if m in in_use or not settled}
        watch = ModelWatch(Counter(counts))
        watch._start(reference)
        return watch

    def _start(self, reference: int) -> None:
        if (total := self.learned.total()) < reference:
            return
        self.scans[ANY_KNOWN] = DropScan(Tally(total, total), LEAST_NEW_SHARE)
        for model, count in self.learned.items():
            if LEAST_SHIFT * total < count < total:
                self.scans[model] = DropScan(Tally(total, count), LEAST_SHIFT)

    def _is(self, model: str, name: str) -> bool:
        return model in self.learned if name == ANY_KNOWN else model == name

    def _first_alarm(self, trace: Trace) -> Alarm:
        name, drop = next((name, scan.drop) for name, scan in self.scans.items() if scan.drop)
        self.alarms.append(trace.id)
        others = [seen for seen in self.recent[-drop.count :] if not self._is(seen[0], name)]
        self.named = [model for model, _ in Counter(seen[0] for seen in others).most_common()]
        return Alarm(
            *("model", None, trace.id, trace.time or 0.0, drop.since),
            *(1 - self.scans[name].reference.mean, 1 - drop.mean, drop.count),
            read=[seen[2] for seen in others[:TRACES_NAMED]],
            was=name or self.learned.most_common(1)[0][0],
            models=list(self.named),
        )

    def _further_alarm(self, trace: Trace, model: str) -> Alarm:
        places = [at for at, seen in enumerate(self.recent) if seen[0] == model]
        count, was = len(self.recent) - places[0], self.named[-1]
        self.named.append(model)
        self.alarms.append(trace.id)
        return Alarm(
            *("model", None, trace.id, trace.time or 0.0, self.recent[places[0]][1]),
            *(0.0, len(places) / count, count),
            read=[self.recent[at][2] for at in places[:TRACES_NAMED]],
            was=was,
            models=[model],
        )
