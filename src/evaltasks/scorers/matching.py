"""Finding facts and numbers in text, in any script."""

import re
import unicodedata
from functools import lru_cache

from evaltasks.privacy.pii import digits_of

NUMBER = re.compile(
    r"""
    (?=\d) (?:  # one quick test for all the text that is no number
    (?P<whole> (?<![\d.,]) [1-9]\d{0,2} (?P<separator>[.,]) \d{3} (?:(?P=separator)\d{3})* )
        (?: (?!(?P=separator)) [.,] (?P<cents>\d+) )? (?![.,]?\d)  # 1,250.50 and 1.250,50
    | (?<!\d[.,]) (?P<units>\d+) [.,] (?P<fraction>\d+) (?![.,]?\d)   # 49.90 and 49,90
    | \d+                                                       # also each part of 1.2.2027
    )
    """,
    re.VERBOSE,
)
# Private-use characters fence a number in, so that no match begins or ends inside it.
OPEN, CLOSE = "\ue000", "\ue001"
SAME = (
    {"ı": "i", "’": "'", "‘": "'", "“": '"', "”": '"'}
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys(f"*`\u00ad\u200b{OPEN}{CLOSE}", "")
)
TIMES = re.compile(r"\*(?<=\d\*)\**(?=\d)")
NO_MORE_DIGITS = re.compile(r"[²³¹⁰-₉¼-¾⅐-⅟①-⑳](?<=\d.)")
AFTER_NUMBER = re.compile(f"{CLOSE}[ -](?!{OPEN})")
UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
HAN_NUMERALS = set("〇零一二两三四五六七八九十百千万")


def fold(text: str) -> str:
    """Lower case in any script, with Turkish's four i's as one, and without Markdown emphasis."""
    folded = _normal(text).casefold().replace("i\u0307", "i")
    if "*" in folded:
        folded = TIMES.sub("×", folded)
    for sign, same in SAME.items():  # str.translate is ten times slower outside ASCII
        folded = folded.replace(sign, same)
    return " ".join(folded.split())


def numbers_in(text: str) -> dict[str, str]:
    """Each number's value, with the way it was written."""
    found = NUMBER.finditer(_normal(text))
    return {_value(number): number[0] for number in found}


def has_fact(text: str, fact: str) -> bool:
    """`a|b` means either. A fact starts a word, but may end inside one, where suffixes go."""
    prepared = _prepare(text)
    return any(_starts_a_word(prepared, _prepare(choice)) for choice in fact.split("|"))


def _normal(text: str) -> str:
    """NFKC alone would make 19946 of a footnoted 1994⁶, and 11⁄2 of 1½."""
    if unicodedata.is_normalized("NFKC", text):
        return text
    return unicodedata.normalize("NFKC", NO_MORE_DIGITS.sub(r"^\g<0>", text))


@lru_cache(maxsize=64)
def _prepare(text: str) -> str:
    """`49,90 TL`, `49.9TL` and `49.90-TL` all come out the same."""
    fenced = NUMBER.sub(lambda number: OPEN + _value(number) + CLOSE, fold(text))
    return AFTER_NUMBER.sub(CLOSE, fenced)


def _value(number: re.Match[str]) -> str:
    whole = (number["whole"] or number["units"] or number[0]).replace(".", "").replace(",", "")
    fraction = number["cents"] or number["fraction"] or ""
    if not number[0].isascii():
        whole, fraction = digits_of(whole), digits_of(fraction)
    return f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")


def _starts_a_word(text: str, fact: str) -> bool:
    at = text.find(fact) if fact else -1
    while at > 0 and _inside_a_word(text[at - 1], fact[0]):
        at = text.find(fact, at + 1)
    return at >= 0


def _inside_a_word(before: str, first: str) -> bool:
    if before in HAN_NUMERALS and first in HAN_NUMERALS:
        return True
    if UNSPACED_SCRIPT.match(before) or UNSPACED_SCRIPT.match(first):
        return False
    return unicodedata.category(before)[0] in "LM" and (first.isalnum() or first == OPEN)
