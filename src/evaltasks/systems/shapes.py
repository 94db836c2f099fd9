"""Finding a reply's fields in what a service or a program sends back."""

import json
import re
from collections.abc import Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from evaltasks.common.errors import UserError
from evaltasks.record.turns import FILTERED
from evaltasks.systems.placeholders import as_text
from evaltasks.systems.reply import REPLY_FIELDS, SystemFailure, is_reply

STARTS_A_REPLY = re.compile(rf'^\{{\s*"({"|".join(REPLY_FIELDS)}|context)"\s*:', re.MULTILINE)
PLAIN_FIELDS = {
    **dict.fromkeys(("retrieved", "retrieved_ids", "context", "tool_calls"), list),
    **dict.fromkeys(("state", "usage", "metadata"), dict),
    "model": str,
}
"""Beside an answer of the service's own shape, these keep their meaning if they have their type."""
REFUSAL = jmespath.compile(
    "refusal || choices[0].message.refusal || choices[0].delta.refusal || "
    f"(choices[0].finish_reason == '{FILTERED}' || stop_reason == 'refusal') && '{FILTERED}'"
)
FIRST_PATHS = ("answer", "retrieved", "context", "tool_calls")
"""Stored fingerprints hold these even where they are not set."""
MAY_BE_ABSENT = ("tool_calls", "metadata")


def decoded(data: bytes, charset: str | None = None) -> str:
    try:
        return data.decode(charset or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError, LookupError:
        raise SystemFailure(f"the reply is not {charset or 'UTF-8'} text") from None


class ReplyShape:
    """A JMESPath expression for each field of a reply that is not under its own name."""

    def __init__(self, system: str, paths: Mapping[str, str | None]) -> None:
        self.settings = {name: path for name, path in paths.items() if path or name in FIRST_PATHS}
        self.paths = {}
        for field, path in self.settings.items():
            try:
                if path is not None:
                    self.paths[field] = jmespath.compile(path)
            except JMESPathError:
                raise UserError(
                    f"{system}: {field}={path!r} is not a JMESPath expression, such as "
                    "choices[0].message.content or sources[].id"
                ) from None

    def read(self, text: str, is_json: bool = False) -> object:
        """Text that was not declared as JSON is the answer itself, unless it holds a reply."""
        must_parse = is_json or bool(self.paths)
        try:
            parsed = json.loads(text)
        except ValueError, RecursionError:
            if must_parse:
                raise SystemFailure(f"the reply is not JSON: {text or 'it is empty'}") from None
            # Taken as text, its context would pass for the answer.
            found = STARTS_A_REPLY.search(text)
            if found and not re.search(r"```|<think|\[THINK]", text[: found.start()]):
                raise SystemFailure(
                    f"the reply's JSON is cut off, or has other output around it: {text}"
                ) from None
            return text.strip()
        if not self.paths:
            return parsed if is_reply(parsed) or must_parse else text.strip()
        reply = self.fields_in(parsed, text)
        if "answer" not in self.paths and isinstance(parsed, dict):
            reply = parsed | reply
        self.check(reply, parsed)
        if reply.get("answer") is not None:
            reply["answer"] = as_text(reply["answer"])
        return reply

    def fields_in(self, parsed: object, text: str) -> dict[str, Any]:
        """What the paths find in one JSON value, and what it holds under the usual names."""
        given = parsed if isinstance(parsed, dict) else {}
        reply = {k: given[k] for k, kind in PLAIN_FIELDS.items() if isinstance(given.get(k), kind)}
        hinted = "refusal" in text or FILTERED in text  # a stream has too many values to search
        if hinted and isinstance(refusal := REFUSAL.search(parsed), str):
            reply["refusal"] = refusal
        return reply | {field: path.search(parsed) for field, path in self.paths.items()}

    def check(self, reply: Mapping[str, Any], parsed: object) -> None:
        """A mistyped path must not pass for a system that found nothing."""
        for field, path in self.paths.items():
            needless = field in MAY_BE_ABSENT or (field == "answer" and reply.get("tool_calls"))
            if reply.get(field) is None and not needless and not reply.get("refusal"):
                keys = f" (its keys: {', '.join(parsed)})" if isinstance(parsed, dict) else ""
                raise SystemFailure(f"the reply has nothing at {path.expression}{keys}")
