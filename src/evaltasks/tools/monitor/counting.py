"""Shows each part of each trace to the watches exactly once."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from evaltasks.dataset.row import Row
from evaltasks.stats.drop_scan import Tally
from evaltasks.tools.monitor.alarm import Alarm, Example
from evaltasks.tools.monitor.candidates import (
    REASONS,
    Candidate,
    Candidates,
    Reason,
    key_of_row,
    masker,
)
from evaltasks.tools.monitor.intake import Reading
from evaltasks.tools.monitor.quality import QualityWatch
from evaltasks.tools.monitor.scales import ESCALATED, GIVEN, THUMBS, Scales
from evaltasks.tools.monitor.state import State
from evaltasks.tools.monitor.trace import Trace, question_of
from evaltasks.tools.monitor.watches import WatchedMetric
from evaltasks.tools.monitor.words import words_of

if TYPE_CHECKING:  # a dataclass would resolve a lazy import, and so load Inspect
    from evaltasks.scorers.check import Outcome
    from evaltasks.tools.monitor.scoring import Scoring

HALF = 0.5
ESCALATION_TAG = re.compile("escalat|hand_?off", re.IGNORECASE)
OUR_REASONS: dict[str, Reason] = {THUMBS: "thumbs down", ESCALATED: "escalated"}


class Counting:
    def __init__(
        self,
        state: State,
        reading: Reading,
        scales: Scales,
        scoring: Scoring | None,
        golden: list[Row] | None,
    ) -> None:
        self._state, self._reading, self._scales = state, reading, scales
        self._scoring, self._golden = scoring, golden
        self._golden_keys = {key_of_row(row) for row in golden or ()}
        self._watches, self._mask = state.memory.watches, masker()
        own = scoring.metrics if scoring else {}
        # A score that comes with a trace may have the name of one of the task's.
        self._names = {name: name + GIVEN * (name in own) for name in scales.watched}
        self.metrics = dict(own)
        for name, metric in self._names.items():
            found = scales.of(name)
            self.metrics[metric] = WatchedMetric(found.scale, "..".join(found.labels))
        self.without_text = 0
        self._parts: dict[str, int] = {}
        self._found: list[Candidate] = []
        self._points: dict[tuple[str, int], Tally] = defaultdict(Tally)

    def count(self, traces: list[Trace], now: float) -> None:
        """One batch. Nothing is kept until the state is saved."""
        state, reading = self._state, self._reading
        before = state.counted([trace.id for trace in traces])
        self._parts = {trace.id: before.get(trace.id, 0) for trace in traces}
        outcomes = self._scoring.score(traces, before, self._is_due) if self._scoring else {}
        for trace in traces:
            if is_new := trace.id not in before:
                reading.new += 1
                self._watches.traces += 1
                state.memory.arrived = now
                state.memory.newest = max(state.memory.newest or 0.0, trace.time or 0.0)
            self._see(trace, outcomes.get(trace.id, {}), is_new)
        changed = {name: bits for name, bits in self._parts.items() if bits != before.get(name)}
        reading.traces += len(traces)
        reading.updated += len(changed.keys() & before.keys())
        state.count(changed)
        self._keep()

    def _is_due(self, trace: Trace, metric: str) -> bool:
        return not self._parts[trace.id] & self._state.bit(f"scorer {metric}")

    def _claim(self, trace: Trace, part: str) -> bool:
        bits = self._parts[trace.id]
        self._parts[trace.id] = bits | self._state.bit(part)
        return self._parts[trace.id] != bits

    def _see(self, trace: Trace, outcomes: dict[str, Outcome], is_new: bool) -> None:
        reasons: list[tuple[Reason, str]] = []
        if trace.model and self._claim(trace, "model"):
            self._watches.see_model(trace, trace.model)
        is_asked = trace.has_input and self._claim(trace, "input")
        if is_asked and (alarm := self._watches.see_input(trace)):
            self._describe(alarm)
        for name, outcome in outcomes.items():
            self._claim(trace, f"scorer {name}")
            if outcome.value is not None:
                reasons += self._score(trace, name, outcome.value)
            elif outcome.applicable:
                reasons.append(("no verdict", name))
        reasons += self._given_scores(trace, is_new)
        if is_new:
            self._blank_scores(trace)
        if any(map(ESCALATION_TAG.match, trace.tags)) and self._claim(trace, "escalated"):
            reasons.append(("escalated", ""))
        if trace.failed and self._claim(trace, "failed"):
            reasons.append(("low score", "the system failed"))
        if reasons:
            self._propose(trace, reasons)

    def _given_scores(self, trace: Trace, is_new: bool) -> list[tuple[Reason, str]]:
        reasons = []
        for name, given in trace.scores.items():
            if name not in self._names or self._scales.is_blank(name, given):
                continue
            value = self._scales.value(name, given)
            if self._claim(trace, f"given {name}" if value is not None else f"unread {name}"):
                self._scales.count_new(name, value)
                if value is not None:
                    reasons += self._score(trace, self._names[name], value)
                    self._watches.quality[self._names[name]].comes_late |= not is_new
        return reasons

    def _blank_scores(self, trace: Trace) -> None:
        nones = [name for name, given in trace.scores.items() if self._scales.is_blank(name, given)]
        for name in trace.blank + nones:
            watch = self._watches.quality.get(self._names.get(name, name))
            if watch and not self._scales.is_off(name) and watch.add_blank():
                self._scales.count_new(name, None)

    def _score(self, trace: Trace, name: str, value: float) -> list[tuple[Reason, str]]:
        watch = self._watches.see_score(trace, name, value, self.metrics[name])
        share, point = watch.share_of(value), self._points[name, int((trace.time or 0) // 60)]
        point.count, point.total = point.count + 1, point.total + share
        point.since = max(point.since, trace.time or 0.0)
        if not _is_poor(watch, share):
            return []
        reason: Reason = "low score" if share < HALF else "high score"
        return [(OUR_REASONS.get(name, reason), f"{name} {value:.3g}")]

    def _propose(self, trace: Trace, reasons: list[tuple[Reason, str]]) -> None:
        if not trace.has_input:
            self.without_text += 1
            return
        reason = min((reason for reason, _ in reasons), key=REASONS.index)
        detail = ", ".join(detail for _, detail in reasons if detail)
        self._found.append(Candidate(self._mask(Example.of(trace)), reason, detail, trace.model))

    def _describe(self, alarm: Alarm) -> None:
        examples = [masked for masked in map(self._mask, alarm.examples) if masked.question]
        self._found += [Candidate(example, "new cohort") for example in examples]
        alarm.examples = examples[: len(alarm.read)]
        if self._golden is not None:
            watch = self._watches.cohorts
            rows = (
                words_of(question_of(row.plain_input, row.variables), row.tags)
                for row in self._golden
            )
            alike = sum(watch.cohorts[-1].holds(watch.marked(words)) for words in rows)
            alarm.golden_rows, alarm.golden_rows_alike = len(self._golden), alike

    def _keep(self) -> None:
        self._watches.follow_up()
        for seen in self._watches.cohorts.window:
            if not seen.masked:
                seen.example, seen.masked = self._mask(seen.example), True
        candidates = Candidates(self._state.db)
        candidates.add(self._found, self._golden_keys)
        candidates.trim(self._watches.traces_to_read)
        self._state.db.executemany(
            "insert into points values (?, ?, ?, ?, ?) on conflict (metric, minute) do update "
            "set count = count + excluded.count, total = total + excluded.total",
            [(*key, one.count, one.total, one.since) for key, one in self._points.items()],
        )
        self._found.clear()
        self._points.clear()


def _is_poor(watch: QualityWatch, share: float) -> bool:
    """In the worse half of the range. With no known direction, in the half that is unusual."""
    if not watch.scale.better:
        return (share - HALF) * (watch.learned.mean - HALF) < 0
    return (share - HALF) * watch.scale.sign < 0
