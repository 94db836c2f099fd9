"""All that is watched, and the alarms so far. It has no files, so simulations run it as it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from evaltasks.record.metric import LEAK_METRIC
from evaltasks.tools.monitor.alarm import Alarm, Example
from evaltasks.tools.monitor.cohorts import CohortWatch
from evaltasks.tools.monitor.models import ModelWatch
from evaltasks.tools.monitor.quality import QualityWatch
from evaltasks.tools.monitor.trace import Trace

REFERENCE = 1000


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

    def see_score(self, trace: Trace, metric: str, value: float, definition: str = "") -> None:
        if not (watch := self.quality.get(metric)):
            watch = self.quality[metric] = QualityWatch(metric, definition, self.traces)
        self._keep(watch.add(trace, value, self.traces, self.reference, len(self.quality)))

    def see_model(self, trace: Trace, model: str) -> None:
        self._keep(self.models.add(trace, model, self.reference))

    def see_input(self, trace: Trace) -> Alarm | None:
        example = Example(trace.id, trace.time or 0.0, trace.input or "", trace.answer)
        return self._keep(self.cohorts.add(example, trace.question, trace.tags, self.reference))

    def redefine(self, definitions: Mapping[str, str]) -> Iterator[str]:
        """Forget each metric that is now scored in another way, and say which."""
        for metric, watch in list(self.quality.items()):
            if definitions.get(metric, watch.definition) != watch.definition:
                del self.quality[metric]
                for alarm in self.open_alarms:
                    alarm.status = "accepted" if alarm.metric == metric else "open"
                yield metric

    def follow_up(self) -> None:
        """Close what has recovered. A change looks its worst when found, so measure it anew."""
        for alarm in self.open_alarms:
            if not self._goes_on(alarm):
                alarm.status = "recovered"
            elif alarm.metric and (drop := self.quality[alarm.metric].drop):
                alarm.after, alarm.count = drop.mean, drop.count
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
            latest = next(one for one in reversed(self.alarms) if one.metric == alarm.metric)
            return alarm is latest and self.quality[alarm.metric or ""].drop is not None
        if alarm.kind == "model":
            return alarm.trace in self.models.alarms
        return any(cohort.trace == alarm.trace for cohort in self.cohorts.cohorts)

    def _keep(self, alarm: Alarm | None) -> Alarm | None:
        if alarm:
            self.alarms.append(alarm)
        return alarm
