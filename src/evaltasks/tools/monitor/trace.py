"""One request in production, which may reach us in several pieces."""

from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import unquote

from evaltasks.privacy.masking import mask

Input = str | list[dict[str, str]]
"""Text, or a chat that ends with the user's turn."""
Given = float | str
"""A score as it came with a trace: a number, or a label. An empty label could not be read."""
Part = Literal["input", "answer", "context"]


@dataclass(slots=True)
class Trace:
    """Also a piece of one: a span, or a score that came later. None is "not recorded"."""

    id: str
    time: float | None = None
    input: Input | None = None
    answer: str | None = None
    context: list[str] | None = None
    model: str | None = None
    tags: list[str] = field(default_factory=list)
    scores: dict[str, Given] = field(default_factory=dict)
    tool_calls: list[Any] = field(default_factory=list)
    failed: bool = False
    end: float | None = None
    partial: bool = False
    """An inner span. The root span ends last, so until it is here more may follow."""
    vars: dict[str, Any] = field(default_factory=dict)
    """What the system was given besides the input, or instead of it."""
    turn_of: str | None = None
    """On a piece whose input is one message of a chat: the span that was sent that chat."""
    blank: list[str] = field(default_factory=list)
    """The scores that it names with no value, such as `null` or `NaN`."""
    redacted: list[Part] = field(default_factory=list)
    """The parts that the tracing tool replaced with a marker."""

    @property
    def has_input(self) -> bool:
        return bool(self.input or self.vars)

    @property
    def has_reply(self) -> bool:
        """False for a trace of which only scores have come."""
        return self.has_input or self.answer is not None or bool(self.model or self.redacted)

    @property
    def question(self) -> str:
        """What the user said last."""
        return question_of(self.input or "", self.vars)

    @property
    def empty(self) -> bool:
        return not (self.has_reply or self.scores)


def last_turn(given: Input) -> str:
    return given if isinstance(given, str) else given[-1]["content"]


def question_of(given: Input, variables: dict[str, Any]) -> str:
    """The user's last turn, or the variables' values where they are all that there is."""
    return last_turn(given) or " ".join(map(str, variables.values()))


def transcript(given: Input) -> str:
    """The input as scorers see it."""
    if isinstance(given, str):
        return given
    return "\n".join(f"{message['role']}: {message['content']}" for message in given)


def shown_id(trace_id: str) -> str:
    """A trace's id for a report or a message. Applications build ids from their users' emails."""
    masked = mask(plain := unquote(trace_id))
    return "[email]" if "@" in masked else trace_id if masked == plain else masked
