"""Our own form: `{"id", "time", "input", "vars", "answer", "context", "model", "scores"}`."""

import json
from typing import Any

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.readers.values import (
    Unreadable,
    input_and_vars,
    name_of,
    score_of,
    seconds_of,
    text_of,
)
from evaltasks.tools.monitor.trace import Trace

FIELDS = {"id", "time", "input", "vars", "answer", "context", "model", "tags", "scores"}


def read_own(record: dict[str, Any]) -> Trace:
    if not record.keys() <= FIELDS:
        record = {key.strip().lower(): value for key, value in record.items()}
    get = record.get
    answer, context, model, scores = get("answer"), get("context"), get("model"), get("scores")
    if not isinstance(scores, dict | None):
        raise Unreadable('scores: should be like {"thumbs": 1}')
    if not isinstance(get("vars"), dict | None):
        raise Unreadable('vars: should be like {"plan": "free"}')
    read = {name_of(name, "a score's name"): score_of(one) for name, one in (scores or {}).items()}
    said, variables = input_and_vars(get("input"))
    trace = Trace(
        name_of(get("id"), "id"),
        seconds_of(get("time", get("timestamp"))),
        said,
        answer if isinstance(answer, str | None) else json.dumps(answer, ensure_ascii=False),
        None if context is None else [text_of(text) for text in listed(context)],
        name_of(model, "model") if model else None,
        [str(tag).strip() for tag in listed(get("tags"))]
        + ["escalated"] * (get("escalated") is True),
        {name: score for name, score in read.items() if score is not None},
        listed(get("tool_calls")),
        bool(get("error")) and not answer,
        vars=variables | (get("vars") or {}),
        blank=[name for name, score in read.items() if score is None],
    )
    if answer is None and not (trace.failed or trace.scores or trace.model):
        raise Unreadable("it has no answer, error, model or scores")
    return trace
