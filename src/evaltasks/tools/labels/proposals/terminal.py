"""Reviewing proposals in a terminal."""

from typing import Any

import click

from evaltasks.common.wording import one_line
from evaltasks.dataset.row import Expected, Row
from evaltasks.report.phrases import sentence
from evaltasks.tools.labels.proposals.proposal import (
    Proposal,
    as_typed,
    cause_of,
    typed_expectation,
    typed_variables,
    variables_as_typed,
)
from evaltasks.tools.labels.proposals.review import Review

CHOICES = "[a]ccept, [e]dit and accept, [r]eject, [s]kip, [q]uit"


def review_in_terminal(review: Review) -> None:
    proposals = review.waiting()
    for number, proposal in enumerate(proposals, 1):
        click.echo(f"\n{number} of {len(proposals):,}  {_described(proposal)}")
        choice = click.prompt(CHOICES, type=click.Choice(list("aersq"), False), show_choices=False)
        if choice == "q":
            return
        if choice != "s":
            row = None if choice == "r" else _accepted(proposal, review, edit=choice == "e")
            review.queue.decide([(proposal, row)])


def _described(proposal: Proposal) -> str:
    row = proposal.row
    chat = (
        [("input", row.input)]
        if isinstance(row.input, str)
        else [(m.role, m.content) for m in row.input]
    )
    variables = variables_as_typed(row)
    expected = zip(("reference", "facts", "relevant"), as_typed(row.expected), strict=True)
    texts = [*chat, ("vars", variables), *proposal.evidence, *expected]
    # The whole input is shown, because all of it goes into the golden set.
    lines = (f"  {label:<9} {one_line(text, len(text) + 1)}" for label, text in texts if text)
    return "\n".join([one_line(proposal.why, 2000), *lines])


def _accepted(proposal: Proposal, review: Review, edit: bool) -> Row:
    """An edit is for what masking cannot find too, such as a name. A chat becomes one question."""
    row, question, variables = proposal.row, None, None
    if edit and row.input:
        question = _ask("Input", row.input if isinstance(row.input, str) else "")
    if edit and row.variables:
        variables = _ask_variables(row)
    expected = row.expected
    if edit or not expected.reference:
        expected = _ask_expected(expected, review.has_relevant_ids or bool(expected.relevant))
    return review.accepted(proposal, expected, question, variables)


def _ask_variables(row: Row) -> dict[str, Any]:
    while True:
        try:
            if variables := typed_variables(_ask("Variables", variables_as_typed(row))):
                return variables
        except ValueError as error:
            click.echo(sentence(cause_of(error)))


def _ask_expected(proposed: Expected, with_ids: bool) -> Expected:
    reference, facts, relevant = as_typed(proposed)
    reference = _ask("Reference (a right answer)", reference)
    while True:
        typed = _ask_or_none("Facts that it must hold (a; b|c)", facts)
        try:
            typed_expectation(reference, typed, "")
            ids = (
                _ask_or_none("Ids of the documents that answer it (a; b)", relevant)
                if with_ids
                else ""
            )
            return typed_expectation(reference, typed, ids)
        except ValueError as error:
            click.echo(sentence(cause_of(error)))


def _ask(question: str, default: str) -> str:
    while not (text := _ask_or_none(question, default)):
        pass
    return text


def _ask_or_none(question: str, default: str) -> str:
    """Enter keeps what was proposed, and a lone dash clears it."""
    hint = " [Enter keeps it, - clears it]" * bool(default)
    text = str(click.prompt(question + hint, default, show_default=False)).strip()
    return "" if text == "-" else text
