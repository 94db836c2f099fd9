"""Whether an answer says what it must, and no number that it was not given."""

import re

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.wording import some
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.matching import has_fact, numbers_in
from evaltasks.scorers.wrapper import MEAN, check_scorer

LIST_OR_CITATION_MARK = re.compile(r"^[ \t]*\d{1,2}[.)](?= \S)|\[\d{1,2}\]", re.MULTILINE)


@scorer(metrics=MEAN)
def key_facts() -> Scorer:
    """The share of the row's facts that the answer holds."""
    return check_scorer("key_facts", check_facts)


@scorer(metrics=MEAN)
def invented_numbers() -> Scorer:
    """Passes when each number in the answer is in the question, the reference or the context."""
    return check_scorer("invented_numbers", check_numbers)


def check_facts(case: Case) -> Outcome:
    facts = case.expected.facts
    if not facts:
        return not_applicable("the row has no facts")
    missing = [fact for fact in facts if not has_fact(case.answer, fact)]
    why = "; ".join(f"missing fact: {fact}" for fact in missing) or f"found: {some(facts)}"
    return Outcome((len(facts) - len(missing)) / len(facts), why)


def check_numbers(case: Case) -> Outcome:
    claims = _without_marks(case.answer)
    for cited in case.retrieved:
        if cited and cited in claims and not cited.isdigit():
            claims = re.sub(rf"(?<!\d){re.escape(cited)}(?!\d)", " ", claims)
    used = numbers_in(claims)
    sources = "\n".join([case.question, *case.expected.reference, *case.context])
    given = numbers_in(sources) if used else {}
    invented = [written for value, written in used.items() if value not in given]
    if invented:
        return Outcome(0.0, f"invented number: {some(invented, 5)}")
    return Outcome(1.0, "no invented number")


def _without_marks(answer: str) -> str:
    """List numbers count up from 1; a line that starts with `45. ` is making a claim."""
    item = 0

    def drop(mark: re.Match[str]) -> str:
        nonlocal item
        if mark[0].startswith("["):
            return " "
        number = int(mark[0][:-1])
        if number not in (1, item + 1):
            return mark[0]
        item = number
        return " "

    return LIST_OR_CITATION_MARK.sub(drop, answer)
