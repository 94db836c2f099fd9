"""The monitor's result as JSON."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from evaltasks.common.files.jsonl import json_text
from evaltasks.tools.monitor import phrases
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.result import MonitorResult
from evaltasks.tools.monitor.trace import shown_id


def render(result: MonitorResult) -> str:
    metrics = [
        {
            "name": name,
            "better": watch.scale.better,
            "range": watch.range,
            "watched": name not in result.unwatched,
            "reference": watch.value_of(watch.learned.mean),
            "reference_scores": watch.learned.count,
            "mean": watch.value_of(watch.watched.mean) if watch.watched.count else None,
            "scores": watch.watched.count,
        }
        for name, watch in result.watches.quality.items()
    ]
    return json_text(
        {
            "verdict": result.verdict,
            "alarms": list(map(_alarm, result.alarms)),
            "still_open": list(map(_alarm, result.still_open)),
            "errors": result.errors,
            "traces": result.watches.traces,
            "read": asdict(result.reading),
            "metrics": metrics,
            "candidates": result.candidates,
            "usage": asdict(result.usage),
            "notes": result.notes,
        }
    )


def _alarm(alarm: Alarm) -> dict[str, Any]:
    fields: dict[str, Any] = asdict(alarm) | {"summary": phrases.finding(alarm)}
    for name in ("time", "since"):
        fields[name] = datetime.fromtimestamp(fields[name], UTC).isoformat(timespec="seconds")
    fields["trace"], fields["read"] = shown_id(alarm.trace), list(map(shown_id, alarm.read))
    fields["examples"] = [
        {"trace": shown_id(one.trace), "input": one.input, "vars": one.vars}
        for one in alarm.examples
    ]
    del fields["shown"]
    return fields
