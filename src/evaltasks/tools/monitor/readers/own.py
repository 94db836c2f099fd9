"""Our own form: `{"id", "time", "input", "answer", "context", "model", "tags", "scores"}`."""

import json
from typing import Any

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.readers.values import (
    Unreadable,
    input_of,
    name_of,
    score_of,
    seconds_of,
    text_of,
)
from evaltasks.tools.monitor.trace import Trace

FIELDS = {"id", "time", "input", "answer", "context", "model", "tags", "scores"}
NO_SCORE = ("", "none", "null", "nan", "n/a", "na")


def read_own(record: dict[str, Any]) -> Trace:
    if not record.keys() <= FIELDS:
        record = {key.strip().lower(): value for key, value in record.items()}
    get = record.get
    answer, context, model, scores = get("answer"), get("context"), get("model"), get("scores")
    if not isinstance(scores, dict | None):
        raise Unreadable('scores: should be like {"thumbs": 1}')
    trace = Trace(
        name_of(get("id"), "id"),
        seconds_of(get("time", get("timestamp"))),
        input_of(get("input")),
        answer if isinstance(answer, str | None) else json.dumps(answer, ensure_ascii=False),
        None if context is None else [text_of(text) for text in listed(context)],
        name_of(model, "model") if model else None,
        [str(tag).strip() for tag in listed(get("tags"))]
        + ["escalated"] * (get("escalated") is True),
        _scores(scores or {}),
        listed(get("tool_calls")),
        bool(get("error")) and not answer,
    )
    if answer is None and not (trace.failed or trace.scores or trace.model):
        raise Unreadable("it has no answer, error, model or scores")
    return trace


def _scores(given: dict[str, Any]) -> dict[str, float]:
    scores = {}
    for name, value in given.items():
        if (score := score_of(value)) is not None:
            scores[name_of(name, "a score's name")] = score
        elif str(value).strip().lower() not in NO_SCORE:
            raise Unreadable("scores: each should be a number, true or false")
    return scores
