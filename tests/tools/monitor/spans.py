"""OTLP records, and what the readers make of a file."""

from pathlib import Path

from evaltasks.tools.monitor.joining import joined
from evaltasks.tools.monitor.readers.feed import read_traces
from tests.tools.monitor.feeds import START

ID = "5b8efff798038103d269b633813fc60c"


def read(name):
    return list(read_traces(Path(name)))


def essence(name):
    whole = joined(read(name))
    return whole.id, whole.input, whole.answer, whole.context, whole.model, whole.scores


def typed(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(typed, value))}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    return {"stringValue" if isinstance(value, str) else "doubleValue": value}


def pairs(attributes):
    return [{"key": key, "value": typed(value)} for key, value in attributes.items()]


def span(start, end, attributes, root=False, at=START, **fields):
    return {
        "traceId": ID,
        "spanId": f"{start:016x}",
        "parentSpanId": "" if root else "0" * 15 + "f",
        "startTimeUnixNano": str(int(at + start) * 10**9),
        "endTimeUnixNano": str(int(at + end) * 10**9),
        "attributes": pairs(attributes),
    } | fields


def batch(*spans):
    return {"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": list(spans)}]}]}


def logs(at, name, body):
    record = {"traceId": ID, "spanId": "0" * 16, "eventName": name, "body": typed(body)}
    record["observedTimeUnixNano"] = str((START + at) * 10**9)
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
