"""The sentences that the monitor's report and its webhook share. None holds a customer's text."""

from collections.abc import Iterator
from datetime import UTC, datetime

from evaltasks.common.wording import amount, count, some
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.result import MonitorResult
from evaltasks.tools.monitor.scales import GIVEN, flag
from evaltasks.tools.monitor.trace import shown_id

MOVED = {"down": "fell", "up": "rose"}
FAIR_COVER = 0.25
"""Of the share that a cohort has in production."""


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def duration(seconds: float) -> str:
    units = ((86_400, "day"), (3600, "hour"), (60, "minute"))
    size, name = next((unit for unit in units if seconds >= 2 * unit[0]), (1, "second"))
    return count(round(seconds / size), name)


def finding(alarm: Alarm) -> str:
    """How big and since when."""
    span = f"the {count(alarm.count, 'trace')} since {moment(alarm.since)}"
    if alarm.kind == "quality":
        change = f"from {amount(alarm.before)} to {amount(alarm.after)}"
        return f"{alarm.metric} {MOVED[alarm.direction]} {change} in {span}"
    if alarm.kind == "model":
        share = f"{alarm.after:.0%} of {span} ({alarm.before:.0%} before)"
        return f"{some(alarm.models)} took over from {alarm.was} in {share}"
    return f"a new kind of input makes up about {alarm.after:.0%} of {span}"


def pointers(alarm: Alarm, result: MonitorResult) -> Iterator[tuple[str, str]]:
    """What to do about it."""
    yield "read", ", ".join(map(shown_id, alarm.read))
    if (watch := result.watches.quality.get(alarm.metric or "")) and not watch.scale.better:
        yield "direction", f"not known. {how_to_declare(watch.metric)}"
    if alarm.kind == "cohort" and alarm.golden_rows is None:
        yield "golden set", "not checked; give --task or --dataset"
    elif alarm.kind == "cohort":
        alike, rows = alarm.golden_rows_alike or 0, alarm.golden_rows or 0
        fairly = "covers" if alike >= FAIR_COVER * alarm.after * rows else "barely covers"
        size = f"{alike:,} of {count(rows, 'row')} alike"
        yield "golden set", f"{fairly if alike else 'does not cover'} it: {size}"
    if alarm.status != "open":
        yield "now", alarm.status


def how_to_declare(metric: str) -> str:
    """The options that say which way a given score is better. A task's scorers all say so."""
    name = metric.removesuffix(GIVEN)
    return f"If higher is better: {flag(name, '0..1')}. If lower is: {flag(name, '1..0')}"
