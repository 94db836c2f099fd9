"""One spelling for text that differs only in case, width, quotes, dashes or emphasis."""

import re
import unicodedata

# Private-use characters fence a number in, so that no match begins or ends inside it.
OPEN, CLOSE = "\ue000", "\ue001"
SAME = (
    {"ı": "i", "’": "'", "‘": "'", "“": '"', "”": '"'}
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys(f"*`\u00ad\u200b{OPEN}{CLOSE}", "")
)
TIMES = re.compile(r"\*(?<=\d\*)\**(?=\d)")
NO_MORE_DIGITS = re.compile(r"[²³¹⁰-₉¼-¾⅐-⅟①-⑳](?<=\d.)")


def fold(text: str) -> str:
    """Lower case in any script, with Turkish's four i's as one, and without Markdown emphasis."""
    folded = _normal(text).casefold().replace("i\u0307", "i")
    if "*" in folded:
        folded = TIMES.sub("×", folded)
    for sign, same in SAME.items():  # str.translate is ten times slower outside ASCII
        folded = folded.replace(sign, same)
    return " ".join(folded.split())


def _normal(text: str) -> str:
    """NFKC alone would make 19946 of a footnoted 1994⁶, and 11⁄2 of 1½."""
    if unicodedata.is_normalized("NFKC", text):
        return text
    return unicodedata.normalize("NFKC", NO_MORE_DIGITS.sub(r"^\g<0>", text))
