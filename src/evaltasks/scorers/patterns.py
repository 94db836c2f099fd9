"""Whether an answer matches the row's regular expressions."""

from inspect_ai.scorer import Scorer, scorer
lazy import regex  # unlike `re`, it can be stopped

from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line, some
from evaltasks.dataset.expected import texts_of
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.wrapper import MEAN, check_scorer

MOST_TIMEOUTS = 3
"""A pattern that many rows share is given up after this many, and not waited for on each."""


@scorer(metrics=MEAN)
def patterns(timeout: float = 1.0) -> Scorer:
    """The share of the row's `expected.patterns` that are found in the answer.

    Args:
        timeout: The seconds after which one search is stopped, and its row left unscored.
    """
    if not isinstance(timeout, int | float) or not 0 < timeout <= 3600:
        raise UserError("patterns: the timeout should be a number of seconds, above 0")
    return check_scorer("patterns", PatternCheck(timeout))


class PatternCheck:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._timeouts: dict[str, int] = {}

    def __call__(self, case: Case) -> Outcome:
        try:
            wanted = texts_of(case.expected, "patterns")
            missing = [pattern for pattern in wanted if not self._found(pattern, case.answer)]
        except ValueError as fault:
            return Outcome(None, str(fault))
        if not wanted:
            return not_applicable("the row has no expected.patterns")
        why = f"no match for: {some(missing)}" if missing else f"matched: {some(wanted)}"
        return Outcome(1 - len(missing) / len(wanted), why)

    def _found(self, pattern: str, answer: str) -> bool:
        shown = one_line(pattern, 80)
        if self._timeouts.get(pattern, 0) < MOST_TIMEOUTS:
            try:
                return bool(regex.search(pattern, answer, timeout=self._timeout))
            except (regex.error, RecursionError) as fault:
                raise ValueError(f"the pattern {shown} is no regular expression: {fault}") from None
            except TimeoutError:
                self._timeouts[pattern] = self._timeouts.get(pattern, 0) + 1
        raise ValueError(f"the pattern {shown} timed out after {self._timeout:g} s; simplify it")
