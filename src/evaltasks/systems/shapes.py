"""The shape of what a service or a program is sent, and of what it sends back."""

import json
import re
from collections.abc import Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from evaltasks.common.errors import UserError
from evaltasks.systems.placeholders import as_text
from evaltasks.systems.reply import REPLY_FIELDS, SystemFailure

MAX_REPLY_BYTES = 16 * 2**20
TOO_LARGE = f"the reply is larger than the limit of {MAX_REPLY_BYTES // 2**20} MB"
STARTS_A_REPLY = re.compile(rf'^\{{\s*"({"|".join(REPLY_FIELDS)}|context)"\s*:', re.MULTILINE)


def check_body(system: str, body: Mapping[str, Any]) -> Mapping[str, Any]:
    written = json.dumps(body)
    if "{input}" not in written and '"{messages}"' not in written:
        raise UserError(f"{system}: body needs {{input}} or {{messages}}, where the row goes")
    if "${" in written:
        raise UserError(f"{system}: ${{NAME}} is not filled in inside body")
    return body


def decoded(data: bytes, charset: str | None = None) -> str:
    try:
        return data.decode(charset or "utf-8").removeprefix("\ufeff")
    except (UnicodeDecodeError, LookupError):
        raise SystemFailure(f"the reply is not {charset or 'UTF-8'} text") from None


class ReplyShape:
    """Finds a reply's fields by their JMESPath expressions."""

    def __init__(self, system: str, paths: Mapping[str, str | None]) -> None:
        self._paths = {}
        for field, path in paths.items():
            try:
                if path is not None:
                    self._paths[field] = jmespath.compile(path)
            except JMESPathError:
                raise UserError(
                    f"{system}: {field}={path!r} is not a JMESPath expression, such as "
                    "choices[0].message.content or sources[].id"
                ) from None

    def read(self, text: str, is_json: bool = False) -> object:
        """Text that was not declared as JSON is the answer itself, unless it holds a reply."""
        must_parse = is_json or bool(self._paths)
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            if must_parse:
                raise SystemFailure(f"the reply is not JSON: {text or 'it is empty'}") from None
            # Taken as text, its context would pass for the answer.
            found = STARTS_A_REPLY.search(text)
            if found and not re.search("```|<think>", text[: found.start()]):
                raise SystemFailure(
                    f"the reply's JSON is cut off, or has other output around it: {text}"
                ) from None
            return text.strip()
        if self._paths:
            return self._picked(parsed)
        is_reply = isinstance(parsed, dict) and not parsed.keys().isdisjoint(REPLY_FIELDS)
        return parsed if is_reply or must_parse else text.strip()

    def _picked(self, parsed: object) -> dict[str, Any]:
        reply = {field: path.search(parsed) for field, path in self._paths.items()}
        if "answer" not in reply and isinstance(parsed, dict):
            reply = {**parsed, **reply}
        elif isinstance(parsed, dict):
            # Beside an answer of the service's own shape, only the plain names keep their meaning.
            kept = ("retrieved", "retrieved_ids", "context", "tool_calls")
            reply = {key: parsed[key] for key in kept if isinstance(parsed.get(key), list)} | reply
            if isinstance(parsed.get("model"), str):
                reply.setdefault("model", parsed["model"])
        # A mistyped path must not pass for a system that found nothing.
        needed = ("retrieved", "context", *(() if reply.get("tool_calls") else ("answer",)))
        for field in needed:
            if field in self._paths and reply[field] is None:
                keys = f" (its keys: {', '.join(parsed)})" if isinstance(parsed, dict) else ""
                raise SystemFailure(
                    f"the reply has nothing at {self._paths[field].expression}{keys}"
                )
        if reply.get("answer") is not None:
            reply["answer"] = as_text(reply["answer"])
        return reply
