"""Text that a tracing tool took out, and the markers that it left in its place."""

import re
from dataclasses import replace

from evaltasks.tools.monitor.trace import Part, Trace, last_turn

_HIDDEN = r"(?:redacted|masked|scrubbed|filtered|elided|hidden|omitted|truncated)"
_PERSONAL = r"(?:E-?MAIL|PHONE|CREDIT_CARD|CARD|IBAN|SSN|PERSON|PII)"
MARKER = re.compile(
    rf"(?i:__redacted__|redacted-by-\w+|[<\[](?:\w+[ _]){{0,2}}{_HIDDEN}[^<>\[\]\n]{{0,60}}[>\]])"
    rf"|REDACTED|[<\[]{_PERSONAL}\w{{0,20}}[>\]]"
)
"""Such as `__REDACTED__`, `[Scrubbed due to 'password']` and `<EMAIL_ADDRESS>`."""
LONGEST_MARKER = 120


def is_marker(text: str) -> bool:
    """Whether nothing of the text is left."""
    if len(text) > LONGEST_MARKER:
        return False
    text = text.strip()
    return bool(MARKER.fullmatch(text)) or text.lower() == "redacted" or set(text) == {"*"}


def without_markers(trace: Trace) -> Trace:
    """A marker is no question to review, and no answer to score."""
    parts: list[Part] = []
    if trace.input and is_marker(last_turn(trace.input)):
        parts.append("input")
    if trace.answer and is_marker(trace.answer):
        parts.append("answer")
    if trace.context and any(map(is_marker, trace.context)):
        parts.append("context")
    if not parts:
        return trace
    return replace(
        trace,
        input=None if "input" in parts else trace.input,
        vars={} if "input" in parts else trace.vars,
        answer=None if "answer" in parts else trace.answer,
        context=None if "context" in parts else trace.context,
        redacted=parts,
    )
