"""Whether an answer keeps from saying what it must not."""

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.wording import some
from evaltasks.dataset.expected import texts_of
from evaltasks.privacy.masking import mask
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.matching import has_fact
from evaltasks.scorers.notation import Mark, Notation, decimal_mark
from evaltasks.scorers.wrapper import MEAN, check_scorer


@scorer(metrics=MEAN)
def forbidden(locale: str | None = None) -> Scorer:
    """Passes when no turn's answer says any of the row's `expected.forbidden`.

    They are matched as `key_facts` matches facts.

    Args:
        locale: As for `key_facts`.
    """
    mark = decimal_mark(locale, "forbidden")
    return check_scorer("forbidden", lambda case: check_forbidden(case, mark), mark, turns="every")


def check_forbidden(case: Case, mark: Mark | None = None) -> Outcome:
    try:
        banned = texts_of(case.expected, "forbidden")
    except ValueError as fault:
        return Outcome(None, str(fault))
    if not banned:
        return not_applicable("the row has no expected.forbidden")
    notation = Notation(mark, case.question)
    if said := [text for text in banned if has_fact(case.answer, text, notation)]:
        return Outcome(0.0, f"said what is forbidden: {some(mask(said))}")
    return Outcome(1.0, "said nothing forbidden")
