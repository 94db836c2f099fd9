"""Langfuse: a downloaded trace, a page of its API, or the rows of a table or blob export."""

from collections.abc import Iterator
from typing import Any

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.readers.values import (
    Unreadable,
    answer_of,
    decoded,
    documents_of,
    input_and_vars,
    name_of,
    score_of,
    seconds_of,
)
from evaltasks.tools.monitor.trace import Given, Trace

SIDE_STEPS = ("TOOL", "EMBEDDING", "GUARDRAIL", "EVALUATOR", "EVENT")
REMARKS = ("TEXT", "CORRECTION")
"""The kinds of score that hold what somebody wrote, and no measure."""


def is_langfuse(record: dict[str, Any]) -> bool:
    if "answer" in record:
        return False
    if isinstance(record.get("trace"), dict) or "observations" in record:
        return True
    if "value" in record and not record.keys().isdisjoint(("dataType", "data_type", "subject")):
        return True
    if "traceId" in record or "trace_id" in record:
        return "value" in record or "startTime" in record or "start_time" in record
    return "timestamp" in record and "output" in record


def read_langfuse(record: dict[str, Any]) -> Iterator[Trace]:
    row = _plain(record)
    if "value" in row:
        if scores := _scores([record]):
            yield Trace(_scored_trace(row, *scores), scores=scores)
        return
    if "traceid" in row:
        yield _observation(row, name_of(row["traceid"], "traceId"))
        return
    head = _plain(row.get("trace") or record)
    said, variables = input_and_vars(decoded(head.get("input")))
    trace = Trace(
        name_of(head.get("id"), "id"),
        seconds_of(head.get("timestamp")),
        said,
        answer_of(decoded(head.get("output"))),
        tags=[str(tag) for tag in listed(head.get("tags"))],
        scores=_scores(listed(head.get("scores") or row.get("scores"))),
        vars=variables,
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
        trace.context = documents_of(gave)
    elif kind == "TOOL":
        trace.tool_calls = [{"name": row.get("name"), "arguments": given or {}}]
    elif kind not in SIDE_STEPS:
        trace.input, trace.vars = input_and_vars(given)
        trace.answer = answer_of(gave)
        model = row.get("model") or row.get("providedmodelname")
        trace.model = name_of(model, "model") if model else None
    return trace


def _scored_trace(row: dict[str, Any], score: str) -> str:
    """Version 3 of the API names what a score is about in `subject`, and only on request."""
    subject = _plain(row.get("subject") or {})
    own = subject.get("id") if subject.get("kind") == "trace" else subject.get("traceid")
    if trace_id := own or row.get("traceid"):
        return name_of(trace_id, "traceId")
    if subject or "traceid" in row:
        raise Unreadable("a score of a session or an experiment, and not of a trace", score)
    raise Unreadable("a score that names no trace: ask Langfuse's API for fields=subject", score)


def _scores(given: list[Any]) -> dict[str, Given]:
    scores = {}
    for row in (_plain(one) for one in given if isinstance(one, dict)):
        value = row.get("value")
        if row.get("datatype") == "CATEGORICAL" and not isinstance(value, str):
            value = row.get("stringvalue")  # its number is its place in a list, or else 0
        score = score_of(value)
        if score is None and not isinstance(value, str):
            score = ""  # an evaluator that failed leaves its score with no value
        if row.get("datatype") not in REMARKS and score is not None:
            scores[name_of(row.get("name"), "a score's name")] = score
    return scores


def _plain(record: dict[str, Any]) -> dict[str, Any]:
    """The API writes `traceId`, and a blob export `trace_id`."""
    return {key.replace("_", "").lower(): value for key, value in record.items()}
