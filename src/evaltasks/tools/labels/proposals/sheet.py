"""Reviewing proposals in a spreadsheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.table import read_table, write_table
from evaltasks.common.wording import one_line
from evaltasks.dataset.row import Row
from evaltasks.tools.labels.file import plain_text
from evaltasks.tools.labels.proposals.proposal import (
    Decision,
    Proposal,
    as_typed,
    cause_of,
    typed_expectation,
    typed_variables,
    variables_as_typed,
)
from evaltasks.tools.labels.proposals.review import Review

TYPED = ("reference", "facts", "relevant")
COLUMNS = ("accept", "input", *TYPED, "id")
WORDS = {
    **dict.fromkeys(("yes", "y", "x", "✓", "true", "1", "accept", "accepted"), True),
    **dict.fromkeys(("no", "n", "false", "0", "reject", "rejected"), False),
}


def export_proposals(path: Path, proposals: Sequence[Proposal]) -> None:
    if path.exists():
        raise UserError("exists already, and may hold decisions; name another file", path)
    extra = [_extra_cells(one) for one in proposals]
    names = list(dict.fromkeys(name for cells in extra for name in cells))
    rows = (
        ["", _input(one.row), *as_typed(one.row.expected), *map(cells.get, names), one.row.id]
        for one, cells in zip(proposals, extra, strict=True)
    )
    write_table(path, [*COLUMNS[:-1], *names, "id"], rows)


def import_proposals(path: Path, review: Review) -> int:
    """How many of its decisions are of nothing that waits. One bad row stops the whole import."""
    waiting = {one.row.id: one for one in review.waiting()}
    decisions: dict[str, Decision] = {}
    passed_over = 0
    for place, cells in read_table(path, (*COLUMNS, "vars")):
        if absent := [name for name in ("accept", "input", "id") if name not in cells]:
            raise UserError(f"it has no column {absent[0]}, as `review --export` writes", path)
        word, row_id = cells["accept"].strip().lower(), cells["id"].strip().lower()
        try:
            if word and word not in WORDS:
                raise ValueError(f"accept: should be yes or no, not {one_line(word, 40)!r}")
            if word and (not row_id or row_id in decisions):
                raise ValueError("id: missing or there twice; leave it as it was exported")
            if word and (proposal := waiting.get(row_id)):
                decisions[row_id] = proposal, _row(proposal, cells, review) if WORDS[word] else None
            elif word:
                passed_over += 1
        except ValueError as error:
            raise UserError(cause_of(error), path, place) from None
    if not decisions and not passed_over:
        raise UserError("no row has a decision; write yes or no under accept", path)
    review.queue.decide(list(decisions.values()))
    return passed_over


def _row(proposal: Proposal, cells: Mapping[str, str], review: Review) -> Row:
    was = dict(zip(TYPED, as_typed(proposal.row.expected), strict=True))
    expected = typed_expectation(*(cells.get(name, was[name]) for name in TYPED))
    edited = plain_text(cells["input"]) != plain_text(_input(proposal.row))
    if edited and not isinstance(proposal.row.input, str) and "\n" in cells["input"].strip():
        raise ValueError("input: a chat can only be replaced by one question, on one line")
    variables = typed_variables(cells["vars"]) if "vars" in cells else None
    return review.accepted(
        proposal, expected, cells["input"].strip() if edited else None, variables
    )


def _input(row: Row) -> str:
    if isinstance(row.input, str):
        return row.input
    return "\n".join(f"{turn.role}: {turn.content}" for turn in row.input)


def _extra_cells(proposal: Proposal) -> dict[str, str]:
    """The columns that only some proposals have."""
    variables = variables_as_typed(proposal.row)
    cells = {"vars": variables} if variables else {}
    for label, text in proposal.evidence:
        cells[label] = "\n\n".join(filter(None, (cells.get(label), text)))
    return cells | {"why": proposal.why}
