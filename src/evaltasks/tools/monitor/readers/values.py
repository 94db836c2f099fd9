"""Ids, times, messages and scores, in the spellings that tracing tools give them."""

import json
import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json

from evaltasks.common.validation import listed
from evaltasks.tools.monitor.trace import Input

LONGEST_NAME = 200
LATEST_SECONDS = 1e11
ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
ROLES |= {"model": "assistant"}
INPUT_KEYS = ("input", "question", "query", "prompt", "message", "text", "content", "args")
ANSWER_KEYS = ["answer", "output", "response", "result", "text", "completion", "content"]
ANSWER_KEYS += ["choices", "message"]
LABELS = dict.fromkeys(("up", "thumbs_up", "positive", "pass", "correct", "true", "yes"), 1.0)
LABELS |= dict.fromkeys(
    ("down", "thumbs_down", "negative", "fail", "incorrect", "false", "no"), 0.0
)


class Unreadable(Exception):
    """One record is not a trace. The message holds none of its text."""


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


def score_of(given: Any) -> float | None:
    """None for a comment or a category, which has no order."""
    if isinstance(given, str):
        with suppress(ValueError):
            return score_of(float(given.replace(",", ".")))
        return LABELS.get(given.strip().lower())
    return float(given) if isinstance(given, int | float) and abs(given) < 1e300 else None


def decoded(given: Any) -> Any:
    """Structures come as JSON in a string, and from some exports twice so."""
    while isinstance(given, str) and given.lstrip()[:1] in ("{", "[", '"'):
        try:
            given = from_json(given)
        except ValueError:
            break
    return given


def input_of(given: Any) -> Input | None:
    """The chat up to the user's last turn. The system's own prompt is not the user's input."""
    if isinstance(given, str):
        return given if given.strip() else None
    if isinstance(given, dict) and not _role(given):
        key = next((key for key in ("messages", *INPUT_KEYS) if given.get(key)), None)
        return input_of(given[key]) if key else _as_text(given) if given else None
    if not (turns := _turns(given)):
        return None if _is_chat(given) else text_of(given) or None
    while turns and turns[-1]["role"] != "user":
        turns.pop()
    return turns[0]["content"] if len(turns) == 1 else turns or None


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
        key = next((key for key in ("text", "content", "page_content") if key in given), None)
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
