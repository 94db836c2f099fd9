"""Whether a match in folded text is the word that was looked for, or a piece of another."""

import re
import unicodedata
from functools import lru_cache

from evaltasks.scorers.folding import OPEN

UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
HAN_NUMERALS = set("〇零一二两三四五六七八九十百千万")
NEGATING_PREFIX = re.compile(r"\b(?:non[- ]|un-|anti-)\Z")
LATIN_WORD = "[a-z\u00df-\u024f]"
STEM, ENDING = re.compile(rf"{LATIN_WORD}*\Z"), re.compile(rf"{LATIN_WORD}{{0,40}}")
# A stem or a phrase this long hardly ever begins an unrelated one.
LONG_STEM, LONG_PHRASE = 6, 10
SPELLED_OUT = re.compile(
    r"(?:in\|che?|m\|et(?:er|re)|l\|it(?:er|re)|g\|ram|h\|our|min\|ute|sec\|ond|eur\|o)s?"
    r"|(?:jan|febr?)\|r?uary|mar\|ch|apr\|il|jun\|e|jul\|y|aug\|ust|(?:sept?|oct|nov|dec)\|\w+ber"
)
ENGLISH_ENDING = re.compile(
    r"e?s|(?<=e)(?:d|rs?|st)|(?<=a)ns?|ly|ments?|ern|ish|ese|ians?"
    r"|(?:(?<=(.))\1)?(?:ed|ings?|ers?|est|able|ations?)"
)
# As `fold` leaves them, with ı as i.
TURKISH_SUFFIXES = re.compile(
    r"(?:l[ae]r|[dt][ae]n?|[dt][iuü]r?|l[iuü][kğ]?|[cç][aeiuü]|ki|ken|y?l[ae]|[yns]?[aeiuü]"
    r"|m[iuü]ş|m[ae]k|yor|bil|c[ae][kğ]|[mn](?:[iuü]z)?|(?<=[aeiuü])[lrz]){1,8}"
)
ENGLISH = re.compile(
    r"\b(?:the|and|of|your?|are|is|it|with|this|that|we|not|to|for|was|from|has|have)\b"
)


def starts_a_word(text: str, at: int) -> bool:
    """False inside a word, and after a prefix that turns its meaning round."""
    if at == 0:
        return True
    before, first = text[at - 1], text[at]
    if before in HAN_NUMERALS and first in HAN_NUMERALS:
        return False
    if UNSPACED_SCRIPT.match(before) or UNSPACED_SCRIPT.match(first):
        return True
    if unicodedata.category(before)[0] in "LM":
        return not (first.isalnum() or first == OPEN)
    return not NEGATING_PREFIX.search(text, max(at - 5, 0), at)


def ends_a_word(text: str, start: int, end: int) -> bool:
    """Whether the match ends where a word does, or where its plural or its suffixes begin."""
    stem = _found(STEM.search(text, max(start, end - LONG_STEM), end))
    ending = _found(ENDING.match(text, end))
    if not stem or not ending:
        return not (stem.endswith("n") and text.startswith("'t", end) and _is_english(text))
    if len(stem) >= LONG_STEM or (len(stem) > 3 and end - start >= LONG_PHRASE):
        return not ending.startswith("less")
    if SPELLED_OUT.fullmatch(f"{stem}|{ending}"):
        return True
    shortest = 2 if ending == "s" else 3
    if len(stem) >= shortest and ENGLISH_ENDING.fullmatch(text, end, end + len(ending)):
        return True
    if _is_english(text):
        return False
    if TURKISH_SUFFIXES.fullmatch(text, end, end + len(ending)):
        return len(stem) > 2 or not text.isascii() or ending.startswith(("ler", "lar"))
    # Nothing is known of other languages' endings.
    return len(stem) > 3 and (not text.isascii() or text.count(" ") > 2)


def _found(match: re.Match[str] | None) -> str:
    return match[0] if match else ""


@lru_cache(maxsize=8)
def _is_english(text: str) -> bool:
    return bool(ENGLISH.search(text))
