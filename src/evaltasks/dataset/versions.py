"""A golden set changes by getting a new version beside the old one."""

import re
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import jsonl_text
from evaltasks.common.files.text import write_new
from evaltasks.dataset.row import Row

VERSIONED = re.compile(r"(?P<name>|.*[._-])v(?P<number>\d+)", re.IGNORECASE)


def version_of(path: Path) -> tuple[str, int]:
    """What comes before the `v`, and the number. `rows.csv` is the first of `rows.v2.jsonl`."""
    found = VERSIONED.fullmatch(path.stem)
    return (found["name"], int(found["number"])) if found else (f"{path.stem}.", 1)


def write_next_version(path: Path, rows: list[Row]) -> Path:
    """`v1.jsonl` gives `v2.jsonl`. If that exists, a later one would lose its changes."""
    name, number = version_of(path)
    target = path.with_name(f"{name}v{number + 1}.jsonl")
    if target.exists():
        raise UserError(f"there is a later version already, {target.name}; start from that", path)
    write_rows(target, rows)
    return target


def write_rows(path: Path, rows: list[Row]) -> None:
    """Overwrites nothing, and writes no set that would not load."""
    seen = set()
    for row in rows:
        if row.id in seen:
            raise UserError(f"not written: two rows have the id {row.id}", path)
        seen.add(row.id)
    write_new(path, jsonl_text(row.plain() for row in rows))
