"""Replacing the values of secrets with their names."""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, cast
from urllib.parse import quote, quote_plus

from evaltasks.privacy.variables import (
    SECRET_NAME,
    SHORTEST_GUESSED_SECRET,
    Suspicion,
    suspects,
)

__all__ = ["SECRET_NAME", "SHORTEST_GUESSED_SECRET", "Redactor", "map_text"]


class Redactor:
    """Replaces each secret with `[secret NAME]`, in text or in lists and dicts of it.

    Args:
        named: Secrets that are known as such.
        least: Which of the environment's values go too. The default is for a reply that is yet
            to be scored, which a mere guess must not change.
    """

    def __init__(
        self, named: Mapping[str, str] | None = None, least: Suspicion = Suspicion.CERTAIN
    ) -> None:
        guessed = [one for one in suspects(os.environ) if one[2] >= least]
        known = [(name, value.strip(), Suspicion.CERTAIN) for name, value in (named or {}).items()]
        self._masks: dict[str, str] = {}
        patterns: dict[str, str] = {}
        for name, value, suspicion in sorted(guessed, key=lambda one: one[2]) + known:
            secret = suspicion > Suspicion.POSSIBLE or SECRET_NAME.search(name)
            mask = f"[secret {name}]" if secret else f"[value of {name}]"
            for spelling in filter(None, _spellings(value)):
                self._masks[spelling] = mask
                exact = re.escape(spelling)
                patterns[spelling] = exact if suspicion > Suspicion.POSSIBLE else _as_word(exact)
            # A mask stays as it is on a second pass, even if the password is "secret".
            patterns[mask] = re.escape(mask)
        longest_first = sorted(patterns, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(patterns.__getitem__, longest_first)) or "(?!)")

    def __call__[T](self, value: T) -> T:
        return map_text(self._clean, value) if self._masks else value

    def _clean(self, text: str) -> str:
        if not any(secret in text for secret in self._masks):
            return text
        return self._pattern.sub(lambda found: self._masks.get(found[0], found[0]), text)


def map_text[T](change: Callable[[str], str], value: T) -> T:
    """The same text, or lists and dicts of text, with `change` made to each text and key."""

    def changed(item: Any) -> Any:
        if isinstance(item, str):
            return change(item)
        if isinstance(item, dict):
            return {changed(key): changed(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [changed(inner) for inner in item]
        return item

    return cast(T, changed(value))


def _as_word(pattern: str) -> str:
    """`production` is not in `reproduction`. A word may follow `%3D` or an escaped line break."""
    return rf"(?:(?<![^\W_])|(?<=%\w\w)|(?<=\\[nrt])|(?=\W)){pattern}(?![^\W_])"


def _spellings(secret: str) -> set[str]:
    """The ways in which a service or an exception may quote it."""
    escaped = json.dumps(secret)[1:-1]
    raw = secret.encode(errors="surrogateescape")
    return {
        secret,
        repr(secret)[1:-1],
        repr(raw)[2:-1],
        escaped,
        escaped.replace("/", "\\/"),
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
    }
