"""A golden set changes by getting a new version beside the old one."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.files.table import TABLE_SUFFIXES
from evaltasks.common.files.text import write_new
from evaltasks.dataset.columns import Fields, known_names
from evaltasks.dataset.formats import READERS
from evaltasks.dataset.load import load_rows, records_of, rows_of
from evaltasks.dataset.rewrite import Layout, essence
from evaltasks.dataset.row import Row
from evaltasks.dataset.writers import file_like

VERSIONED = re.compile(r"(?P<name>|.*[._-])v(?P<number>\d+)", re.IGNORECASE)


def version_of(path: Path) -> tuple[str, int]:
    """What comes before the `v`, and the number. `rows.csv` is the first of `rows.v2.csv`."""
    found = VERSIONED.fullmatch(path.stem)
    return (found["name"], int(found["number"])) if found else (f"{path.stem}.", 1)


def newest_version(path: Path) -> Path:
    """A task may still name an older one, and a version made from that would lose rows."""
    while later := _later_version(path):
        path = later
    return path


def write_next_version(path: Path, rows: list[Row], fields: Fields | None = None) -> Path:
    """Writes `rows` as the version after `path`, in its format and columns: `v2.csv` for `v1.csv`.

    Args:
        path: The newest version, which stays as it is.
        rows: All the rows of the new version. One that `path` has too keeps its cells as typed.
        fields: What `path` is read with. The new version is read with the same.
    """
    if later := _later_version(path):
        raise UserError(f"there is a later version already, {later.name}; start from that", path)
    target = _next_name(path, path.suffix)
    _write(target, path, rows, fields or {})
    return target


def write_rows(path: Path, rows: list[Row]) -> None:
    """Writes a new set, in the format that its name gives. Overwrites nothing."""
    if path.exists():
        raise UserError("exists already, and is not overwritten", path)
    _write(path, path, rows, {})


def _next_name(path: Path, suffix: str) -> Path:
    name, number = version_of(path)
    return path.with_name(f"{name}v{number + 1}{suffix}")


def _later_version(path: Path) -> Path | None:
    names = (_next_name(path, suffix) for suffix in (path.suffix, *READERS))
    return next((later for later in names if later.exists()), None)


def _write(target: Path, old: Path, rows: list[Row], fields: Fields) -> None:
    if target.suffix.lower() not in READERS:
        raise UserError(f"the name should end in one of {', '.join(READERS)}", target)
    seen = set()
    for row in rows:
        if row.id in seen:
            raise UserError(f"not written: two rows have the id {row.id}", target)
        seen.add(row.id)
    records, kept = _records(old, rows, fields)
    content = file_like(old, records, kept, known_names(fields))
    _require_same_rows(content, rows, target, fields)
    write_new(target, content)


def _records(old: Path, rows: list[Row], fields: Fields) -> tuple[list[dict[str, Any]], int]:
    """The record of each row, and how many at the start are all of the old file, unchanged."""
    typed = dict(records_of(old, fields)) if old.exists() else {}
    placed = rows_of(list(typed.items()), old, fields) if typed else []
    known = {row.id: (typed[place], row) for place, row in placed}
    table = old.suffix.lower() in TABLE_SUFFIXES
    layout = Layout(list(typed.values()), fields if typed else {}, table)
    records = []
    for row in rows:
        record, was = known.get(row.id, ({}, None))
        if was is None:
            records.append(layout.record(row))
        else:
            records.append(record if was == row else layout.edited(record, was, row))
    unchanged = [row for _, row in placed] == rows[: len(placed)]
    return records, len(placed) if unchanged else 0


def _require_same_rows(content: bytes, rows: list[Row], target: Path, fields: Fields) -> None:
    """Not every row fits every file's columns, and a set that reads back changed is lost data."""
    advice = "evaltasks dataset import turns the set into JSONL, which holds any row"
    with TemporaryDirectory() as folder:
        (copy := Path(folder, target.name)).write_bytes(content)
        try:
            found = load_rows(copy, fields)
        except UserError as error:
            raise UserError(f"not written: {error.cause}; {advice}", target) from None
    for row, read in zip(rows, found, strict=True):
        wanted, got = ({}, {}) if row == read else (essence(row), essence(read))
        if lost := [key for key in wanted | got if wanted.get(key) != got.get(key)]:
            cause = f"its columns cannot hold the {lost[0]} of the row {row.id}"
            raise UserError(f"not written: {cause}; {advice}", target)
