"""An input as a set of words, which is all that the cohort alarm knows of it."""

import re
from collections.abc import Iterable

from evaltasks.scorers.matching import UNSPACED_SCRIPT, fold

CHARACTERS_READ = 2000
LONGEST_WORD = 24
# Whatever holds a digit or an @ is an id or an address: no sign of a topic, and not ours to keep.
PERSONAL = re.compile(r"(?<!\S)[^\s\d@]*+[\d@]\S*")
DIGITS_OR_ADDRESS = re.compile(r"\d+|(?<![a-z0-9._+-])[a-z0-9._+-]++@[a-z0-9.-]+")
# `\w` leaves out the vowel signs of Indic scripts and Thai.
WORD = re.compile(r"[\w\u0300-\u036f\u0900-\u0eff]+")
LENGTHS = ((60, "(very long)"), (20, "(long)"), (3, ""), (0, "(very short)"))


def words_of(text: str, tags: Iterable[str] = ()) -> list[str]:
    text = text[:CHARACTERS_READ]
    plain = text.isascii()
    text = text.lower() if plain else fold(text)
    if not plain and UNSPACED_SCRIPT.search(text):
        runs = WORD.findall(DIGITS_OR_ADDRESS.sub(" ", text))
        words = [word for run in runs for word in _pairs(run)]
    else:
        words = WORD.findall(PERSONAL.sub(" ", text))
    length = next(name for least, name in LENGTHS if len(words) >= least)
    words = [word for word in words if len(word) <= LONGEST_WORD]
    words += [f"(tag {tag[:40]})" for tag in tags if "@" not in tag]
    return list(dict.fromkeys([*words, length] if length else words))


def _pairs(run: str) -> list[str]:
    """Where a script has no spaces, two characters stand in for a word."""
    if not UNSPACED_SCRIPT.search(run):
        return [run]
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]
