"""CSV and TSV, with whichever separator the header uses."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import HEADER_WITHIN_ROWS, Line, NoHeader, filled, find_header
from evaltasks.common.files.text import LINE, MAX_FILE_BYTES, read_text

SEPARATORS = ",;\t|"
HEADER_WITHIN_CHARACTERS = 2**18


def delimited_lines(path: Path, columns: Collection[str]) -> Iterator[Line]:
    """From the header on."""
    text = read_text(path)
    separator, header = _layout(text, columns, path)
    return islice(filled(_lines(text, separator, path)), header, None)


def separator_in(path: Path, columns: Collection[str]) -> str:
    return _layout(read_text(path), columns, path)[0]


def _layout(text: str, columns: Collection[str], path: Path) -> tuple[str, int]:
    """The separator, and how many filled lines stand above the header."""
    csv.field_size_limit(MAX_FILE_BYTES)
    separators = sorted(SEPARATORS, key=lambda one: one != _separator_of(path))
    tops = {one: _top(text, one, path) for one in separators}
    if not any(tops.values()):
        return separators[0], 0
    headers = {one: found for one in separators if (found := find_header(tops[one], columns))}
    if not headers:
        raise NoHeader([line for top in tops.values() for line in top[:3]], columns, path)
    best = max(headers, key=lambda one: (headers[one].known, -headers[one].at, headers[one].width))
    return best, headers[best].at


def delimited_bytes(
    path: Path, rows: Iterable[Sequence[str]], separator: str | None = None
) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator or _separator_of(path), quoting=csv.QUOTE_ALL).writerows(
        rows
    )
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _separator_of(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _top(text: str, separator: str, path: Path) -> list[Line]:
    top: list[Line] = []
    with suppress(UserError):  # under the wrong separator, quotes stand in the wrong places
        lines = filled(_lines(text[:HEADER_WITHIN_CHARACTERS], separator, path))
        top.extend(islice(lines, HEADER_WITHIN_ROWS))
    return top


def _lines(text: str, separator: str, path: Path) -> Iterator[Line]:
    lines = (found[0] for found in LINE.finditer(text))
    # Strict, or one unclosed quote would swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield f"line {start}", cells
            start = reader.line_num + 1
    except csv.Error:
        cause = 'a cell that starts with " must end with one, and write each " inside it as ""'
        raise UserError(cause, path, f"line {start}") from None
