"""The file formats of a golden set. A new one is a function and a line in `READERS`."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import parse_json, read_jsonl
from evaltasks.common.files.table import TABLE_SUFFIXES, read_cells
from evaltasks.common.files.text import MAX_FILE_BYTES, read_bytes, read_text
from evaltasks.common.files.yaml_text import parse_yaml
from evaltasks.common.wording import one_line, some

MAX_YAML_BYTES = 32 * 2**20
ONE_LIST = re.compile(r"\s*\[")
ONE_OBJECT_A_LINE = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")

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


def _jsonl(path: Path, columns: Collection[str]) -> Iterable[Record]:
    return _document(path, columns) if ONE_LIST.match(read_text(path)) else read_jsonl(path)


def _json(path: Path, columns: Collection[str]) -> Iterable[Record]:
    # pandas and Hugging Face write JSON lines under this suffix.
    lines = ONE_OBJECT_A_LINE.match(read_text(path))
    return read_jsonl(path) if lines else _document(path, columns)


def _document(path: Path, columns: Collection[str]) -> Iterable[Record]:
    found = read_document(path)
    return numbered(_rows_within(found, path) if isinstance(found, dict) else _list(found), path)


def _list(found: Any) -> list[Any]:
    return found if isinstance(found, list) else [found]


def _rows_within(document: dict[str, Any], path: Path) -> list[Any]:
    """`{"goldens": [...]}`, or one list a column as Ragas writes it."""
    lists = {str(key): value for key, value in document.items() if isinstance(value, list)}
    keys = [key for key, value in lists.items() if _holds_rows(value)]
    if not keys and len(lists) == len(document) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if len(keys) != 1:
        cause = f"has rows under each of {some(keys)}" if keys else "has no list of rows"
        raise UserError(f"it {cause}; it should hold one list of rows", path)
    return lists[keys[0]]


def _holds_rows(values: list[Any]) -> bool:
    return any(isinstance(value, dict) for value in values)


def _table(path: Path, columns: Collection[str]) -> Iterator[Record]:
    for place, cells in read_cells(path, columns):
        yield place, {name: Cell(text.strip()) or None for name, text in cells.items()}


def _parquet(path: Path, columns: Collection[str]) -> Iterable[Record]:
    import pyarrow  # type: ignore[import-untyped]
    import pyarrow.parquet  # type: ignore[import-untyped]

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
    ".jsonl": _jsonl,
    ".ndjson": _jsonl,
    ".json": _json,
    ".yaml": _document,
    ".yml": _document,
    **dict.fromkeys(TABLE_SUFFIXES, _table),
    ".parquet": _parquet,
}
