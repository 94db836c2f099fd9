"""The file formats of a golden set. A new one is a function and a line in `READERS`."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
lazy import pyarrow  # type: ignore[import-untyped]
lazy import pyarrow.parquet  # type: ignore[import-untyped]

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import parse_json, read_jsonl
from evaltasks.common.files.table import TABLE_SUFFIXES, read_cells
from evaltasks.common.files.text import MAX_FILE_BYTES, read_bytes, read_text
from evaltasks.common.files.yaml_text import parse_yaml
from evaltasks.common.wording import one_line
from evaltasks.dataset.nesting import rows_in

MAX_YAML_BYTES = 32 * 2**20
ONE_LIST = re.compile(r"\s*\[")
ONE_OBJECT_A_LINE = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")
TEXT_MARK = "' "
FORMULA = re.compile(r"(' )*\s*([=@]|[+-](?!\d+(\.\d+)?\Z))")

Record = tuple[str, dict[str, Any]]
"""A place, such as `line 7`, and what the file has there."""


class Cell(str):
    """Text from a table, where a list has to be written out in one cell."""


def read_records(path: Path, columns: Collection[str]) -> Iterable[Record]:
    """`columns` are the names by which a table's header is known."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise UserError(f"the name should end in one of {', '.join(READERS)}", path)
    return reader(path, columns)


def read_document(path: Path) -> Any:
    """A whole JSON or YAML file."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return parse_yaml(read_text(path, MAX_YAML_BYTES), path, _AsWritten)
    return parse_json(read_text(path), path)


def numbered(rows: Iterable[Any], path: Path | str) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        if isinstance(row, dict):
            yield f"row {number}", {str(key): value for key, value in row.items()}
        elif row is not None:
            raise UserError("should be keys with values", path, f"row {number}")


def holds_lines(path: Path) -> bool:
    """Whether a JSON file has a row a line. pandas and Hugging Face name such a file `.json`."""
    text = read_text(path) if path.exists() else ""
    if path.suffix.lower() == ".json":
        return bool(ONE_OBJECT_A_LINE.match(text))
    return not ONE_LIST.match(text)


def _json(path: Path, columns: Collection[str]) -> Iterable[Record]:
    return read_jsonl(path) if holds_lines(path) else _document(path, columns)


def _document(path: Path, columns: Collection[str]) -> Iterable[Record]:
    return numbered(rows_in(read_document(path), path), path)


def _table(path: Path, columns: Collection[str]) -> Iterator[Record]:
    for place, cells in read_cells(path, columns):
        yield place, {name: Cell(unmarked(text).strip()) or None for name, text in cells.items()}


def marked(text: str) -> str:
    """Keeps a spreadsheet from running a cell. In a set, an apostrophe alone is text."""
    return f"{TEXT_MARK}{text}" if FORMULA.match(text) else text


def unmarked(text: str) -> str:
    if text.startswith(TEXT_MARK) and FORMULA.match(text, len(TEXT_MARK)):
        return text[len(TEXT_MARK) :]
    return text


def _parquet(path: Path, columns: Collection[str]) -> Iterable[Record]:
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(read_bytes(path)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > MAX_FILE_BYTES:
            raise UserError(f"unpacks past the limit of {MAX_FILE_BYTES // 2**20} MB", path)
        yield from numbered((row for part in file.iter_batches() for row in part.to_pylist()), path)
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"not a readable Parquet file: {one_line(str(error), 100)}", path) from None


class _AsWritten(yaml.CSafeLoader):
    """`no`, `007`, `1.50` and `12:30` stay text. YAML would make them False, 7, 1.5 and 750."""


def _as_written(loader: Any, node: yaml.Node) -> Any:
    try:
        value = json.loads(node.value.lower())
    except ValueError:
        return node.value
    return value if json.dumps(value) == node.value.lower() else node.value


for _kind in ("bool", "int", "float", "timestamp", "value"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_kind}", _as_written)

READERS: dict[str, Callable[[Path, Collection[str]], Iterable[Record]]] = {
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
    ".yaml": _document,
    ".yml": _document,
    **dict.fromkeys(TABLE_SUFFIXES, _table),
    ".parquet": _parquet,
}
