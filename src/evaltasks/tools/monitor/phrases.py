"""The monitor's sentences, for the terminal, the page and the webhook."""

import shlex
from collections.abc import Iterator
from datetime import UTC, datetime

from evaltasks.common.wording import amount, count, one_line, some
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.report.phrases import spending
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.result import MonitorResult
from evaltasks.tools.monitor.trace import last_turn

METRIC_HEADINGS = ["metric", "reference", "scores", "since then", "scores", ""]
METRIC_ALIGNMENT = "<>>>><"
SKIPPED_SHOWN = 5
FAIR_COVER = 0.25
"""Of the share that a cohort has in production."""


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def duration(seconds: float) -> str:
    units = ((86_400, "day"), (3600, "hour"), (60, "minute"))
    size, name = next((unit for unit in units if seconds >= 2 * unit[0]), (1, "second"))
    return count(round(seconds / size), name)


def subject(result: MonitorResult) -> str:
    watches, parts = result.watches, []
    if result.alarms:
        parts.append(count(len(result.alarms), "new alarm"))
    if result.still_open:
        parts.append(f"{count(len(result.still_open), 'alarm')} still open")
    parts.append(f"{count(result.reading.new, 'new trace')}, {watches.traces:,} in all")
    if result.verdict == "learning":
        parts.append(f"the first {watches.reference:,} are the reference and raise no alarm")
    return "; ".join(parts)


def finding(alarm: Alarm) -> str:
    """How big and since when. It holds no customer text."""
    span = f"the {count(alarm.count, 'trace')} since {moment(alarm.since)}"
    if alarm.kind == "quality":
        change = f"from {amount(alarm.before)} to {amount(alarm.after)}"
        return f"{alarm.metric} fell {change} in {span}"
    if alarm.kind == "model":
        share = f"{alarm.after:.0%} of {span} ({alarm.before:.0%} before)"
        return f"{some(alarm.models)} took over from {alarm.was} in {share}"
    return f"a new kind of input makes up about {alarm.after:.0%} of {span}"


def pointers(alarm: Alarm) -> Iterator[tuple[str, str]]:
    """What to do about it, still without customer text."""
    yield "read", ", ".join(alarm.read)
    if alarm.kind == "cohort" and alarm.golden_rows is None:
        yield "golden set", "not checked; give --task or --dataset"
    elif alarm.kind == "cohort":
        alike, rows = alarm.golden_rows_alike or 0, alarm.golden_rows or 0
        fairly = "covers" if alike >= FAIR_COVER * alarm.after * rows else "barely covers"
        size = f"{alike:,} of {count(rows, 'row')} alike"
        yield "golden set", f"{fairly if alike else 'does not cover'} it: {size}"
    if alarm.status != "open":
        yield "now", alarm.status


def details(alarm: Alarm) -> Iterator[tuple[str, str]]:
    if alarm.words:
        yield "words", ", ".join(alarm.words)
    for example in alarm.examples[:3]:
        yield "example", one_line(last_turn(example.input), 200)
    yield from pointers(alarm)


def metric_rows(result: MonitorResult) -> list[list[str]]:
    rows = []
    for metric, watch in result.watches.quality.items():
        status = "dropped" if watch.drop else "steady" if watch.watched.count else "learning"
        cells = [
            cell
            for tally in (watch.learned, watch.watched)
            for cell in (amount(tally.mean) if tally.count else "", f"{tally.count:,}")
        ]
        status += f" to {amount(watch.drop.mean)}" if watch.drop else ""
        rows.append([one_line(metric, 40), *cells, status])
    return rows


def errors(result: MonitorResult) -> list[str]:
    return [*result.faults, *filter(None, [result.undelivered])]


def remarks(result: MonitorResult) -> Iterator[str]:
    reading, watches = result.reading, result.watches
    if result.accepted is not None:
        yield f"accepted as the new normal: {count(len(result.accepted), 'alarm')}"
        yield from (f"  {alarm.kind}: {finding(alarm)}" for alarm in result.accepted)
    if reading.unreadable:
        yield f"{count(reading.unreadable, 'record')} could not be read:"
        yield from (f"  {message}" for message in reading.skipped[:SKIPPED_SHOWN])
        if reading.unreadable > SKIPPED_SHOWN:
            yield f"  and {reading.unreadable - SKIPPED_SHOWN:,} more"
    if known := reading.traces - reading.new:
        later = f", of which {reading.updated:,} came with a new score or part" * bool(
            reading.updated
        )
        yield f"{count(known, 'trace')} counted before{later}"
    if reading.waiting:
        yield f"waiting for the root span of {count(reading.waiting, 'trace')}"
    if watches.traces:
        lacking = (
            (watches.quality, "quality is not watched: no trace has a score. Give --task to score"),
            (watches.models.learned, "the model is not watched: no trace names it"),
            (watches.cohorts.usual.inputs, "cohorts are not watched: no trace has an input"),
        )
        yield from (text for found, text in lacking if not found)
    yield from result.notes
    if result.usage.calls:
        yield f"judges: {spending(result.usage)}"


def next_steps(result: MonitorResult) -> Iterator[str]:
    state = shlex.quote(result.state)
    if result.candidates:
        yield f"To review {count(result.candidates, 'candidate')}: evaltasks review --state {state}"
    if any(alarm.metric != LEAK_METRIC for alarm in result.watches.open_alarms):
        yield f"If this is the new normal: evaltasks monitor --state {state} --accept"
