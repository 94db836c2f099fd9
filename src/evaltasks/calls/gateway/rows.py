"""Ties a call that reaches the gateway to one of the rows that are being answered.

A system's client is shared by its rows and sends no mark of ours, so the request itself must tell:
a row made it in the baseline, or it quotes a row's input, variables or earlier replies.
"""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio

from evaltasks.calls.session import Session
from evaltasks.calls.tape import Tape

SECONDS_FOR_A_STREAM_TO_END = 1
PIECE = 200
"""A system may shorten a long text, so only its ends are looked for."""


@dataclass(eq=False)
class OpenRow:
    tape: Tape
    question: str
    clues: list[str] = field(default_factory=list)
    answered: bool = False
    given: set[str] = field(default_factory=set)
    """The requests that were taken for its own."""
    passed_over: dict[str, list[OpenRow]] = field(default_factory=dict)
    """The requests that it may have made, and that went to a row just as likely."""

    def may_have_made(self, key: str) -> bool:
        return not self.answered or (key in self.passed_over and key not in self.given)

    @property
    def is_owed_a_call(self) -> bool:
        """A row that got its call has yet to send the same request, which then comes here."""
        owed = (rows for key, rows in list(self.passed_over.items()) if key not in self.given)
        return any(not row.answered for rows in owed for row in rows)

    def add_clues(self, texts: Iterable[str]) -> None:
        self.clues += [piece for text in map(_plain, texts) for piece in _ends(text)]

    def likeness(self, request: str) -> tuple[int, int]:
        """A prompt may quote other rows as its examples, but it ends with its own."""
        found = (piece for piece in _ends(self.question) if piece in request)
        end = max((request.rfind(piece) + len(piece) for piece in found), default=0)
        return end, sum(len(clue) for clue in self.clues if clue in request)


_open: list[OpenRow] = []
_outside_any_row: list[Tape] = []


@asynccontextmanager
async def answering(tape: Tape, question: str, clues: Iterable[str]) -> AsyncIterator[None]:
    """While a system answers a row. `clues` are the other texts that it was given."""
    row = OpenRow(tape, _plain(question))
    row.add_clues([question, *clues])
    _open.append(row)
    while _outside_any_row:  # in the run's usage, though not in this row's time or cost
        tape.usage += _outside_any_row.pop().usage
    try:
        yield
        row.answered = True
        while row.is_owed_a_call:
            await anyio.sleep(0.002)
        with anyio.move_on_after(SECONDS_FOR_A_STREAM_TO_END):
            while tape.in_flight:  # a client stops reading at the last event
                await anyio.sleep(0.002)
    finally:
        row.answered = True
        _open.remove(row)


def no_row(session: Session) -> OpenRow:
    """For a call of a system's setup. It is metered, and neither replayed nor kept."""
    _outside_any_row.append(tape := Tape(session.replaying(None), "", 1))
    return OpenRow(tape, "")


def row_of(key: str, texts: Iterable[str]) -> OpenRow | None:
    """The row most likely to have made this request. None while no row is being answered."""
    if not (rows := [row for row in _open[:] if row.may_have_made(key)]):
        return None
    request = _plain(" ".join(texts)) if len(rows) > 1 else ""
    likeness = {row: row.likeness(request) for row in rows}

    def preference(row: OpenRow) -> tuple[object, ...]:
        """Among equals, one that has not had this request, is not waiting, and has had least."""
        tape = row.tape
        idle = key not in row.given, -tape.in_flight, -len(tape.calls)
        return tape.expects(key), likeness[row], idle

    chosen = max(rows, key=preference)
    chosen.given.add(key)
    for row in rows:
        if likeness[row] == likeness[chosen] and key not in row.given:
            row.passed_over.setdefault(key, []).append(chosen)
    return chosen


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _ends(text: str) -> list[str]:
    return list(filter(None, {text[:PIECE], text[-PIECE:]}))
