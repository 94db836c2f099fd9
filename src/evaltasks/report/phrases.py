"""Sentences and figures that several reports share, as plain text."""

import json
from collections.abc import Mapping

from evaltasks.common.wording import amount, count, one_line, with_interval
from evaltasks.record.usage import Usage


def change_of(delta: float, low: float, high: float, unit: str = "score") -> str:
    return with_interval(delta, low, high, lambda value: amount(value, unit, signed=True))


def not_run(reasons: Mapping[str, str]) -> list[str]:
    return [f"{name} was not run: {why}." for name, why in reasons.items()]


def spending(usage: Usage) -> str:
    costs = [amount(usage.usd, "usd")] * bool(usage.usd or not usage.unpriced)
    costs += [f"{count(usage.unpriced, 'call')} at no known price"] * bool(usage.unpriced)
    replayed = f", {usage.replayed:,} replayed" * bool(usage.replayed)
    calls = f"{count(usage.calls, 'call')} made{replayed}, {usage.saved:,} saved"
    return f"{calls}, {count(usage.tokens, 'token')}, {' and '.join(costs)}"


def sentence(text: str) -> str:
    """A metric or file that opens it keeps its spelling."""
    opens_with_word = text.partition(" ")[0] in ("it", "the", "there", "no", "this", "shard")
    text = text[0].upper() + text[1:] if opens_with_word else text
    ends_in_command = any(word in text[-40:] for word in ("evaltasks ", " --"))
    return text if ends_in_command or text.endswith(".") else f"{text}."


def variables(values: Mapping[str, object]) -> str:
    """`plan=free, seats=3`. A long one must not crowd out the rest."""
    most = 60 if len(values) > 1 else 300
    return ", ".join(f"{name}={one_line(as_text(value), most)}" for name, value in values.items())


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def directed(metric: str, better: str | None) -> str:
    """A reader takes higher to be better, unless told."""
    return metric + " (lower is better)" * (better == "lower")
