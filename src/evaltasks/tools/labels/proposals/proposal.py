"""A row that waits for a person, and the queue that it waits in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import ValidationError

from evaltasks.common.validation import explain
from evaltasks.common.wording import some
from evaltasks.dataset import cells
from evaltasks.dataset.row import Expected, Row
from evaltasks.scorers.matching import has_fact


@dataclass(frozen=True)
class Proposal:
    row: Row
    """A candidate expects nothing yet: the answer under review is the one that went wrong."""
    why: str
    evidence: Sequence[tuple[str, str]]
    """What to judge it by, with labels: the system's answer, or the passages."""


Decision = tuple[Proposal, Row | None]
"""With the row as it was accepted, or None for a rejection."""


class Queue(Protocol):
    noun: str

    def waiting(self) -> list[Proposal]: ...

    def decide(self, decisions: Sequence[Decision]) -> None:
        """Save them all, or none."""

    def accepted(self) -> list[Row]:
        """Those that are not in a golden set yet."""

    def mark_written(self) -> None: ...


def typed_expectation(reference: str, facts: str, relevant: str) -> Expected:
    """What a reviewer typed. A ValueError says what to mend."""
    if not reference.strip():
        raise ValueError("reference: missing; write a right answer")
    given: dict[str, Any] = {"reference": reference.strip()}
    given |= {"facts": cells.facts(facts.strip())} if facts.strip() else {}
    given |= {"relevant": cells.relevant(relevant.strip())} if relevant.strip() else {}
    expected = Expected.model_validate(given)
    if missing := [fact for fact in expected.facts if not has_fact(reference, fact)]:
        raise ValueError(f"the reference itself lacks {some(missing)}; give facts that it holds")
    return expected


def typed_variables(text: str) -> dict[str, Any]:
    if not isinstance(found := cells.literal(text.strip() or "{}"), dict):
        raise ValueError('vars: should be JSON, such as {"plan": "free"}')
    return found


def cause_of(error: ValueError) -> str:
    return explain(error) if isinstance(error, ValidationError) else str(error)


def variables_as_typed(row: Row) -> str:
    return json.dumps(row.variables, ensure_ascii=False) if row.variables else ""


def as_typed(expected: Expected) -> tuple[str, str, str]:
    """The reference, facts and relevant ids, as `typed_expectation` reads them."""
    graded = any(grade != 1 for grade in expected.relevant.values())
    relevant = [f"{id_}: {grade:g}" if graded else id_ for id_, grade in expected.relevant.items()]
    return "".join(expected.reference[:1]), _cell(expected.facts, ";"), _cell(relevant, ",;|")


def _cell(items: list[str], separators: str) -> str:
    text = "; ".join(items)
    plain = not text or cells.items(text, separators) == items
    return text if plain else json.dumps(items, ensure_ascii=False)
