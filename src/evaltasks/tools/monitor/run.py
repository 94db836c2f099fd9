"""One run of the monitor."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from evaltasks.common.errors import short_path
from evaltasks.common.wording import count
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.versions import newest_version
from evaltasks.stats.drop_scan import Tally
from evaltasks.tools.monitor.candidates import Candidates
from evaltasks.tools.monitor.counting import Counting
from evaltasks.tools.monitor.intake import Intake, Reading
from evaltasks.tools.monitor.phrases import duration, moment
from evaltasks.tools.monitor.result import MonitorResult
from evaltasks.tools.monitor.scales import GivenScale, Scales
from evaltasks.tools.monitor.state import Memory, State, alone_in, open_state
from evaltasks.tools.monitor.webhook import Webhook

if TYPE_CHECKING:  # a dataclass would resolve a lazy import, and so load Inspect
    from evaltasks.tools.monitor.scoring import Scoring

POINTS = 100
FEWEST_A_POINT = 50


@dataclass
class Monitor:
    folder: Path
    max_silence: float
    """In seconds."""
    reference: int | None = None
    scales: Mapping[str, GivenScale | None] = field(default_factory=dict)
    dataset: Path | None = None
    scoring: Scoring | None = None
    webhook: Webhook | None = None
    clock: Callable[[], float] = time.time

    def run(
        self, paths: Sequence[Path], show: Callable[[MonitorResult], None], accept: bool = False
    ) -> MonitorResult:
        """An alarm counts as told only after `show`, so a kill repeats it and never loses it."""
        with alone_in(self.folder, "monitor"), open_state(self.folder, bool(paths)) as state:
            watches = state.memory.watches
            watches.reference = self.reference or watches.reference
            result = MonitorResult(short_path(self.folder), watches)
            if accept:
                result.accepted = watches.accept()
            if paths:
                self._read(paths, state, result)
            result.alarms = [alarm for alarm in watches.alarms if not alarm.shown]
            result.candidates = Candidates(state.db).count("waiting")
            result.series = _series(state)
            state.save()
            if self.webhook:
                result.undelivered = self.webhook.deliver(state, result)
            show(result)
            for alarm in result.alarms:
                alarm.shown = True
            state.save()
        return result

    def _read(self, paths: Sequence[Path], state: State, result: MonitorResult) -> None:
        memory, scoring, now = state.memory, self.scoring, self.clock()
        if dataset := self.dataset or (scoring.dataset if scoring else None):
            memory.dataset = str(dataset.resolve())
        golden = load_rows(newest_version(dataset)) if dataset else None
        scales = Scales(self.scales)
        with closing(Intake(state, scales, now)) as intake:
            intake.read(paths)
            result.reading = reading = intake.reading
            counting = Counting(state, reading, scales, scoring, golden)
            result.notes += memory.watches.redefine(counting.metrics)
            for batch in intake.batches():
                counting.count(batch, now)
                state.save()
            intake.remember_skipped()
        result.faults += [*self._feed_faults(reading, memory, now), *scales.faults()]
        result.notes += scales.notes()
        result.unwatched |= {*scales.unread, *filter(scales.is_off, self.scales)}
        if counting.without_text:
            result.notes.append(
                f"{count(counting.without_text, 'poor trace')} came without an input, and so "
                "made no candidate. Pass a late score together with its trace's file"
            )
        if reading.new and memory.newest and now - memory.newest > self.max_silence:
            result.notes.append(f"these traces are old: the newest is of {moment(memory.newest)}")
        if scoring:
            result.faults += scoring.faults(memory.watches.quality) if reading.traces else ()
            result.notes += scoring.remarks(memory.watches.quality)
            result.unwatched |= scoring.unwatched()
            result.usage = scoring.session.budget.spent
        self._look_for_stopped_scores(result)

    def _feed_faults(self, reading: Reading, memory: Memory, now: float) -> Iterator[str]:
        """Silence is timed by our own clock, so that an old export can still be read."""
        yield from reading.broken_files
        good, bad = reading.new + reading.updated + reading.waiting, reading.newly_unreadable
        if bad > good:
            size = f"{bad:,} of {count(bad + good, 'new record')}"
            memory.unreadable = f"the feed is mostly unreadable: {size}"
        elif good or (reading.traces and not reading.unreadable):
            memory.unreadable = None
        if memory.unreadable:
            yield memory.unreadable
        elif not reading.traces and not reading.waiting:
            yield from () if reading.broken_files else ["the feed is silent: it holds no trace"]
        elif memory.arrived is not None and now - memory.arrived > self.max_silence:
            yield (
                f"the feed is silent: no new trace for {duration(now - memory.arrived)}, and "
                f"--max-silence is {duration(self.max_silence)}"
            )

    def _look_for_stopped_scores(self, result: MonitorResult) -> None:
        watches = result.watches
        for metric, watch in watches.quality.items():
            if watch.has_stopped(watches.traces, watches.reference):
                result.unwatched.add(metric)
                gap = f"{metric} has had no score for {watches.traces - watch.latest:,} traces"
                expected = (
                    watch.comes_late
                    or (self.scoring and metric in self.scoring.not_run)
                    or self.scales.get(metric, True) is None
                )
                if expected:
                    result.notes.append(gap)
                else:
                    result.faults.append(f"{gap}. If that is intended, run once with --accept")


def _series(state: State) -> dict[str, list[Tally]]:
    """Each metric's minutes, joined into points of about as many scores each."""
    sql = """
        select sum(count), sum(total), max(time) from (
            select *, sum(count) over (order by minute) - count as earlier,
                max(?, sum(count) over () / ?) as size
            from points where metric = ?)
        group by earlier / size order by 3
    """
    return {
        metric: [Tally(*row) for row in state.db.execute(sql, [FEWEST_A_POINT, POINTS, metric])]
        for metric in state.memory.watches.quality
    }
