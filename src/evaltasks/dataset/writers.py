"""The records of a set as a file of the same kind as an earlier one."""

import io
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml
lazy import pyarrow  # type: ignore[import-untyped]
lazy import pyarrow.parquet  # type: ignore[import-untyped]

from evaltasks.common.errors import UserError
from evaltasks.common.files.delimited import delimited_bytes, separator_in
from evaltasks.common.files.jsonl import json_text, jsonl_text
from evaltasks.common.files.text import read_text
from evaltasks.common.wording import one_line
from evaltasks.dataset.formats import holds_lines, marked, read_document
from evaltasks.dataset.nesting import key_of_rows
from evaltasks.dataset.rewrite import cell_text
lazy from evaltasks.common.files.workbook import workbook_bytes

Records = list[dict[str, Any]]


def file_like(old: Path, records: Records, kept: int, known: Collection[str]) -> bytes:
    """The content of a new file in the format of `old`.

    Args:
        old: The earlier version, which need not exist.
        records: All that the new file holds.
        kept: How many records `old` has, if the first records are just those. Else 0.
        known: The names by which a table's header is known.
    """
    suffix = old.suffix.lower()
    if suffix in (".csv", ".tsv", ".xlsx"):
        return _table(old, records, known)
    if suffix == ".parquet":
        return _parquet(old, records)
    # A round trip makes dates text, and pandas' NaN null.
    records = json.loads(json.dumps(records, default=str), parse_constant=lambda _: None)
    if suffix in (".yaml", ".yml"):
        text = _yaml(old, records, kept)
    elif not holds_lines(old):
        text = json_text(_document(old, records))
    else:
        text = (read_text(old).rstrip() + "\n" if kept else "") + jsonl_text(records[kept:])
    return text.encode(errors="backslashreplace")


def _columns(records: Records) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _table(old: Path, records: Records, known: Collection[str]) -> bytes:
    header = _columns(records)
    rows = [header, *([cell_text(record.get(name)) for name in header] for record in records)]
    if old.suffix.lower() == ".xlsx":
        return workbook_bytes(old, rows)
    separator = separator_in(old, known) if old.exists() else None
    return delimited_bytes(old, (list(map(marked, row)) for row in rows), separator)


def _parquet(old: Path, records: Records) -> bytes:
    data = io.BytesIO()
    columns = {name: [record.get(name) for record in records] for name in _columns(records)}
    try:
        pyarrow.parquet.write_table(pyarrow.table(columns), data)
    except pyarrow.ArrowException as error:
        raise UserError(f"Parquet cannot hold the rows: {one_line(str(error), 100)}", old) from None
    return data.getvalue()


def _document(old: Path, records: Records) -> Any:
    document = read_document(old) if old.exists() else None
    if not isinstance(document, dict):
        return records
    if (key := key_of_rows(document, old)) is None:
        return {name: [record.get(name) for record in records] for name in _columns(records)}
    return document | {key: records}


def _yaml(old: Path, records: Records, kept: int) -> str:
    """Rows that only follow a list at the left margin leave its comments as they are."""
    text = read_text(old) if kept else ""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    if lines and all(line.startswith(("- ", " ")) for line in lines) and lines[0][0] == "-":
        start, value = text.removesuffix("\n") + "\n", records[kept:]
    else:
        start, value = "", _document(old, records)
    return start + (yaml.safe_dump(value, sort_keys=False, allow_unicode=True) if value else "")
