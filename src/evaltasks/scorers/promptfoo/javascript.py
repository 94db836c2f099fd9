"""Text and regular expressions as JavaScript has them, in which promptfoo is written."""

import json
import re
from functools import lru_cache
from typing import Any

import regex

SPACES = r"\t\n\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
WORD = re.compile(f"[^{SPACES}]+")
TOKEN = re.compile(
    r"\[(?:\\.|[^\]\\])*\]|\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|.)"
    r"|(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?|\(\?(?:[:=!]|<[=!]|<\w+>)?|.",
    re.DOTALL,
)
IN_A_CLASS = re.compile(r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|.)|\[", re.DOTALL)
OTHER_MEANING = {
    "$": r"\Z",
    ".": r"[^\n\r\u2028\u2029]",
    "{": r"\{",
    "[]": "(?!)",
    "[^]": "(?s:.)",
    r"\s": f"[{SPACES}]",
    r"\S": f"[^{SPACES}]",
}


def as_string(value: Any) -> str:
    """As `String(value)`: 2.0 is `2`, and a list is its items between commas."""
    if isinstance(value, list):
        return ",".join("" if one is None else as_string(one) for one in value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    return value if isinstance(value, str) else as_json(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def code_units(text: str) -> str:
    """JavaScript counts an emoji as two characters."""
    if text.isascii():
        return text
    return "".join(map(chr, memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]))


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> regex.Pattern[str] | None:
    """For searching `code_units`. None where JavaScript rejects the pattern, as it does `(?i)`."""
    tokens = TOKEN.findall(code_units(pattern))
    if any(one == "(?" or (one[0] in "*+?{" and one[1:].endswith("+")) for one in tokens):
        return None
    try:
        return regex.compile("".join(map(_translated, tokens)), regex.ASCII | regex.VERSION0)
    except regex.error:
        return None


def _translated(token: str) -> str:
    if token in OTHER_MEANING:
        return OTHER_MEANING[token]
    if token.startswith("[") and len(token) > 1:
        return "[" + IN_A_CLASS.sub(lambda found: _in_a_class(found[0]), token[1:])
    return _escape(token) if token.startswith("\\") else token


def _in_a_class(token: str) -> str:
    return {"[": r"\[", r"\s": SPACES}.get(token) or _escape(token)


def _escape(token: str) -> str:
    """A letter that has no meaning after a backslash, as in `\\A` or `\\p`, is just that letter."""
    if len(token) > 2:
        named = {"k": rf"(?P={token[3:-1]})", "c": rf"\x{ord(token[2]) % 32:02x}"}
        return named.get(token[1], token)
    return token[1:] if token[1:].isalpha() and token[1] not in "bBdDwWSfnrtv" else token
