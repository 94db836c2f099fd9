"""Masking text that we did not write, for storing or showing it.

Mask first and cut afterwards: half a card number or half a key is no longer recognised.
"""

import os
from collections.abc import Collection, Mapping
from functools import lru_cache

from evaltasks.privacy.pii import mask_pii
from evaltasks.privacy.secrets import Redactor, map_text
from evaltasks.privacy.variables import Suspicion


class Masker:
    """Masks personal data and likely secrets. For many texts it is quicker than `mask`."""

    def __init__(self) -> None:
        self._redact = _redactor(Suspicion.LIKELY)

    def __call__[T](self, value: T, keep: Collection[str] = ()) -> T:
        """Text, or lists and dicts of it. `keep` holds addresses and numbers that are public."""
        return map_text(lambda text: mask_pii(self._redact(text), keep), value)


def mask[T](value: T) -> T:
    """An answer, a reason or a trace, with `[card]`, `[secret NAME]` and so on in it."""
    return Masker()(value)


def mask_error(error: str | BaseException, named: Mapping[str, str] | None = None) -> str:
    """A failure or a traceback, without personal data or the value of any variable.

    An exception becomes `KeyError: ...`. `named` holds secrets that are not in the environment.
    """
    text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    return mask_pii(_redactor(Suspicion.POSSIBLE, named)(text))


def _redactor(least: Suspicion, named: Mapping[str, str] | None = None) -> Redactor:
    return _redactor_for(tuple(os.environ.items()), least, tuple((named or {}).items()))


@lru_cache(maxsize=8)
def _redactor_for(
    _environment: object, least: Suspicion, named: tuple[tuple[str, str], ...]
) -> Redactor:
    """The environment is in the cache's key, since a project may load its `.env` at any time."""
    return Redactor(dict(named), least)
