"""Putting a reply together from the events of a stream."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import jmespath

from evaltasks.common.streams import CUT_OFF, BrokenStream, Event, events_in, promises_an_end
from evaltasks.systems.placeholders import as_text
from evaltasks.systems.reply import SystemFailure
from evaltasks.systems.shapes import ReplyShape

# Where OpenAI, Anthropic, Ollama, Gemini and services written by hand put a piece of the answer.
USUAL_PIECES = [
    jmespath.compile(path)
    for path in (
        *("choices[0].delta.content", "delta.text", "message.content", "response"),
        *("candidates[0].content.parts[?!thought].text | [0]", "delta", "token", "text"),
        *("content", "chunk", "answer"),
    )
]
USUAL_CALLS = jmespath.compile("choices[0].delta.tool_calls || message.tool_calls")
OF_THE_ANSWER = re.compile(r"^$|text|token|answer|message|content|chunk|delta|data")
NOT_OF_THE_ANSWER = re.compile(r"reason|think|tool|function|context|meta|status")
LONGEST_TOKEN = 8

Pieces = list[tuple[Event, str]]


class StreamReader:
    """Reads the streams of one service."""

    def __init__(self, shape: ReplyShape) -> None:
        self._shape = shape
        self._marks_its_end = False

    def read(
        self, body: bytes, content_type: str, framed: bool
    ) -> tuple[dict[str, Any], Event | None]:
        """The reply, and the event with which its answer began.

        `framed` says that HTTP itself showed the body to be whole. A proxy may end a broken stream
        cleanly, so a service that has marked the end of one stream must mark them all.
        """
        try:
            events = events_in(body, content_type)
        except BrokenStream as fault:
            raise SystemFailure(str(fault)) from None
        if any(event.is_last for event in reversed(events)):
            self._marks_its_end = True
        elif self._marks_its_end or not framed or promises_an_end(events):
            raise SystemFailure(f"{CUT_OFF}: it has no last event, such as [DONE]")
        objects = [event.data for event in events if isinstance(event.data, dict)]
        reply = self._other_fields(events)
        if pieces := self._pieces(events):
            reply["answer"] = _answer(pieces)
        self._shape.check(reply, objects[0] if objects else None)
        if not (pieces or reply.get("tool_calls") or reply.get("refusal") or "retrieved" in reply):
            first = f" Its first event: {events[0].text}" if events else ""
            raise SystemFailure(f"the stream holds no answer: name its place with answer=.{first}")
        return reply, pieces[0][0] if pieces else None

    def _other_fields(self, events: Sequence[Event]) -> dict[str, Any]:
        reply: dict[str, Any] = {}
        for data, text in ((one.data, one.text) for one in events if isinstance(one.data, dict)):
            fields = self._shape.fields_in(data, text)
            if "tool_calls" in text and "tool_calls" not in self._shape.paths:
                fields.setdefault("tool_calls", USUAL_CALLS.search(data))
            for name, value in fields.items():
                if name != "answer" and value is not None:
                    reply[name] = _joined(name, reply.get(name), value)
            if "cost" not in self._shape.paths and isinstance(data.get("cost"), int | float):
                reply["cost"] = data["cost"]
        if "tool_calls" in reply and isinstance(reply["tool_calls"], list):
            reply["tool_calls"] = _whole_calls(reply["tool_calls"])
        return reply

    def _pieces(self, events: Sequence[Event]) -> Pieces:
        events = [event for event in events if event.text.strip() != "[DONE]"]
        if path := self._shape.paths.get("answer"):
            found = ((event, path.search(event.data)) for event in events)
            return [(event, as_text(piece)) for event, piece in found if _is_piece(piece)]
        said = [event for event in events if _is_of_the_answer(event.kind)]
        names = {name for event in events if isinstance(event.data, dict) for name in event.data}
        for path in (one for one in USUAL_PIECES if one.expression.startswith(tuple(names))):
            among = events if path.expression == "answer" else said
            found = ((event, path.search(event.data)) for event in among)
            if pieces := [(event, text) for event, text in found if text and isinstance(text, str)]:
                return pieces
        bare = [event for event in said if event.text and not isinstance(event.data, dict)]
        quoted = all(isinstance(one.data, str) and one.data is not one.text for one in bare)
        return [(event, event.data if quoted else event.text) for event in bare]


def _is_piece(found: Any) -> bool:
    """A condition in a path gives false for the events that it leaves out."""
    return found is not None and found is not False and found not in ("", [])


def _is_of_the_answer(kind: str) -> bool:
    return bool(OF_THE_ANSWER.search(kind)) and not NOT_OF_THE_ANSWER.search(kind)


def _answer(pieces: Pieces) -> str:
    """Some services repeat the whole answer at the end, or send all of it so far each time."""
    *before, last = texts = [text for _, text in pieces]
    repeated = last == "".join(before)
    if repeated and (pieces[-1][0].is_last or pieces[-1][0].kind != pieces[0][0].kind):
        return last
    growing = all(then.startswith(first) for first, then in pairwise(texts))
    # The tokens of "1010" or "0000000" may do either by chance.
    is_no_token = len(last) > LONGEST_TOKEN or " " in last.strip()
    if len(before) > 1 and is_no_token and (repeated or (growing and len(set(texts)) > 1)):
        return last
    return "".join(texts)


def _joined(name: str, before: Any, value: Any) -> Any:
    if isinstance(before, list) and isinstance(value, list):
        return before if before == value and name != "tool_calls" else before + value
    if isinstance(before, dict) and isinstance(value, dict) and name != "state":
        return before | value
    return before + value if name == "refusal" and before not in (None, value) else value


def _whole_calls(calls: list[Any]) -> list[Any]:
    """OpenAI sends a call's arguments in fragments, of which only the first has the name."""
    whole: list[Any] = []
    open_calls: dict[int, dict[str, Any]] = {}
    for call in calls:
        index = call.get("index") if isinstance(call, dict) else None
        if not isinstance(index, int) or not isinstance(function := call.get("function"), dict):
            whole.append(call)
        elif function.get("name") or index not in open_calls:
            open_calls[index] = function | {"arguments": function.get("arguments") or ""}
            whole.append(open_calls[index])
        else:
            open_calls[index]["arguments"] += function.get("arguments") or ""
    return whole
