"""Tables as spreadsheets save them: CSV, TSV and xlsx."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.delimited import delimited_bytes, delimited_lines
from evaltasks.common.files.grid import records
from evaltasks.common.files.text import write_atomic
lazy from evaltasks.common.files.workbook import workbook_bytes, workbook_lines

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
# Text that a spreadsheet would run, or that looks as if it had been guarded already.
FORMULA = re.compile(r"'*(\s*[=@]|[\t\r]|\s*[+-](?!\d+(\.\d+)?\Z))")


def read_table(path: Path, columns: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and its cells by header, as `write_table` was given them.

    `columns` finds the header below any title. Those names come back as spelled in `columns`,
    whatever their case in the file. Cells are not trimmed, and an empty one is "".
    """
    for place, cells in read_cells(path, columns):
        yield place, cells if _is_workbook(path) else {k: _unguarded(v) for k, v in cells.items()}


def read_cells(path: Path, columns: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """For a table that people wrote, where a leading apostrophe is part of the text."""
    lines = workbook_lines(path, columns) if _is_workbook(path) else delimited_lines(path, columns)
    if header := next(lines, None):
        yield from records(chain([header], lines), columns, path)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Every cell is written as text, never as a formula. None is an empty cell."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise UserError(f"a table's name should end in {', '.join(TABLE_SUFFIXES)}", path)
    texts = (["" if cell is None else str(cell) for cell in row] for row in chain([header], rows))
    if _is_workbook(path):
        write_atomic(path, workbook_bytes(path, texts))
    else:
        write_atomic(path, delimited_bytes(path, (list(map(_guarded, row)) for row in texts)))


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _guarded(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text
