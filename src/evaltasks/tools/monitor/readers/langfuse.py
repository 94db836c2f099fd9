"""Langfuse: a downloaded trace, a page of its API, or the rows of a table or blob export."""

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

SIDE_STEPS = ("TOOL", "EMBEDDING", "GUARDRAIL", "EVALUATOR", "EVENT")


def is_langfuse(record: dict[str, Any]) -> bool:
    if "answer" in record:
        return False
    if isinstance(record.get("trace"), dict) or "observations" in record:
        return True
    if "traceId" in record or "trace_id" in record:
        return "value" in record or "startTime" in record or "start_time" in record
    return "timestamp" in record and "output" in record


def read_langfuse(record: dict[str, Any]) -> Iterator[Trace]:
    row = _plain(record)
    if "traceid" in row and "value" in row:
        if row["traceid"]:  # a session's score has none
            yield Trace(name_of(row["traceid"], "traceId"), scores=_scores([record]))
        return
    if "traceid" in row:
        yield _observation(row, name_of(row["traceid"], "traceId"))
        return
    head = _plain(row.get("trace") or record)
    trace = Trace(
        name_of(head.get("id"), "id"),
        seconds_of(head.get("timestamp")),
        input_of(decoded(head.get("input"))),
        answer_of(decoded(head.get("output"))),
        tags=[str(tag) for tag in listed(head.get("tags"))],
        scores=_scores(listed(head.get("scores") or row.get("scores"))),
    )
    # The trace's own output is the answer, whenever its observations ended.
    trace.end = 1e11
    yield trace
    for observation in listed(row.get("observations") or head.get("observations")):
        if isinstance(observation, dict):  # a list of traces has only their ids
            yield _observation(_plain(observation), trace.id)


def _observation(row: dict[str, Any], trace_id: str) -> Trace:
    trace = Trace(trace_id, seconds_of(row.get("starttime")), end=seconds_of(row.get("endtime")))
    trace.partial = bool(row.get("parentobservationid"))
    trace.failed = row.get("level") == "ERROR"
    trace.tags = [str(tag) for tag in listed(row.get("tags"))]
    given, gave, kind = decoded(row.get("input")), decoded(row.get("output")), row.get("type")
    if kind == "RETRIEVER":
        documents = gave.get("documents", gave) if isinstance(gave, dict) else gave
        trace.context = None if gave is None else [text_of(one) for one in listed(documents)]
    elif kind == "TOOL":
        trace.tool_calls = [{"name": row.get("name"), "arguments": given or {}}]
    elif kind not in SIDE_STEPS:
        trace.input, trace.answer = input_of(given), answer_of(gave)
        model = row.get("model") or row.get("providedmodelname")
        trace.model = name_of(model, "model") if model else None
    return trace


def _scores(given: list[Any]) -> dict[str, float]:
    scores = {}
    for row in (_plain(one) for one in given if isinstance(one, dict)):
        # A category's number is its place in a list, or 0 when it has none.
        numeric = row.get("datatype") in (None, "NUMERIC", "BOOLEAN")
        if (score := score_of(row.get("value" if numeric else "stringvalue"))) is not None:
            scores[name_of(row.get("name"), "a score's name")] = score
    return scores


def _plain(record: dict[str, Any]) -> dict[str, Any]:
    """The API writes `traceId`, and a blob export `trace_id`."""
    return {key.replace("_", "").lower(): value for key, value in record.items()}
