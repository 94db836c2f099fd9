"""What a row expects that cannot be read, or that its own reference would fail."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from evaltasks.common.wording import count, some
from evaltasks.dataset.expected import expected_in, label_of, object_of, texts_of
from evaltasks.dataset.row import Expected, Row
from evaltasks.dataset.turns import turns_of
from evaltasks.scorers.check import Case
from evaltasks.scorers.matching import has_fact
from evaltasks.tools.datasets.finding import Finding
lazy from evaltasks.scorers.patterns import PatternCheck
lazy from evaltasks.scorers.promptfoo.rules import require_valid
lazy from evaltasks.scorers.promptfoo.scorer import assertions_of

READERS: tuple[Callable[[Expected], Any], ...] = (
    lambda expected: texts_of(expected, "criteria"),
    lambda expected: object_of(expected, "fields"),
    lambda expected: object_of(expected, "state"),
    lambda expected: list(map(require_valid, assertions_of(expected))),
    label_of,
)


def faulty_expectations(rows: Sequence[Row]) -> Iterator[Finding]:
    patterns = cache(lambda: PatternCheck(timeout=1))  # it loads Inspect, so only where needed
    for row in rows:
        name = row.id
        try:
            for name, expected in _expectations(row):
                yield from _failed_facts(row, name, expected)
                if expected.model_extra:
                    yield from _other_keys(row, name, expected, patterns())
        except ValueError as fault:
            message = name if row.split == "holdout" else f"{name}: {fault}"
            # A set may use one of these names in a way of its own, which only its task can tell.
            yield Finding("unreadable", False, (row.id,), message)


def shown(row: Row, parts: list[str], noun: str) -> str:
    return count(len(parts), noun) + ("" if row.split == "holdout" else f": {some(parts)}")


def _expectations(row: Row) -> Iterator[tuple[str, Expected]]:
    """The row's own, and then each turn's."""
    beside = expected_in(row.model_extra or {})
    own = {key: value for key, value in beside.items() if not hasattr(row.expected, key)}
    yield row.id, row.expected.model_copy(update=own) if own else row.expected
    for number, turn in enumerate(turns_of(row.model_extra) if row.model_extra else (), 2):
        if turn.expected:
            yield f"{row.id}, turn {number},", turn.expected


def _failed_facts(row: Row, name: str, expected: Expected) -> Iterator[Finding]:
    references = expected.reference
    missing = [
        fact
        for fact in expected.facts
        if references and not any(has_fact(reference, fact) for reference in references)
    ]
    if missing:
        message = f"{name} lacks {shown(row, missing, 'fact')}"
        yield Finding("fact_not_in_reference", True, (row.id,), message)


def _other_keys(
    row: Row, name: str, expected: Expected, patterns: PatternCheck
) -> Iterator[Finding]:
    for read in READERS:
        read(expected)
    references = expected.reference
    banned = texts_of(expected, "forbidden")
    if said := [text for text in banned if any(has_fact(one, text) for one in references)]:
        message = f"{name} says {shown(row, said, 'forbidden text')}"
        yield Finding("forbidden_in_reference", True, (row.id,), message)
    outcomes = [patterns(Case("", answer, expected)) for answer in references or [""]]
    if outcomes[0].applicable and outcomes[0].value is None:
        raise ValueError(outcomes[0].explanation)
    # Only a warning, since a pattern may be about a form that a short reference does not have.
    if references and all(one.applicable and one.value != 1 for one in outcomes):
        message = name if row.split == "holdout" else f"{name} has {outcomes[0].explanation}"
        yield Finding("pattern_not_in_reference", False, (row.id,), message)
