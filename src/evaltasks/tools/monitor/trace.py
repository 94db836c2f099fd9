"""One request in production, which may reach us in several pieces."""

from dataclasses import dataclass, field
from typing import Any

Input = str | list[dict[str, str]]
"""Text, or a chat that ends with the user's turn."""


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
    scores: dict[str, float] = field(default_factory=dict)
    tool_calls: list[Any] = field(default_factory=list)
    failed: bool = False
    end: float | None = None
    partial: bool = False
    """An inner span. The root span ends last, so until it is here more may follow."""

    @property
    def question(self) -> str:
        """What the user said last."""
        return last_turn(self.input or "")

    @property
    def empty(self) -> bool:
        return not (self.input or self.answer is not None or self.model or self.scores)


def last_turn(given: Input) -> str:
    return given if isinstance(given, str) else given[-1]["content"]


def transcript(given: Input) -> str:
    """The input as scorers see it."""
    if isinstance(given, str):
        return given
    return "\n".join(f"{message['role']}: {message['content']}" for message in given)


def joined(pieces: list[Trace]) -> Trace:
    """The outermost span starts first and ends last, so it has the user's input and answer."""
    if len(pieces) == 1:
        return pieces[0]
    by_start = sorted(pieces, key=lambda piece: (piece.time is None, piece.time, piece.partial))
    by_end = sorted(pieces, key=lambda piece: (-(piece.end or 0), piece.partial))
    answer = next((piece.answer for piece in by_end if piece.answer), None)
    if answer is None and any(piece.answer == "" for piece in pieces):
        answer = ""
    served = [piece for piece in by_end if piece.model]
    # A guard or a title may call another model after the one that answered.
    served = [piece for piece in served if piece.answer == answer] or served
    contexts = [piece.context for piece in by_start if piece.context is not None]
    calls = {repr(call): call for piece in by_start for call in piece.tool_calls}
    return Trace(
        pieces[0].id,
        by_start[0].time,
        next((piece.input for piece in by_start if piece.input), None),
        answer,
        list(dict.fromkeys(text for texts in contexts for text in texts)) if contexts else None,
        served[0].model if served else None,
        list(dict.fromkeys(tag for piece in pieces for tag in piece.tags)),
        {name: value for piece in pieces for name, value in piece.scores.items()},
        list(calls.values()),
        not answer and any(piece.failed for piece in pieces),
        by_end[0].end,
        all(piece.partial for piece in pieces),
    )
