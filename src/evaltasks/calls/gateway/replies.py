"""A reply over HTTP as JSON for a baseline, and back.

A stream repeats a long wrapper around each token. Events that differ only in their piece of text
are kept as one, with the lengths of the pieces, and are sent again piece by piece.
"""

import copy
import json
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

from evaltasks.common import streams
from evaltasks.record.recorded_call import STREAMED_FIELDS

KINDS = {"application/json": "json", "text/event-stream": "sse", "application/x-ndjson": "lines"}
# They differ from event to event and say nothing. The first event's stand for all.
PADDING = {"obfuscation", "created", "created_at", "sequence_number"}

Event = dict[str, Any]
"""Has `data` or, where that is no JSON, `raw`. It may have `event` and `cuts`."""


def read_reply(content_type: str, body: bytes) -> tuple[dict[str, Any] | None, bool]:
    """The reply, unless it is broken or no JSON, and whether it came to its proper end.

    Each API that is replayed marks the end of a stream. A proxy may close one cleanly before that.
    """
    try:
        if (kind := KINDS.get(content_type)) == "json":
            reply = {kind: json.loads(body)}
            return reply, not any(map(_is_error, objects_in(reply)))
        if kind:
            events = streams.events_in(body, content_type)
            ended = any(event.is_last for event in reversed(events))
            return {kind: _joined(map(_stored, events))}, ended
    except ValueError, RecursionError:
        pass
    return None, False


def write_reply(reply: dict[str, Any]) -> tuple[str, bytes]:
    """The content type and the body."""
    ((kind, value),) = reply.items()
    if kind == "json":
        text = json.dumps(value)
    else:
        events = (piece for event in value for piece in _pieces(event))
        text = "".join(map(_as_sse if kind == "sse" else _as_line, events))
    return next(name for name in KINDS if KINDS[name] == kind), text.encode()


def objects_in(reply: dict[str, Any]) -> list[dict[str, Any]]:
    """The reply's JSON objects, in order."""
    ((kind, value),) = reply.items()
    if kind != "json":
        value = [event.get("data") for event in value]
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def _is_error(data: dict[str, Any]) -> bool:
    return bool(streams.fault_in(data)) or data.get("type") in streams.FAILED


def _stored(event: streams.Event) -> Event:
    named = {"event": event.name} if event.name else {}
    return named | ({"raw": event.text} if event.data is event.text else {"data": event.data})


def _as_sse(event: Event) -> str:
    name = f"event: {event['event']}\n" if "event" in event else ""
    data = event["raw"] if "raw" in event else json.dumps(event["data"])
    return name + "".join(f"data: {line}\n" for line in data.split("\n")) + "\n"


def _as_line(event: Event) -> str:
    return (event["raw"] if "raw" in event else json.dumps(event["data"])) + "\n"


def _joined(events: Iterator[Event]) -> list[Event]:
    runs: list[tuple[Event, list[str]]] = []
    last_shape = None
    for event in events:
        places = list(_texts(event.get("data")))
        shape = _shape(event) if len(places) == 1 else None
        if shape is None or shape != last_shape:
            runs.append((event, []))
        runs[-1][1].extend(holder[name] for holder, name in places if shape)
        last_shape = shape
    for event, pieces in runs:
        if len(pieces) > 1:
            ((holder, name),) = _texts(event["data"])
            holder[name] = "".join(pieces)
            event["cuts"] = [len(piece) for piece in pieces]
    return [event for event, _ in runs]


def _pieces(event: Event) -> Iterator[Event]:
    """Each must be written out before the next is asked for."""
    if "cuts" not in event:
        yield event
        return
    event = copy.deepcopy(event)
    ((holder, name),) = _texts(event["data"])
    text = holder[name]
    for start, end in pairwise(accumulate(event["cuts"], initial=0)):
        holder[name] = text[start:end]
        yield event


def _texts(value: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Where the pieces of streamed text are: each object, and its field."""
    if isinstance(value, dict):
        for name, item in value.items():
            if name in STREAMED_FIELDS and isinstance(item, str) and item:
                yield value, name
            else:
                yield from _texts(item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)


def _shape(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _shape(item, key) for key, item in value.items() if key not in PADDING}
    if isinstance(value, list):
        return [_shape(item) for item in value]
    return bool(value) if name in STREAMED_FIELDS and isinstance(value, str) else value
