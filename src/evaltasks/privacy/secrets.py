"""Keeps secrets out of everything that we store."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus

SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)(_\d+|_ID)?$", re.I)
# A shorter value, such as the placeholder key "ollama", would match ordinary words.
SHORTEST_GUESSED_SECRET = 8

T = TypeVar("T")


class Redactor:
    """Replaces each secret with `[secret NAME]`.

    Secrets are the ones named here, and environment variables that are named like one.
    """

    def __init__(self, named: Mapping[str, str] | None = None) -> None:
        guessed = {
            name: value
            for name, value in os.environ.items()
            if SECRET_NAME.search(name) and len(value) >= SHORTEST_GUESSED_SECRET
        }
        self._names = {
            spelling: name
            for name, value in {**guessed, **(named or {})}.items()
            for spelling in _spellings(value.strip())
            if spelling
        }
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def __call__(self, value: T) -> T:
        """The same text, or lists and dicts of text, without secrets."""
        return cast(T, self._clean(value))

    def _clean(self, value: Any) -> Any:
        if isinstance(value, str):
            if not any(secret in value for secret in self._names):
                return value
            return self._pattern.sub(lambda found: f"[secret {self._names[found[0]]}]", value)
        if isinstance(value, dict):
            return {self._clean(key): self._clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._clean(item) for item in value]
        return value


def _spellings(secret: str) -> set[str]:
    """The ways in which a service may echo it."""
    escaped = json.dumps(secret)[1:-1]
    return {
        secret,
        escaped,
        escaped.replace("/", "\\/"),
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
    }
