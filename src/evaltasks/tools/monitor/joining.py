"""From the pieces of a trace to the whole."""

from collections import defaultdict

from evaltasks.tools.monitor.readers.values import input_of
from evaltasks.tools.monitor.redaction import without_markers
from evaltasks.tools.monitor.trace import Trace, transcript


def joined(pieces: list[Trace]) -> Trace:
    """The trace that the pieces make, in which no marker stands in for text."""
    if len(pieces) == 1 and pieces[0].turn_of is None:
        return without_markers(pieces[0])
    return without_markers(_joined(_with_whole_chats(pieces)))


def _with_whole_chats(pieces: list[Trace]) -> list[Trace]:
    """Some SDKs log each message of a call on its own. Overlapping files repeat them."""
    calls: dict[str, dict[object, Trace]] = defaultdict(dict)
    for piece in sorted(pieces, key=lambda piece: piece.time or 0):
        if piece.turn_of is not None:
            calls[piece.turn_of][piece.time, transcript(piece.input or "")] = piece
    whole = [piece for piece in pieces if piece.turn_of is None]
    for first, *later in (call.values() for call in calls.values()):
        chat = [turn for piece in (first, *later) for turn in piece.input or ()]
        whole.append(Trace(first.id, first.time, input_of(chat), end=first.end, partial=True))
    return whole


def _joined(pieces: list[Trace]) -> Trace:
    """The outermost span starts first and ends last, so it has the user's input and answer."""
    by_start = sorted(pieces, key=lambda piece: (piece.time is None, piece.time, piece.partial))
    by_end = sorted(pieces, key=lambda piece: (-(piece.end or 0), piece.partial))
    asked = next((piece for piece in by_start if piece.has_input), by_start[0])
    answer = next((piece.answer for piece in by_end if piece.answer), None)
    if answer is None and any(piece.answer == "" for piece in pieces):
        answer = ""
    served = [piece for piece in by_end if piece.model]
    # A guard or a title may call another model after the one that answered.
    served = [piece for piece in served if piece.answer == answer] or served
    contexts = [piece.context for piece in by_start if piece.context is not None]
    calls = {repr(call): call for piece in by_start for call in piece.tool_calls}
    scores = {name: value for piece in pieces for name, value in piece.scores.items()}
    return Trace(
        pieces[0].id,
        by_start[0].time,
        asked.input,
        answer,
        list(dict.fromkeys(text for texts in contexts for text in texts)) if contexts else None,
        served[0].model if served else None,
        list(dict.fromkeys(tag for piece in pieces for tag in piece.tags)),
        scores,
        list(calls.values()),
        not answer and any(piece.failed for piece in pieces),
        by_end[0].end,
        all(piece.partial for piece in pieces),
        asked.vars,
        blank=list({name for piece in pieces for name in piece.blank} - scores.keys()),
    )
