"""Whether an answer is short enough."""

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.errors import UserError
from evaltasks.scorers.check import Case, Outcome
from evaltasks.scorers.wrapper import MEAN, check_scorer


@scorer(metrics=MEAN)
def max_length(n: int, unit: str = "characters") -> Scorer:
    """Passes when each turn's answer has at most `n` characters, or `unit="words"`."""
    if unit not in ("characters", "words") or not isinstance(n, int) or n < 1:
        raise UserError("max_length takes a whole number of 1 or more, of characters or words")

    def check(case: Case) -> Outcome:
        length = len(case.answer.split() if unit == "words" else case.answer.strip())
        verdict = "short enough" if length <= n else "too long"
        return Outcome(float(length <= n), f"{verdict}: {length:,} {unit}, and the limit is {n:,}")

    return check_scorer("max_length", check, [n, unit], version=2, turns="every")
