"""Ties a call that reaches the gateway to one of the rows that are being answered.

A system's client is shared by its rows and sends no mark of ours, so the request itself must tell:
a row made it in the baseline, or it quotes a row's input, variables or earlier replies.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from evaltasks.calls.tape import Tape

PIECE = 200
"""A system may shorten a long text, so only its ends are looked for."""


@dataclass(eq=False)
class OpenRow:
    tape: Tape
    question: str
    clues: list[str] = field(default_factory=list)

    def add_clues(self, texts: Iterable[str]) -> None:
        self.clues += [piece for text in map(_plain, texts) for piece in _ends(text)]

    def likeness(self, request: str) -> tuple[bool, int, int]:
        """A prompt may quote other rows as its examples, but it ends with its own."""
        asked = max(request.rfind(piece) + len(piece) for piece in _ends(self.question) or [""])
        has_question = any(piece in request for piece in _ends(self.question))
        clues = sum(len(clue) for clue in self.clues if clue in request)
        return has_question, asked if has_question else 0, clues


_open: list[OpenRow] = []


@contextmanager
def answering(tape: Tape, question: str, clues: Iterable[str]) -> Iterator[None]:
    """While a system answers a row. `clues` are the other texts that it was given."""
    row = OpenRow(tape, _plain(question))
    row.add_clues([question, *clues])
    _open.append(row)
    try:
        yield
    finally:
        _open.remove(row)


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
