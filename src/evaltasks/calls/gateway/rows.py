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
        with anyio.move_on_after(SECONDS_FOR_A_STREAM_TO_END):
            while tape.in_flight:  # a client stops reading at the last event
                await anyio.sleep(0.002)
    finally:
        _open.remove(row)


def no_row(session: Session) -> OpenRow:
    """For a call of a system's setup. It is metered, and neither replayed nor kept."""
    _outside_any_row.append(tape := Tape(session.replaying(None), "", 1))
    return OpenRow(tape, "")


def row_of(key: str, texts: Iterable[str]) -> OpenRow | None:
    """The row most likely to have made this request. None while no row is being answered."""
    rows = _open[:]
    rows = [row for row in rows if row.tape.expects(key)] or rows
    if len(rows) < 2:
        return next(iter(rows), None)
    request = _plain(" ".join(texts))
    # Among equals, one that is not waiting for a reply, and has had the fewest.
    return max(
        rows, key=lambda row: (row.likeness(request), -row.tape.in_flight, -len(row.tape.calls))
    )


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _ends(text: str) -> list[str]:
    return list(filter(None, {text[:PIECE], text[-PIECE:]}))
