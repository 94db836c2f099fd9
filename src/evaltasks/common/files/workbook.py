"""Excel workbooks, read as the sheet shows them."""

import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple

from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import HEADER_WITHIN_ROWS, Line, NoHeader, filled, find_header
from evaltasks.common.files.text import MAX_FILE_BYTES, read_bytes
from evaltasks.common.wording import one_line, some

MAX_ROWS = 2**20
MAX_CELLS = 10_000_000
MAX_CELL_CHARACTERS = 32_767
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def workbook_lines(path: Path, columns: Collection[str]) -> Iterator[Line]:
    """From the header on, in the one visible sheet that has it."""
    data = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that we skip
            sheets = _sheets(data, path)
    except UserError:
        raise
    except Exception as error:  # a damaged file fails in the zip, XML or cell code alike
        cause = one_line(str(error), 100)
        raise UserError(f"not a readable xlsx workbook: {cause}", path) from None
    tops = {name: lines[:HEADER_WITHIN_ROWS] for name, lines in sheets.items() if lines}
    if not tops:
        return iter(())
    headers = {name: found for name in tops if (found := find_header(tops[name], columns))}
    if not headers:
        raise NoHeader([line for top in tops.values() for line in top[:3]], columns, path)
    enough = min(2, max(header.known for header in headers.values()))
    name, *others = (name for name, header in headers.items() if header.known >= enough)
    if others:
        raise UserError(f"the sheets {some([name, *others])} all hold rows; hide all but one", path)
    return _without_errors(sheets[name][headers[name].at :], path)


def workbook_bytes(path: Path, rows: Iterable[Sequence[str]]) -> bytes:
    escaped = [[NEEDS_ESCAPE.sub(_escape, text) for text in row] for row in rows]
    for number, row in enumerate(escaped, 1):
        if any(len(text) > MAX_CELL_CHARACTERS for text in row):
            cause = f"a cell is past Excel's limit of {MAX_CELL_CHARACTERS:,} characters; use .csv"
            raise UserError(cause, path, f"row {number}")
    book, data = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in escaped:
        cells = [WriteOnlyCell(sheet, text) for text in row]
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"
        sheet.append(cells)
    book.save(data)
    return data.getvalue()


def _escape(found: re.Match[str]) -> str:
    return f"_x{ord(found[0]):04X}_"


class _NoValue(str):
    """Why a cell has no value. It is a fault only in the sheet that is used."""


def _without_errors(lines: list[Line], path: Path) -> Iterator[Line]:
    header = lines[0][1]
    header += [""] * (max(len(cells) for _, cells in lines) - len(header))
    for place, cells in lines:
        for cell in cells:
            if isinstance(cell, _NoValue):
                raise UserError(cell, path, place)
        yield place, cells


def _sheets(data: bytes, path: Path) -> dict[str, list[Line]]:
    if sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()) > MAX_FILE_BYTES:
        raise UserError(f"unpacks past the limit of {MAX_FILE_BYTES // 2**20} MB", path)
    values, formulas = (
        ExcelReader(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False)
    )
    values.read()
    sources = {sheet.name: link.target for sheet, link in values.parser.find_sheets()}
    sheets = {}
    for sheet in values.wb.worksheets:
        if sheet.sheet_state == "visible":
            xml = values.archive.read(sources[sheet.title])
            rows = _texts(sheet, path)
            if re.search(rb"[<:]f[ >]", xml):
                formulas.read()
                _mark_uncalculated(rows, sheet, formulas.wb[sheet.title])
            _fill_merged(rows, xml)
            sheets[sheet.title] = list(filled((f"row {n}", row) for n, row in enumerate(rows, 1)))
    return sheets


def _texts(sheet: Any, path: Path) -> list[list[str]]:
    """A small file can ask for billions of cells, by putting one in each row's last column."""
    rows, size = [], 0
    for cells in _rows(sheet):
        if (size := size + len(cells)) > MAX_CELLS:
            raise UserError(f"a sheet spans more than the limit of {MAX_CELLS:,} cells", path)
        rows.append(["" if cell.value is None else _shown(cell) for cell in cells])
    return rows


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state a size that leaves rows out
    return islice(sheet.iter_rows(), MAX_ROWS)


def _mark_uncalculated(rows: list[list[str]], values: Any, formulas: Any) -> None:
    for row, saved, written in zip(rows, _rows(values), _rows(formulas), strict=True):
        for at, (value, cell) in enumerate(zip(saved, written, strict=True)):
            if cell.data_type == "f" and value.value is None and value.data_type == "n":
                cause = "is a formula with no saved value; open and save the workbook"
                row[at] = _NoValue(f"{cell.coordinate} {cause}")


def _fill_merged(rows: list[list[str]], xml: bytes) -> None:
    """A cell that is merged down several rows belongs to each of them."""
    for corner, last in MERGED.findall(xml):
        first, column = coordinate_to_tuple(corner.decode())
        if first <= len(rows) and column <= len(rows[first - 1]):
            for row in filter(any, rows[first : int(last)]):
                row += [""] * (column - len(row))
                row[column - 1] = rows[first - 1][column - 1]


def _shown(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return _NoValue(f"{cell.coordinate} holds the error {value}")
    if isinstance(value, str):
        return ESCAPED.sub(lambda found: chr(int(found[1], 16)), value).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def _number(value: float, form: str) -> str:
    if form.endswith("%"):
        return f"{value * 100:.15g}%"
    if value != int(value):
        return f"{value:.15g}"
    return str(int(value)).zfill(len(form) if set(form) == {"0"} else 0)
