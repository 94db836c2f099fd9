"""OTLP JSON: spans, their events, and log records."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.readers.attributes import Attributes, kinds_of, read_attributes
from evaltasks.tools.monitor.readers.values import (
    answer_of,
    decoded,
    name_of,
    seconds_of,
    text_of,
)
from evaltasks.tools.monitor.trace import Trace

# Grafana Tempo still writes the names from before OTLP 1.0.
ENVELOPES = ["resourceSpans", "resourceLogs", "batches", "scopeSpans", "scopeLogs"]
ENVELOPES += ["instrumentationLibrarySpans", "spans", "logRecords"]
BASE64_ID = re.compile(r"[A-Za-z0-9+/]{22}==")
# A time of 0 is unknown, and a log record may have only the time at which it was seen.
TIMES = ("startTimeUnixNano", "timeUnixNano", "observedTimeUnixNano")
ERROR = (2, "STATUS_CODE_ERROR")
TURN_EVENTS = {"gen_ai.user.message": "user", "gen_ai.assistant.message": "assistant"}
ANSWER_EVENT = "gen_ai.choice"


def spans_in(envelope: Any) -> Iterator[Any]:
    if not isinstance(envelope, dict) or not any(key in envelope for key in ENVELOPES):
        if not isinstance(envelope, dict) or envelope.keys() - {"resource", "scope", "schemaUrl"}:
            yield envelope
        return
    for key in ENVELOPES:
        for inner in listed(envelope.get(key)):
            yield from spans_in(inner)


def read_span(span: dict[str, Any]) -> list[Trace]:
    """The pieces in a span or a log record. One that is about something else has none."""
    attributes, is_log = _attributes(span.get("attributes")), "startTimeUnixNano" not in span
    if is_log and not span.get("traceId"):
        return []
    events = [
        (event.get("name"), _attributes(event.get("attributes")))
        for event in listed(span.get("events"))
    ]
    if is_log and isinstance(body := decoded(_value(span.get("body") or {})), dict):
        events.append((span.get("eventName") or attributes.get("event.name"), body))
    trace_id = _trace_id(span.get("traceId"))
    trace = read_attributes(trace_id, attributes, [fields for _, fields in events])
    if "evaluator" in kinds_of(attributes) and len(links := listed(span.get("links"))) == 1:
        return [Trace(_trace_id(links[0].get("traceId")), scores=trace.scores)]
    trace.time = next(filter(None, (seconds_of(span.get(key)) for key in TIMES)), None)
    trace.end = seconds_of(span.get("endTimeUnixNano")) or trace.time
    trace.failed = (span.get("status") or {}).get("code") in ERROR
    trace.partial = bool(span.get("parentSpanId")) or is_log
    is_tool = bool(trace.tool_calls)  # its events hold arguments and results, not turns
    turns = [] if is_tool else _read_messages(events, trace, str(span.get("spanId")))
    useless = trace.empty and trace.context is None and not is_tool
    return turns if useless and trace.partial else [trace, *turns]


def _read_messages(events: list[tuple[Any, Attributes]], trace: Trace, span: str) -> list[Trace]:
    """Gives the trace its answer, and returns a piece for each turn before that."""
    turns = []
    for name, fields in events:
        if name == ANSWER_EVENT and not int(fields.get("index") or 0) and trace.answer is None:
            trace.answer = (
                answer_of(decoded(fields.get("message") or fields.get("content"))) or None
            )
        elif (role := TURN_EVENTS.get(name)) and (text := text_of(_parts(fields.get("content")))):
            turn = [{"role": role, "content": text}]
            turns.append(Trace(trace.id, trace.time, turn, partial=True, turn_of=span))
    return turns


def _parts(content: Any) -> Any:
    """A span's event can hold a list of parts only as JSON. Other text is the user's own."""
    return decoded(content) if isinstance(content, str) and content.startswith("[{") else content


def _trace_id(given: Any) -> str:
    """OTLP says hex in either case, but Protobuf's own JSON printer writes base64."""
    name = name_of(given, "traceId")
    return base64.b64decode(name).hex() if BASE64_ID.fullmatch(name) else name.lower()


def _attributes(pairs: Any) -> Attributes:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in listed(pairs)}


def _value(typed: dict[str, Any]) -> Any:
    if "arrayValue" in typed:
        return [_value(item) for item in listed(typed["arrayValue"].get("values"))]
    if "kvlistValue" in typed:
        return _attributes(typed["kvlistValue"].get("values"))
    return next(iter(typed.values()), None)
