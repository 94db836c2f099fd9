"""From a file, or a set on the hub, to validated rows."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import NoHeader
from evaltasks.common.validation import explain
from evaltasks.common.wording import one_line, some
from evaltasks.dataset.columns import Columns, Fields, known_names
from evaltasks.dataset.formats import Record, read_records
from evaltasks.dataset.hub import hub_records, on_hub
from evaltasks.dataset.identity import full_id, tell_apart
from evaltasks.dataset.names import OTHER_INPUTS
from evaltasks.dataset.row import Row

MAX_ROWS = 500_000
DRAFT_MARK = "evaltasks_draft"
NAME_THE_INPUT = 'name the input with fields={"input": "COLUMN"} or --field input=COLUMN'

Source = Path | str
"""A file, or an `hf://` address."""
Placed = tuple[str, Row]


def source_of(given: Path | str, folder: Path) -> Source:
    return given if on_hub(given) else folder / given


def load_rows(path: Source, fields: Fields | None = None) -> list[Row]:
    return unique(placed_rows(path, fields), path)


def placed_rows(source: Source, fields: Fields | None = None) -> list[Placed]:
    """Each row with its place. Ids may repeat."""
    return rows_of(records_of(source, fields or {}), source, fields or {})


def unique(rows: Iterable[Placed], source: Source) -> list[Row]:
    first: dict[str, Placed] = {}
    for place, row in rows:
        if row.id in first:
            cause = f"the id {one_line(row.id, 80)} is also on {first[row.id][0]}"
            if row.id in (row.default_id(), full_id(row)):
                cause = f"the same input is on {first[row.id][0]}; remove one, or give them ids"
            raise UserError(cause, source, place)
        first[row.id] = place, row
    return [row for _, row in first.values()]


def records_of(source: Source, fields: Fields) -> list[Record]:
    if on_hub(source):
        return _within_limit(hub_records(str(source)), source)
    try:
        return _within_limit(read_records(Path(source), known_names(fields)), source)
    except NoHeader as error:
        # Not at first, since a known name is respelled, and these may be a set's metadata.
        with suppress(NoHeader):
            return _within_limit(read_records(Path(source), OTHER_INPUTS), source)
        raise UserError(f"{error.cause}; {NAME_THE_INPUT}", source) from None


def _within_limit(found: Iterable[Record], source: Source) -> list[Record]:
    records = list(islice(found, MAX_ROWS + 1))
    if len(records) > MAX_ROWS:
        raise UserError(f"more than the limit of {MAX_ROWS:,} rows", source)
    return records


def rows_of(
    records: list[Record],
    source: Source,
    fields: Fields,
    skip: Callable[[str, str], None] | None = None,
) -> list[Placed]:
    """Empties `records` as it goes, so that a large set is not held twice.

    With `skip`, a bad row's cause and place go there and the other rows go on.
    """
    records[:] = [one for one in reversed(records) if any(map(_is_given, one[1].values()))]
    if not records:
        raise UserError("it has no rows", source)
    names = dict.fromkeys(key for _, record in records for key in record)
    if DRAFT_MARK in names:
        review = "evaltasks review --drafts FILE --dataset SET"
        raise UserError(f"these are drafts, which a person has yet to check: {review}", source)
    try:
        columns = Columns(names, fields)
    except ValueError as error:
        raise UserError(str(error), source) from None
    placed, unnamed = [], []
    while records:
        place, record = records.pop()
        try:
            shaped = columns.shape(record)
            placed.append((place, row := _row(shaped, record)))
            if not str(shaped.get("id", "")).strip():
                unnamed.append(row)
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else str(error)
            if skip is None:
                raise UserError(cause, source, place) from None
            skip(cause, place)
    tell_apart(unnamed, always=bool(columns.variables))
    return placed


def _is_given(value: Any) -> bool:
    return value is not None and value != ""


def _row(shaped: dict[str, Any], record: dict[str, Any]) -> Row:
    if not shaped.get("input") and "assert" in record:
        raise ValueError("this is a test of promptfoo; evaltasks dataset import carries it over")
    if "input" not in shaped:
        filled = [key for key, value in record.items() if _is_given(value)]
        raise ValueError(f"input: missing, beside {some(filled, 8)}; add it, or {NAME_THE_INPUT}")
    return Row.model_validate(shaped)
