"""Rows added, removed and changed between two versions of a golden set."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.wording import one_line
from evaltasks.dataset.columns import Fields
from evaltasks.dataset.hub import on_hub
from evaltasks.dataset.identity import row_hash
from evaltasks.dataset.load import load_rows, source_of
from evaltasks.dataset.row import Row

DEFAULTS = {"split": "dev", "critical": False}


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    holdout: bool
    input: Any
    """None on a holdout row."""
    fields: dict[str, dict[str, Any] | None]
    """Each changed field's `was` and `now`. None where they are withheld."""
    comparable: bool = False
    """Its scores can still be held against a baseline's."""


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    added: list[Change]
    removed: list[Change]
    changed: list[Change]
    unchanged: int


def diff(old: str, new: str | None, fields: Fields) -> Diff:
    """Each side is a file, `REF:FILE` or an `hf://` address. `new` is by default on disk."""
    if new is None:
        old, new = (old, old.partition(":")[2]) if _in_git(old) else (f"HEAD:{old}", old)
    before, after = ({row.id: row for row in _load(side, fields)} for side in (old, new))
    # By input too: a row that changed its id is still the same secret.
    held = [row for side in (before, after) for row in side.values() if row.split == "holdout"]
    held_ids, held_inputs = {row.id for row in held}, {str(row.plain_input) for row in held}

    def private(*rows: Row) -> bool:
        return any(row.id in held_ids or str(row.plain_input) in held_inputs for row in rows)

    def only_in(side: dict[str, Row], other: dict[str, Row]) -> list[Change]:
        rows = (row for row in side.values() if row.id not in other)
        return [Change(r.id, private(r), None if private(r) else r.plain_input, {}) for r in rows]

    pairs = [(before[row.id], row) for row in after.values() if row.id in before]
    changed = [_change(was, now, private(was, now)) for was, now in pairs if was != now]
    changed = [change for change in changed if change.fields]
    added, removed = only_in(after, before), only_in(before, after)
    return Diff(old, new, added, removed, changed, len(pairs) - len(changed))


def _change(before: Row, after: Row, private: bool) -> Change:
    lines = before.plain(), after.plain()
    was, now = map(_flat, lines)
    fields: dict[str, dict[str, Any] | None] = {
        key: None if private and key not in DEFAULTS else {"was": was.get(key), "now": now.get(key)}
        for key in was | now
        if was.get(key) != now.get(key)
    }
    same = row_hash(before, lines[0]) == row_hash(after, lines[1])
    return Change(after.id, private, None if private else after.plain_input, fields, same)


def _flat(line: dict[str, Any]) -> dict[str, Any]:
    expected = {f"expected.{key}": value for key, value in line.get("expected", {}).items()}
    return DEFAULTS | {key: value for key, value in line.items() if key != "expected"} | expected


def _in_git(side: str) -> bool:
    return ":" in side and not (on_hub(side) or Path(side).drive or Path(side).exists())


def _load(side: str, fields: Fields) -> list[Row]:
    if not _in_git(side):
        return load_rows(source_of(side, Path.cwd()), fields)
    ref, _, name = side.partition(":")
    with TemporaryDirectory() as folder:
        copy = Path(folder, Path(name).name)
        copy.write_bytes(_committed(ref, Path(name), side))
        try:
            return load_rows(copy, fields)
        except UserError as error:
            raise UserError(error.message.replace(short_path(copy), side)) from None


def _committed(ref: str, path: Path, side: str) -> bytes:
    """As bytes, since it may be a workbook."""
    folder, name = (path.parent, path.name) if path.is_absolute() else (None, path.as_posix())
    command = ["git", "cat-file", "blob", "--end-of-options", f"{ref}:./{name}"]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    if done.returncode:
        cause = one_line(done.stderr.decode(errors="replace").removeprefix("fatal: "), 200)
        raise UserError(f"git cannot show it: {cause}", side)
    return done.stdout
