"""Ids, times, messages and scores, in the spellings that tracing tools give them."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.trace import Given, Input, transcript

LONGEST_NAME = 200
LATEST_SECONDS = 1e11
ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
ROLES |= {"model": "assistant"}
INPUT_KEYS = ("input", "question", "query", "prompt", "message", "text", "content")
ANSWER_KEYS = ["answer", "output", "response", "result", "text", "completion", "content"]
ANSWER_KEYS += ["choices", "message"]
TEXT_KEYS = ("text", "content", "page_content", "parts")
NO_SCORE = ("", "null", "nan", "n/a", "na")
LONGEST_LABEL = 60
# The system's own prompt, and what differs in every request, are not variables of a row.
NO_VARIABLE = re.compile("system|instructions|(session|trace|request|thread|conversation|run)_?id")


class Unreadable(Exception):
    """One record is not a trace. The message holds none of its text."""

    def __init__(self, cause: str, score: str | None = None) -> None:
        super().__init__(cause)
        self.score = score
        """The name of the score that is lost with it."""


def name_of(given: Any, field: str) -> str:
    if isinstance(given, bool) or not isinstance(given, str | int) or not str(given).strip():
        raise Unreadable(f"{field}: {'missing' if given is None else 'should be text'}")
    if len(name := str(given).strip()) > LONGEST_NAME:
        raise Unreadable(f"{field}: longer than {LONGEST_NAME} characters")
    return name


def seconds_of(given: Any) -> float | None:
    """ISO 8601, which is UTC unless it says otherwise, or Unix time down to nanoseconds."""
    if given is None or given == "":
        return None
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(given, str) and "-" in given:
            moment = datetime.fromisoformat(given.strip().upper().removesuffix(" UTC"))
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        else:
            seconds = float(given)
            while LATEST_SECONDS <= seconds < math.inf:
                seconds /= 1000
        if 0 <= seconds < LATEST_SECONDS:
            return seconds
    raise Unreadable("time: should be like 2026-03-31T14:05:00Z, or Unix time")


def score_of(given: Any) -> Given | None:
    """A number, or else a label. None when no score was given, as with `null` or `N/A`."""
    if given is None or (text := str(given).strip().lower()) in NO_SCORE:
        return None
    with suppress(ValueError, TypeError, OverflowError):
        number = float(text.replace(",", ".") if isinstance(given, str) else given)
        return number if math.isfinite(number) else ""
    return text if isinstance(given, str) and len(text) <= LONGEST_LABEL else ""


def decoded(given: Any) -> Any:
    """Structures come as JSON in a string, and from some exports twice so."""
    while isinstance(given, str) and given.lstrip()[:1] in ("{", "[", '"'):
        try:
            given = from_json(given)
        except ValueError:
            break
    return given


def input_and_vars(given: Any) -> tuple[Input | None, dict[str, Any]]:
    """What the user said, and the named values that came with it."""
    if not isinstance(given, dict) or _role(given):
        return _said(given), {}
    if given.keys() == {"args", "kwargs"}:  # a function's call, as Langfuse's @observe records it
        return _of_arguments(listed(given["args"]), given["kwargs"] or {})
    if not (key := next((key for key in ("messages", *INPUT_KEYS) if given.get(key)), None)):
        return None, {name: value for name, value in given.items() if value is not None}
    said, inner = input_and_vars(given[key])
    is_request_to_a_model = "model" in given
    return said, inner | ({} if is_request_to_a_model else _variables(given, key))


def input_of(given: Any) -> Input | None:
    return input_and_vars(given)[0]


def _of_arguments(args: list[Any], kwargs: dict[str, Any]) -> tuple[Input | None, dict[str, Any]]:
    """An argument that is named as an input is it. Else it is the longest one without a name."""
    named = input_and_vars(kwargs)
    unnamed = [input_and_vars(one) for one in args if isinstance(one, str | dict | list)]
    if not named[0] and unnamed:
        said, inner = max(unnamed, key=lambda one: len(transcript(one[0] or "")))
        return said, inner | _variables(kwargs)
    if not named[0] and len(kwargs) == 1:
        return input_and_vars(*kwargs.values())
    return named


def _variables(fields: dict[str, Any], input_key: str = "") -> dict[str, Any]:
    return {
        name: value
        for name, value in fields.items()
        if isinstance(value, str | int | float)
        and name != input_key
        and not NO_VARIABLE.fullmatch(name.lower())
    }


def _said(given: Any) -> Input | None:
    """The chat up to the user's last turn. The system's own prompt is not the user's input."""
    if isinstance(given, str):
        return given if given.strip() else None
    if not (turns := _turns(given)):
        return None if _is_chat(given) else text_of(given) or None
    while turns and turns[-1]["role"] != "user":
        turns.pop()
    return turns[0]["content"] if len(turns) == 1 else turns or None


def structured_answer_of(given: Any) -> str | None:
    """Of a value that is known to be the whole answer, and no envelope around it."""
    value = decoded(given)
    if isinstance(value, dict) and value.keys() == {"answer"}:
        return structured_answer_of(value["answer"])
    return given if isinstance(given, str) else _as_text(given)


def documents_of(given: Any) -> list[str] | None:
    documents = given.get("documents", given) if isinstance(given, dict) else given
    return None if given is None else [text_of(one) for one in listed(documents)]


def answer_of(given: Any) -> str | None:
    if _is_chat(given):
        turns = _turns(given)
        return turns[-1]["content"] if turns and turns[-1]["role"] == "assistant" else None
    if isinstance(given, dict):
        key = next((key for key in ("messages", *ANSWER_KEYS) if key in given), None)
        if key == "choices":
            return answer_of(next(iter(listed(given[key])), None))
        return answer_of(given[key]) if key else _as_text(given)
    return None if given is None else text_of(given)


def text_of(given: Any) -> str:
    """Of text, a document, or a list of parts, of which only the text parts count."""
    if isinstance(given, str):
        return given
    if isinstance(given, list):
        return "\n".join(filter(None, map(text_of, given)))
    if isinstance(given, dict):
        if given.get("type", "text") not in ("text", "input_text", "output_text", "Document"):
            return ""
        key = next((key for key in TEXT_KEYS if key in given), None)
        return text_of(given[key]) if key else _as_text(given)
    return "" if given is None else str(given)


def _as_text(given: object) -> str:
    return json.dumps(given, ensure_ascii=False)


def _role(message: Any) -> str | None:
    if not isinstance(message, dict):
        return None
    if message.get("type") in ("human", "ai", "system", "tool"):  # as LangChain writes it
        return str(message["type"])
    return str(message["role"]).lower() if message.get("role") else None


def _is_chat(given: Any) -> bool:
    return any(map(_role, listed(given)))


def _turns(given: Any) -> list[dict[str, str]]:
    return [
        {"role": role, "content": text}
        for message in listed(given)
        if (role := ROLES.get(_role(message) or ""))
        and (text := text_of(message.get("parts") or message.get("content")))
    ]
