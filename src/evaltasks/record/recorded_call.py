"""A model's reply, kept with the baseline under the hash of its request."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

# The fields whose text a stream sends piece by piece, in the APIs that the gateway knows.
STREAMED_FIELDS = frozenset(
    {"arguments", "content", "delta", "partial_json", "reasoning", "reasoning_content"}
    | {"refusal", "response", "text", "thinking"}
)


@dataclass(slots=True, frozen=True)
class RecordedCall:
    """One call to a model. The request itself is never kept."""

    key: str
    """The hash of all that could change the reply."""
    model: str
    asked: str
    """When the model gave this reply, in UTC."""
    reply: Any = None
    """JSON. None where it may not be kept, so that the request is sent in every run."""
    seconds: float = 0.0
    """What it added to the row's time. Calls that overlapped share theirs."""
    tokens: int = 0
    usd: float | None = None
    first_token: float | None = None
    judging: bool = False
    """One of Inspect's own scorers made it, and not the system."""

    @property
    def text(self) -> str:
        """All the text in the reply, to search for what must not be kept."""
        return self.reply if isinstance(self.reply, str) else text_of(self.reply)

    def without(self, redact: Callable[[str], str]) -> RecordedCall:
        """Itself, with no reply if that holds anything to redact."""
        text = self.text
        return self if redact(text) == text else replace(self, reply=None)


def of_the_system(calls: list[RecordedCall]) -> list[RecordedCall]:
    return [call for call in calls if not call.judging]


def text_of(value: Any) -> str:
    """All the text in some JSON, with the pieces of a stream put together too."""
    texts: list[str] = []
    streamed: dict[str, list[str]] = {}
    for name, text in strings_in(value):
        texts.append(text)
        if name in STREAMED_FIELDS:
            streamed.setdefault(name, []).append(text)
    texts += ["".join(pieces) for pieces in streamed.values() if len(pieces) > 1]
    for text in [text for text in texts if text.startswith("{")]:
        with suppress(ValueError, RecursionError):  # a tool's arguments are JSON inside a string
            texts.append(text_of(json.loads(text)))
    return "\n".join(texts)


def strings_in(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each with the name of its field. A whole number may be a card's."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from strings_in(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item, name)
    elif isinstance(value, int) and value >= 10**12 and not name.endswith("duration"):
        yield name, str(value)
