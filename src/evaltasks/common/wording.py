"""Small pieces of the sentences that we print."""

from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from math import floor, log10


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(value: float, unit: str = "score", signed: bool = False) -> str:
    """A score, a count, seconds or dollars, with no more decimals than a reader can use."""
    size = round(abs(value), 10)  # what is smaller was left over by floating point
    if unit == "usd":
        text = (
            f"${size:,.2f}" if size >= 0.1 or size == 0 else f"${size:.{1 - floor(log10(size))}f}"
        )
    elif unit == "count":
        text = f"{size:,.{0 if size >= 100 else 1}f}"
    else:
        text = f"{size:.3f}{'s' if unit == 'seconds' else ''}"
    negative = value < 0 and any(digit in text for digit in "123456789")
    return "-" + text if negative else "+" * signed + text


def with_interval(value: float, low: float, high: float, form: str | Callable[[float], str]) -> str:
    """`82.0% (75.1%, 87.3%)`. `form` is a format, or spells one number."""
    texts = (
        format(one, form) if isinstance(form, str) else form(one) for one in (value, low, high)
    )
    return "{} ({}, {})".format(*texts)


def some(names: Collection[str], most: int = 3) -> str:
    """The first few names: `a, b, c and 4 more`."""
    shown = ", ".join(one_line(name, 80) for name in islice(names, most))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def one_line(text: str, width: int) -> str:
    """Text that is safe on a terminal: one line, no control codes, at most `width` long."""
    flat = " ".join(text[: width * 8].split())
    flat = "".join(char if char.isprintable() else "\N{REPLACEMENT CHARACTER}" for char in flat)
    return flat if len(flat) <= width else flat[: width - 3] + "..."
