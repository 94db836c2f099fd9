"""What a judge is shown of a case. All of it is in the verdict's key, so it holds no ids."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from evaltasks.record.chat import Message, text_of
from evaltasks.record.tool_call import tool_call_of
from evaltasks.scorers.check import Case
from evaltasks.scorers.judges.rubric import Section

BETWEEN_REFERENCES = "\n\nor:\n\n"


def sections_of(case: Case, sees: Collection[Section]) -> dict[str, str]:
    """The texts by name, in the order in which they are shown."""
    sections = {"question": case.question} if case.question or not case.vars else {}
    if case.vars:
        sections["variables"] = _as_json(case.vars)
    if case.context and "context" in sees:
        sections["context"] = "\n\n".join(case.context)
    if case.expected.reference and "reference" in sees:
        sections["reference"] = BETWEEN_REFERENCES.join(case.expected.reference)
    if case.transcript and "transcript" in sees:
        sections["transcript"] = "\n".join(map(_as_json, _said(case.transcript)))
    if "tool_calls" in sees:
        made = [_as_json(_without_id(call)) for call in case.tool_calls]
        sections["tool_calls"] = "\n".join(made) or "No tool was called."
    return {**sections, "answer": case.answer}


def _said(transcript: list[Message]) -> Iterator[dict[str, Any]]:
    """One line of JSON a message, so that no text can pose as another speaker's."""
    for message in transcript:
        if message["role"] != "system":  # that is the system under test, and no evidence
            calls = [_without_id(call) for call in message.get("tool_calls", ())]
            yield {message["role"]: text_of(message)} | ({"tool_calls": calls} if calls else {})


def _without_id(given: Any) -> dict[str, Any]:
    call = tool_call_of(given)
    return {"name": call.name, "arguments": call.arguments}


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
