"""What a system is asked."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from inspect_ai.model import ChatMessage

from evaltasks.calls.session import Session
from evaltasks.record.chat import Message, last_question
from evaltasks.record.usage import Usage

Input = str | list[Message]
"""Text, or a chat in OpenAI's format. It is empty for a row that is variables alone."""


@dataclass
class Request:
    """All that a system is told. It never holds what is expected."""

    id: str
    epoch: int
    input: Input
    session: Session
    vars: dict[str, Any] = field(default_factory=dict)
    messages: list[ChatMessage] = field(default_factory=list)
    """The input as Inspect's own messages, for a system that calls a model."""
    conversation_id: str = ""
    """The same in all turns of one try of a row, and new in every other."""
    usage: Usage = field(default_factory=Usage)
    """Set by a system that calls a model through `generate`."""
    first_token: float | None = None
    """Set by a system that streams: the seconds until its answer began."""
    timed: bool = True
    """Cleared by a replay, whose speed says nothing about the system."""

    @property
    def values(self) -> dict[str, Any]:
        """What each placeholder stands for."""
        given = self.input
        return {
            "input": given,
            "messages": [{"role": "user", "content": given}] if isinstance(given, str) else given,
            "message": last_question(given),
            "conversation_id": self.conversation_id,
            "vars": self.vars,
            **self.vars,
        }


Call = Callable[[Request], Awaitable[object]]
