"""Finding a fact in a text, in any script."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from evaltasks.scorers.folding import CLOSE, OPEN, fold
from evaltasks.scorers.footnotes import without_markup_damage
from evaltasks.scorers.notation import Notation
from evaltasks.scorers.numbers import Number, numbers_of, readings
from evaltasks.scorers.words import UNSPACED_SCRIPT, ends_a_word, starts_a_word

__all__ = ["UNSPACED_SCRIPT", "fold", "has_fact"]

AFTER_NUMBER = re.compile(f"{CLOSE}[ -](?!{OPEN})")
PLURAL_IN_IES = re.compile(r"[a-z]{2}[^\Waeiou\d]y *\Z", re.IGNORECASE)
BY_THE_TEXT = Notation()


class _Reading(NamedTuple):
    folded: str
    numbers: list[Number]
    fenced: str
    values: dict[str, str]
    """The value of each number, by the way it was written."""


def has_fact(text: str, fact: str, notation: Notation = BY_THE_TEXT) -> bool:
    """Whether the text says the fact, in whole words and with equal numbers. `a|b` is either."""
    choices = fact.split("|")
    choices += [f"{one.rstrip()[:-1]}ies" for one in choices if PLURAL_IN_IES.search(one)]
    wanted = [reading for choice in choices for reading in _read(choice, notation)]
    if _holds_any(text, wanted, notation):
        return True
    mended = _mended(text)
    return mended != text and _holds_any(mended, wanted, notation)


_mended = lru_cache(maxsize=8)(without_markup_damage)


def _holds_any(text: str, facts: list[_Reading], notation: Notation) -> bool:
    for said in _read(text, notation):
        for fact in facts:
            # A fact has no text around it, so a number spelled as in the text is that number.
            as_said = (n._replace(value=said.values.get(n.written, n.value)) for n in fact.numbers)
            if any(
                _holds(said.fenced, one) for one in {fact.fenced, _fenced(fact.folded, as_said)}
            ):
                return True
    return False


@lru_cache(maxsize=64)
def _read(text: str, notation: Notation) -> list[_Reading]:
    found = [(folded, list(numbers_of(folded, text, notation))) for folded in readings(text)]
    return [
        _Reading(folded, numbers, _fenced(folded, numbers), {n.written: n.value for n in numbers})
        for folded, numbers in found
    ]


def _fenced(folded: str, numbers: Iterable[Number]) -> str:
    """`49,90 TL`, `49.9TL` and `49.90-TL` all come out the same."""
    parts, at = [], 0
    for number in numbers:
        parts += [folded[at : number.start], number.currency, OPEN, number.value, CLOSE]
        at = number.end
    return AFTER_NUMBER.sub(CLOSE, "".join([*parts, folded[at:]])) if parts else folded


def _holds(text: str, fact: str) -> bool:
    at = text.find(fact) if fact else -1
    while at >= 0 and not (starts_a_word(text, at) and ends_a_word(text, at, at + len(fact))):
        at = text.find(fact, at + 1)
    return at >= 0
