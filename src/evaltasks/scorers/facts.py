"""Whether an answer says what it must, and no number that it was not given."""

import re
from collections.abc import Iterator

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.wording import some
from evaltasks.record.chat import text_of
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.footnotes import without_footnotes
from evaltasks.scorers.matching import has_fact
from evaltasks.scorers.notation import Mark, Notation, decimal_mark
from evaltasks.scorers.numbers import Number, numbers_in, numbers_of, readings
from evaltasks.scorers.wrapper import MEAN, check_scorer

LIST_MARK = re.compile(r"^[ \t]*\d{1,2}[.)](?= \S)", re.MULTILINE)


@scorer(metrics=MEAN)
def key_facts(locale: str | None = None) -> Scorer:
    """The share of the row's `expected.facts` that the answer holds.

    Args:
        locale: Such as `tr`, where `1.250` is 1250. Without it, the text around a number decides.
    """
    mark = decimal_mark(locale, "key_facts")
    return check_scorer("key_facts", lambda case: check_facts(case, mark), mark, version=2)


@scorer(metrics=MEAN)
def invented_numbers(locale: str | None = None) -> Scorer:
    """Passes when each number in the answer is in the row, the context or a tool's result.

    Args:
        locale: As for `key_facts`.
    """
    mark = decimal_mark(locale, "invented_numbers")
    return check_scorer(
        "invented_numbers", lambda case: check_numbers(case, mark), mark, version=2, turns="every"
    )


def check_facts(case: Case, mark: Mark | None = None) -> Outcome:
    facts = case.expected.facts
    if not facts:
        return not_applicable("the row has no facts")
    notation = Notation(mark, case.question)
    missing = [fact for fact in facts if not has_fact(case.answer, fact, notation)]
    why = "; ".join(f"missing fact: {fact}" for fact in missing) or f"found: {some(facts)}"
    return Outcome((len(facts) - len(missing)) / len(facts), why)


def check_numbers(case: Case, mark: Mark | None = None) -> Outcome:
    notation = Notation(mark, case.question)
    claims = _without_list_marks(case.answer)
    for cited in case.retrieved:
        if cited and cited in claims and not cited.isdigit():
            claims = re.sub(rf"(?<!\d){re.escape(cited)}(?!\d)", " ", claims)
    used = _claimed(claims, notation)
    for source in _sources(case):
        if not all(used):
            break
        given = numbers_in(source, notation)
        values, spellings = {one.value for one in given}, {one.written for one in given}
        used = [
            [one for one in numbers if one.value not in values and one.written not in spellings]
            for numbers in used
        ]
    if all(used):
        invented = {one.value: one.written for one in min(used, key=len)}
        return Outcome(0.0, f"invented number: {some(invented.values(), 5)}")
    return Outcome(1.0, "no invented number")


def _claimed(answer: str, notation: Notation) -> list[list[Number]]:
    """The numbers in each way to read the answer. One that invents nothing is enough."""
    texts = dict.fromkeys([without_footnotes(answer), answer])
    return [list(numbers_of(one, answer, notation)) for text in texts for one in readings(text)]


def _sources(case: Case) -> Iterator[str]:
    yield from (case.question, *case.expected.reference, *case.context)
    yield from map(str, case.vars.values())
    yield from (text_of(message) for message in case.transcript if message["role"] == "tool")


def _without_list_marks(answer: str) -> str:
    """List numbers count up from 1; a line that starts with `45. ` is making a claim."""
    item = 0

    def drop(mark: re.Match[str]) -> str:
        nonlocal item
        number = int(mark[0][:-1])
        if number not in (1, item + 1):
            return mark[0]
        item = number
        return " "

    return LIST_MARK.sub(drop, answer)
