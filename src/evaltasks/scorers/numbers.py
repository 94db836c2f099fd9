"""Reading the numbers in a text, by their values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evaltasks.privacy.pii import digits_of
from evaltasks.scorers.folding import fold
from evaltasks.scorers.notation import Mark, Notation

NUMBER = re.compile(
    r"""
    (?=[\d.]) (?:  # one quick test for all the text that is no number
      (?<![\d.,]) (?P<whole>
          [1-9]\d? (?:,\d\d){1,8} ,\d{3}                                   # 1,50,000
        | [1-9]\d{0,2} (?P<separator>[.,']) \d{3} (?:(?P=separator)\d{3})* # 1,250 and 1.250
      ) (?: (?!(?P=separator)) [.,] (?P<cents>\d+) )? (?![.,]?\d)
    | (?<!\d[.,]) (?P<units>\d+) [.,] (?P<fraction>\d+) (?![.,]?\d)        # 49.90 and 49,90
    | (?<![^\s(=~<>≤≥±$€£+-]) \. (?P<bare>\d+) (?![.,]?\d)                 # .5
    | \d+                                                     # also each part of 1.2.2027
    )
    """,
    re.VERBOSE,
)
# Not the hyphen of 3-5, 3 -5 or COVID-19.
MINUS = re.compile(r"(?:(?<![^\s(\[{=:;,~≈<>≤≥|\"$€£₺])(?<!\d )-(?P<currency>[$€£₺]?))\Z")
BELOW_ZERO = re.compile(r"\b(?:minus|eksi) (?=[\d.,]{1,9} ?(?:°|degree|derece))")
# These amounts have no third decimal, whatever the rest of the text does.
MONEY = re.compile(r" ?(?:tl\b|try\b|₺|lira|€|eur)")
GROUPS = r"(?<![\d.,])(?<!\d{0})[1-9]\d{{0,2}}(?:{0}\d{{3}})++(?!\d)"
NARROW_GROUPS = re.compile(GROUPS.format("[\u00a0\u2009\u202f]"))
SPACED_GROUPS = re.compile(GROUPS.format(" "))
ANY_GROUP = re.compile(r"\d[ \u00a0\u2009\u202f]\d\d\d")
UNDERSCORES = re.compile(r"(?<!\w)_+|_(?<!__)_*+(?!\w)")
BULLET = re.compile(r"^[ \t]*-(?=[^\W\d])", re.MULTILINE)


class Number(NamedTuple):
    start: int
    end: int
    written: str
    value: str
    """One spelling for each value, such as `-1250.5`."""
    currency: str = ""
    """What stands between a minus sign and the digits."""


def readings(text: str) -> list[str]:
    """The folded text, twice if it holds a `1 200` that may be one number or two."""
    text = text.replace(" —", " - ")
    if "_" in text:
        text = UNDERSCORES.sub("", text)
    if "\n" in text and BULLET.search(text):  # a list whose dashes have no space after them
        text = re.sub(r"(?m)^[ \t]*-", "- ", text)
    spellings = [text]
    if ANY_GROUP.search(text):
        text = NARROW_GROUPS.sub(_joined, text)
        apart = SPACED_GROUPS.sub(lambda one: _joined(one) if " 0" in one[0] else one[0], text)
        spellings = list(dict.fromkeys([apart, SPACED_GROUPS.sub(_joined, text)]))
    return [_with_signs(fold(one)) for one in spellings]


def numbers_of(reading: str, text: str, notation: Notation) -> Iterator[Number]:
    """The numbers in one of the `readings` of `text`."""
    mark: Mark | None = None
    for found in NUMBER.finditer(reading):
        start, end = found.span()
        whole, fraction = found["whole"] or found["units"], found["cents"] or found["fraction"]
        if found["bare"]:
            whole, fraction = "0", found["bare"]
        elif found["separator"] and not fraction and len(whole) < 8:  # 1.250, but not 1.250.000
            mark = mark or notation.mark_in(text)
            money = MONEY.match(reading, end) or reading[start - 1 : start] == "₺"
            if found["separator"] == mark and (notation.declared or not money):
                whole, fraction = whole.split(mark)
        value = _value(whole or found[0], fraction or "")
        near = max(start - 2, 0)
        if "-" in reading[near:start] and (minus := MINUS.search(reading, near, start)):
            start, value = minus.start(), value if value == "0" else f"-{value}"
            yield Number(start, end, reading[start:end], value, minus["currency"])
        else:
            yield Number(start, end, found[0], value)


def numbers_in(text: str, notation: Notation) -> list[Number]:
    """The numbers of every reading."""
    return [number for one in readings(text) for number in numbers_of(one, text, notation)]


def _joined(groups: re.Match[str]) -> str:
    return "".join(groups[0].split())


def _with_signs(folded: str) -> str:
    return BELOW_ZERO.sub("-", folded) if "minus " in folded or "eksi " in folded else folded


def _value(whole: str, fraction: str) -> str:
    if not (whole.isascii() and whole.isdecimal() and fraction.isascii()):
        whole, fraction = digits_of(whole), digits_of(fraction)
    return f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
