"""All that is watched, and the alarms so far. It has no files, so simulations run it as it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from evaltasks.record.metric import LEAK_METRIC, Scale
from evaltasks.tools.monitor.alarm import Alarm, Example
from evaltasks.tools.monitor.cohorts import CohortWatch
from evaltasks.tools.monitor.models import ModelWatch
from evaltasks.tools.monitor.quality import WORSE, QualityWatch
from evaltasks.tools.monitor.scales import UNIT
from evaltasks.tools.monitor.trace import Trace

REFERENCE = 1000


@dataclass(frozen=True)
class WatchedMetric:
    """How a metric is scored in this run."""

    scale: Scale
    definition: str = ""
    version: int = 1


@dataclass
class Watches:
    reference: int = REFERENCE
    traces: int = 0
    quality: dict[str, QualityWatch] = field(default_factory=dict)
    models: ModelWatch = field(default_factory=ModelWatch)
    cohorts: CohortWatch = field(default_factory=CohortWatch)
    alarms: list[Alarm] = field(default_factory=list)

    @property
    def open_alarms(self) -> list[Alarm]:
        return [alarm for alarm in self.alarms if alarm.status == "open"]

    @property
    def traces_to_read(self) -> set[str]:
        return {name for alarm in self.alarms if alarm.kind != "model" for name in alarm.read}

    def see_score(
        self, trace: Trace, name: str, value: float, metric: WatchedMetric
    ) -> QualityWatch:
        if not (watch := self.quality.get(name)):
            watch = QualityWatch(name, metric.definition, self.traces, metric.scale, metric.version)
            self.quality[name] = watch
        tests = sum(len(WORSE[one.scale.better]) for one in self.quality.values())
        self._keep(watch.add(trace, value, self.traces, self.reference, tests))
        return watch

    def see_model(self, trace: Trace, model: str) -> None:
        self._keep(self.models.add(trace, model, self.reference))

    def see_input(self, trace: Trace) -> Alarm | None:
        example = Example.of(trace)
        return self._keep(self.cohorts.add(example, trace.question, trace.tags, self.reference))

    def redefine(self, metrics: Mapping[str, WatchedMetric]) -> Iterator[str]:
        """Forget each metric that is now scored in another way. Gives a note on each change.

        A new direction alone forgets nothing, but a move the right way is then no alarm.
        """
        for name in sorted(self.quality.keys() & metrics.keys()):
            watch, metric = self.quality[name], metrics[name]
            if (watch.definition, watch.range) == (metric.definition, metric.scale.range or UNIT):
                watch.declare(metric.scale)
                worse = WORSE[metric.scale.better]
                if watch.version != metric.version:
                    watch.version = metric.version
                    yield f"{name} has a new version. If it alarms soon, that may be why"
            else:
                del self.quality[name]
                worse = ()
                yield f"{name} is scored in another way, so it starts anew"
            for alarm in self.open_alarms:
                if alarm.metric == name and alarm.direction not in worse:
                    alarm.status = "accepted"

    def follow_up(self) -> None:
        """Close what has recovered. A change looks its worst when found, so measure it anew."""
        for alarm in self.open_alarms:
            if not self._goes_on(alarm):
                alarm.status = "recovered"
            elif alarm.metric and (move := self.quality[alarm.metric].move(alarm.direction)):
                alarm.after = self.quality[alarm.metric].value_of(move.mean)
                alarm.count = move.count
            elif alarm.kind == "model":
                self.models.measure(alarm)

    def accept(self) -> list[Alarm]:
        """Take things as they are now for normal. Leaking personal data never is."""
        accepted = [alarm for alarm in self.open_alarms if alarm.metric != LEAK_METRIC]
        for alarm in accepted:
            alarm.status = "accepted"
        self.quality = {
            metric: watch if metric == LEAK_METRIC else watch.accepted(self.traces, self.reference)
            for metric, watch in self.quality.items()
            if not watch.has_stopped(self.traces, self.reference)
        }
        self.models = self.models.accepted(self.reference)
        for cohort in self.cohorts.cohorts:
            cohort.accepted = True
        return accepted

    def _goes_on(self, alarm: Alarm) -> bool:
        if alarm.kind == "quality":
            alike = (one for one in reversed(self.alarms) if one.metric == alarm.metric)
            latest = next(one for one in alike if one.direction == alarm.direction)
            return alarm is latest and alarm.direction in self.quality[alarm.metric or ""].moves
        if alarm.kind == "model":
            return alarm.trace in self.models.alarms
        return any(cohort.trace == alarm.trace for cohort in self.cohorts.cohorts)

    def _keep(self, alarm: Alarm | None) -> Alarm | None:
        if alarm:
            self.alarms.append(alarm)
        return alarm
