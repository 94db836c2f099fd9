"""The monitor's report, for a terminal, cron's mail or a page."""

import shlex
from collections.abc import Iterator

from evaltasks.common.wording import amount, count
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.report.model import (
    Block,
    Headline,
    LineChart,
    Notes,
    Point,
    Report,
    Rows,
    ShownRow,
    Table,
    Tone,
)
from evaltasks.report.phrases import spending
from evaltasks.stats.intervals import share_interval
from evaltasks.tools.monitor import phrases
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.quality import QualityWatch
from evaltasks.tools.monitor.result import MonitorResult, Verdict

TONES: dict[Verdict, Tone] = {
    "error": "error",
    "alarm": "bad",
    "open": "doubt",
    "learning": "plain",
    "quiet": "good",
}
HEADINGS = ["metric", "reference", "scores", "since then", "scores", "status"]
ALARMS_ON_A_PAGE = 50
SKIPPED_SHOWN = 5
CHART_KEY = (
    "The band is each point's 95% interval, the dashed line the reference, and an upright line an "
    "alarm about that score, the model or a cohort."
)


def report_of(result: MonitorResult, history: bool = False) -> Report:
    """With `history`, it also has the earlier alarms and a chart of each score."""
    watches = result.watches
    alarms = [*result.alarms, *result.still_open]
    charts: list[Block] = []
    if history:
        alarms = watches.alarms[-ALARMS_ON_A_PAGE:][::-1]
        charts = [_chart(result, watches.quality[metric], alarms) for metric in result.series]
    scores = [_score_cells(result, watch) for watch in watches.quality.values()]
    return [
        Headline(result.verdict.upper(), _subject(result), TONES[result.verdict]),
        Notes(result.errors, "plain"),
        Rows([_alarm_row(result, alarm) for alarm in alarms], width=500),
        Table(HEADINGS, scores, "<>>>><", "Scores"),
        *charts,
        Notes([CHART_KEY] if charts else [], "quiet"),
        Notes([*_on_reading(result), *_on_watching(result)], "quiet"),
        Notes(list(_next_steps(result)), "plain"),
    ]


def _subject(result: MonitorResult) -> str:
    watches, parts = result.watches, []
    if result.alarms:
        parts.append(count(len(result.alarms), "new alarm"))
    if result.still_open:
        parts.append(f"{count(len(result.still_open), 'alarm')} still open")
    parts.append(f"{count(result.reading.new, 'new trace')}, {watches.traces:,} in all")
    if result.verdict == "learning":
        parts.append(f"the first {watches.reference:,} are the reference and raise no alarm")
    return "; ".join(parts)


def _alarm_row(result: MonitorResult, alarm: Alarm) -> ShownRow:
    name = alarm.kind + (" (still open)" if alarm in result.still_open else "")
    details = [("words", ", ".join(alarm.words))] if alarm.words else []
    details += [("example", example.question) for example in alarm.examples[:3]]
    return ShownRow(name, phrases.finding(alarm), [*details, *phrases.pointers(alarm, result)])


def _score_cells(result: MonitorResult, watch: QualityWatch) -> list[str]:
    cells = [watch.metric]
    for tally in (watch.learned, watch.watched):
        cells += [amount(watch.value_of(tally.mean)) if tally.count else "", f"{tally.count:,}"]
    return [*cells, _status(result, watch)]


def _status(result: MonitorResult, watch: QualityWatch) -> str:
    if moves := watch.moves:
        return ", ".join(
            f"{phrases.MOVED[direction]} to {amount(watch.value_of(move.mean))}"
            for direction, move in moves.items()
        )
    if watch.metric in result.unwatched:
        return "not watched"
    return "steady" if watch.watched.count else "learning"


def _chart(result: MonitorResult, watch: QualityWatch, alarms: list[Alarm]) -> LineChart:
    points = []
    for one in result.series[watch.metric]:
        low, high = map(watch.value_of, share_interval(min(1.0, one.mean), one.count))
        mean, scores = watch.value_of(one.mean), count(one.count, "score")
        note = f"{amount(mean)} over {scores} to {phrases.moment(one.since)}"
        points.append(Point(one.since, mean, (low, high), note))
    events = [
        (alarm.time, f"{alarm.kind}: {phrases.finding(alarm)}")
        for alarm in alarms
        if alarm.metric in (watch.metric, None)
    ]
    return LineChart(watch.metric, points, events, watch.value_of(watch.learned.mean))


def _on_reading(result: MonitorResult) -> Iterator[str]:
    reading = result.reading
    if reading.unreadable:
        yield f"{count(reading.unreadable, 'record')} could not be read:"
        yield from (f"  {message}" for message in reading.skipped[:SKIPPED_SHOWN])
        if reading.unreadable > SKIPPED_SHOWN:
            yield f"  and {reading.unreadable - SKIPPED_SHOWN:,} more"
    if reading.other_files:
        yield f"left out {count(reading.other_files, 'file')} not named as JSON, JSONL or Parquet"
    if reading.redacted:
        yield f"the text of {count(reading.redacted, 'trace')} was redacted before it reached us"
    if known := reading.traces - reading.new:
        later = f", of which {reading.updated:,} came with a new score or part"
        yield f"{count(known, 'trace')} counted before{later if reading.updated else ''}"
    if reading.waiting:
        yield f"waiting for the root span of {count(reading.waiting, 'trace')}"


def _on_watching(result: MonitorResult) -> Iterator[str]:
    watches = result.watches
    if result.accepted is not None:
        yield f"accepted as the new normal: {count(len(result.accepted), 'alarm')}"
        yield from (f"  {alarm.kind}: {phrases.finding(alarm)}" for alarm in result.accepted)
    if watches.traces:
        lacking = (
            (watches.quality, "quality is not watched: no trace has a score. Give --task to score"),
            (watches.models.learned, "the model is not watched: no trace names it"),
            (watches.cohorts.usual.inputs, "cohorts are not watched: no trace has an input"),
        )
        yield from (text for found, text in lacking if not found)
    alarmed = {alarm.metric for alarm in watches.open_alarms}
    for watch in watches.quality.values():
        if not watch.scale.better and watch.metric not in alarmed:
            yield f"{watch.metric} alarms either way. {phrases.how_to_declare(watch.metric)}"
    yield from result.notes
    if result.usage.calls:
        yield f"judges: {spending(result.usage)}"


def _next_steps(result: MonitorResult) -> Iterator[str]:
    state = shlex.quote(result.state)
    if result.candidates:
        yield f"To review {count(result.candidates, 'candidate')}: evaltasks review --state {state}"
    if any(alarm.metric != LEAK_METRIC for alarm in result.watches.open_alarms):
        yield f"If this is the new normal: evaltasks monitor --state {state} --accept"
