"""The scorer of rows that came from promptfoo."""

from collections import defaultdict

from inspect_ai.scorer import Scorer, scorer
from pydantic import ValidationError

from evaltasks.common.validation import explain, listed
from evaltasks.common.wording import count
from evaltasks.dataset import cells
from evaltasks.dataset.row import Expected
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.wrapper import MEAN, check_scorer
lazy from evaltasks.scorers.promptfoo.assertion import Assertion
lazy from evaltasks.scorers.promptfoo.rules import result_of_all


@scorer(metrics=MEAN)
def assertions() -> Scorer:
    """Passes when the row's `expected.assertions` do, as promptfoo would decide it.

    Those that share a `metric` are also a slice of that name.
    """
    return check_scorer("assertions", check_assertions)


def check_assertions(case: Case) -> Outcome:
    try:
        rules = assertions_of(case.expected)
        if not rules:
            return not_applicable("the row has no expected.assertions")
        result = result_of_all(rules, case)
        parts = {name: result_of_all(some, case).score for name, some in _by_metric(rules).items()}
    except ValueError as error:
        return Outcome(None, str(error))
    held = f"{count(len(rules), 'assertion')} held"
    why = held if result.passed else f"failed: {'; '.join(result.failures[:5])}"
    return Outcome(float(result.passed), why, parts=parts)


def assertions_of(expected: Expected) -> list[Assertion]:
    """A fault is a ValueError."""
    given = getattr(expected, "assertions", None)
    found = cells.literal(given) if isinstance(given, str) and given else given or None
    try:
        return [Assertion.model_validate(one) for one in listed(found)]
    except ValidationError as error:
        raise ValueError(f"expected.assertions: {explain(error)}") from None


def _by_metric(rules: list[Assertion]) -> dict[str, list[Assertion]]:
    named = defaultdict(list)
    for rule in (one for outer in rules for one in (outer, *outer.members) if one.metric):
        named[str(rule.metric)].append(rule.model_copy(update={"weight": rule.weight or 1}))
    return named
