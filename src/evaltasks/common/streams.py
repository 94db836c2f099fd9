"""The events of a stream, from server-sent events or JSON lines, and whether they are all there."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jmespath

SERVER_SENT = "text/event-stream"
STREAM_TYPE = re.compile(rf"{SERVER_SENT}|.*(ndjson|jsonl|json-?lines|stream\+json)")
LAST_EVENTS = {"done", "end", "finish", "complete", "completed", "close"}
LAST_EVENTS |= {"message_stop", "response.completed", "response.incomplete"}
IS_LAST = jmespath.compile(
    "done == `true` || choices[0].finish_reason || candidates[0].finishReason"
)
# OpenAI's two APIs, Anthropic, Gemini and Ollama always say when they are done.
PROMISES_A_LAST = jmespath.compile(
    "done == `false` || choices || candidates || type == 'message_start' || "
    "type == 'response.created'"
)
FAILED = ("error", "response.failed")
FAULT = jmespath.compile("error || (choices[0].finish_reason == 'error' && choices[0])")
CUT_OFF = "the stream was cut off"


class BrokenStream(ValueError):
    """What came is not a whole reply. The message says why."""


@dataclass(slots=True)
class Event:
    name: str
    text: str
    data: Any
    """The text as JSON, or the text itself."""
    end: int
    """How many bytes of the stream had come with it."""

    @property
    def kind(self) -> str:
        fields = self.data if isinstance(self.data, dict) else {}
        return str(fields.get("type") or fields.get("event") or self.name).lower()

    @property
    def is_last(self) -> bool:
        done = self.text.strip() == "[DONE]" or self.kind in LAST_EVENTS
        return done or bool(IS_LAST.search(self.data))


def events_in(body: bytes, content_type: str) -> list[Event]:
    """Raises for a stream that reports an error, or that ends in the middle of an event."""
    events = list(_server_sent(body) if content_type == SERVER_SENT else _json_lines(body))
    with_objects = {one.name for one in events if isinstance(one.data, dict) and not one.is_last}
    for event in events:
        if (error := fault_in(event.data)) or event.kind in FAILED:
            raise BrokenStream(f"the stream ended in an error: {error or event.text}")
        if event.name in with_objects and event.data is event.text and event.text[:1] == "{":
            raise BrokenStream(f"the stream has an event that is not JSON: {event.text}")
    return events


def fault_in(data: Any) -> str | None:
    """The error that an event or a whole reply reports, though its status was 200."""
    fault = FAULT.search(data) if isinstance(data, dict) else None
    return (fault if isinstance(fault, str) else json.dumps(fault)) if fault else None


def promises_an_end(events: Sequence[Event]) -> bool:
    return bool(events and any(PROMISES_A_LAST.search(event.data) for event in events[:3]))


def _server_sent(body: bytes) -> Iterator[Event]:
    name, data, end = "", list[str](), 0
    for line in body.splitlines(keepends=True):
        end += len(line)
        field, _, value = _decoded(line.rstrip(b"\r\n")).partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif not line.strip(b"\r\n") and (name or data):
            yield _event(name, "\n".join(data), end)
            name, data = "", []
    if name or data:
        if not (unfinished := _event(name, "\n".join(data), end)).is_last:
            raise BrokenStream(f"{CUT_OFF} in the middle of an event")
        yield unfinished


def _json_lines(body: bytes) -> Iterator[Event]:
    end = 0
    for line in body.splitlines(keepends=True):
        end += len(line)
        if text := _decoded(line).strip():
            event = _event("", text, end)
            if event.data is text and not event.is_last:
                raise BrokenStream(f"{CUT_OFF}, or has a line that is not JSON: {text}")
            yield event


def _event(name: str, text: str, end: int) -> Event:
    try:
        return Event(name, text, json.loads(text), end)
    except ValueError, RecursionError:
        return Event(name, text, text, end)


def _decoded(line: bytes) -> str:
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BrokenStream("the reply is not UTF-8 text") from None
