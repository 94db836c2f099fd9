"""OTLP JSON, with the attributes of OpenTelemetry's GenAI conventions or of OpenInference."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.readers.values import (
    answer_of,
    decoded,
    input_of,
    name_of,
    score_of,
    seconds_of,
    text_of,
)
from evaltasks.tools.monitor.trace import Trace

Attributes = dict[str, Any]

# Grafana Tempo still writes the names from before OTLP 1.0.
ENVELOPES = ["resourceSpans", "resourceLogs", "batches", "scopeSpans", "scopeLogs"]
ENVELOPES += ["instrumentationLibrarySpans", "spans", "logRecords"]
BASE64_ID = re.compile(r"[A-Za-z0-9+/]{22}==")
# A time of 0 is unknown, and a log record may have only the time at which it was seen.
TIMES = ("startTimeUnixNano", "timeUnixNano", "observedTimeUnixNano")
ERROR = (2, "STATUS_CODE_ERROR")
RETRIEVAL = ("retriever", "retrieval")
SIDE_STEPS = ["tool", "execute_tool", "embedding", "embeddings", "reranker", "guardrail"]
SIDE_STEPS += ["evaluator", "prompt", "unknown", "create_agent"]


def spans_in(envelope: Any) -> Iterator[Any]:
    if not isinstance(envelope, dict) or not any(key in envelope for key in ENVELOPES):
        if not isinstance(envelope, dict) or envelope.keys() - {"resource", "scope", "schemaUrl"}:
            yield envelope
        return
    for key in ENVELOPES:
        for inner in listed(envelope.get(key)):
            yield from spans_in(inner)


def read_span(span: dict[str, Any]) -> Trace | None:
    """Also a log record, which is how GenAI events travel. None if it is about something else."""
    attributes = _attributes(span.get("attributes"))
    events = [_attributes(event.get("attributes")) for event in listed(span.get("events"))]
    if "startTimeUnixNano" not in span and not (span.get("traceId") and attributes):
        return None
    trace = read_attributes(_trace_id(span.get("traceId")), attributes, events)
    trace.time = next(filter(None, (seconds_of(span.get(key)) for key in TIMES)), None)
    trace.end = seconds_of(span.get("endTimeUnixNano")) or trace.time
    trace.failed = (span.get("status") or {}).get("code") in ERROR
    trace.partial = bool(span.get("parentSpanId")) or "startTimeUnixNano" not in span
    if "evaluator" in _kinds(attributes) and len(links := listed(span.get("links"))) == 1:
        return Trace(_trace_id(links[0].get("traceId")), scores=trace.scores)
    useless = trace.empty and trace.context is None and not trace.tool_calls
    return None if useless and trace.partial else trace


def read_attributes(trace_id: str, attributes: Attributes, events: list[Attributes]) -> Trace:
    trace = Trace(trace_id, scores=dict(_scores([attributes, *events])))
    for event in events:
        attributes = event | attributes
    get, kinds = attributes.get, _kinds(attributes)
    trace.tags = [str(tag) for tag in listed(decoded(get("tag.tags")))]
    if name := kinds & {"tool", "execute_tool"} and (get("gen_ai.tool.name") or get("tool.name")):
        arguments = decoded(get("gen_ai.tool.call.arguments") or get("input.value"))
        trace.tool_calls = [{"name": name, "arguments": arguments or {}}]
    if not kinds.isdisjoint(RETRIEVAL):
        documents = listed(decoded(get("gen_ai.retrieval.documents")))
        documents += _numbered(attributes, "retrieval.documents", "document.")
        texts = [text_of(document.get("content")) for document in documents]
        # The GenAI conventions require only a document's id and score.
        trace.context = list(filter(None, texts)) or (None if documents else [])
        trace.input = input_of(get("gen_ai.retrieval.query.text") or decoded(get("input.value")))
    elif kinds.isdisjoint(SIDE_STEPS):
        trace.input = input_of(_messages(attributes, "input", "gen_ai.prompt"))
        trace.answer = answer_of(_messages(attributes, "output", "gen_ai.completion"))
        served = get("gen_ai.response.model") or get("llm.model_name")
        # An agent's span, or a call that failed, names only the alias that was asked for.
        asked = trace.answer and "invoke_agent" not in kinds and get("gen_ai.request.model")
        trace.model = name_of(served or asked, "model") if served or asked else None
    return trace


def _kinds(attributes: Attributes) -> set[str]:
    keys = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type")
    return {str(attributes[key]).lower() for key in keys if key in attributes}


def _messages(attributes: Attributes, side: str, older_name: str) -> Any:
    return (
        decoded(attributes.get(f"gen_ai.{side}.messages"))
        or _numbered(attributes, f"llm.{side}_messages", "message.")
        or _numbered(attributes, older_name, "")
        or decoded(attributes.get(older_name) or attributes.get(f"{side}.value"))
    )


def _numbered(attributes: Attributes, name: str, inner: str) -> list[Attributes]:
    """`name.0.inner.key` as a list of dicts."""
    items: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(name + "."):
            number, _, rest = key[len(name) + 1 :].partition(".")
            if number.isdecimal():
                items.setdefault(int(number), {})[rest.removeprefix(inner)] = value
    for item in items.values():
        item.setdefault("content", _numbered(item, "contents", "message_content."))
    return [items[number] for number in sorted(items)]


def _scores(sources: list[Attributes]) -> Iterator[tuple[str, float]]:
    results = [
        {
            "name": source["gen_ai.evaluation.name"],
            "score": source.get("gen_ai.evaluation.score.value"),
            "label": source.get("gen_ai.evaluation.score.label"),
        }
        for source in sources
        if "gen_ai.evaluation.name" in source
    ]
    for word in ("evaluation", "annotation"):
        for scope in ("", "trace."):
            results += _numbered(sources[0], f"{scope}{word}s", f"{word}.")
    for result in results:
        given = result.get("label") if result.get("score") is None else result["score"]
        if (score := score_of(given)) is not None:
            yield name_of(result.get("name"), "an evaluation's name"), score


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
