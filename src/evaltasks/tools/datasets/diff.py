"""Rows added, removed and changed between two versions of a golden set."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.wording import one_line
from evaltasks.dataset.columns import Fields
from evaltasks.dataset.expected import expected_in
from evaltasks.dataset.hub import on_hub
from evaltasks.dataset.identity import content_line, row_hash
from evaltasks.dataset.load import Placed, placed_rows, source_of, unique
from evaltasks.dataset.media import Media
from evaltasks.dataset.row import Row
from evaltasks.tools.datasets.task_set import names_a_task, set_of

DEFAULTS = {"split": "dev", "critical": False}

Changes = dict[str, dict[str, Any] | None]
"""Each changed field's `was` and `now`. None where they are withheld."""


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    holdout: bool
    input: Any
    """None on a holdout row."""
    fields: Changes
    comparable: bool = False
    """Its scores can still be held against a baseline's."""
    vars: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    added: list[Change]
    removed: list[Change]
    changed: list[Change]
    unchanged: int


@dataclass(frozen=True)
class _Side:
    rows: dict[str, Row]
    media: Media


def diff(old: str, new: str | None, fields: Fields) -> Diff:
    """Each side is a set, `REF:SET` or an `hf://` address. `new` is by default on disk."""
    if new is None:
        old, new = (old, old.partition(":")[2]) if _in_git(old) else (f"HEAD:{old}", old)
    (old, old_fields), (new, new_fields) = _file_of(old), _file_of(new)
    # A file that is held against a task's set is another version of it.
    sides = (
        _load(old, {**(old_fields or new_fields), **fields}),
        _load(new, {**(new_fields or old_fields), **fields}),
    )
    before, after = sides[0].rows, sides[1].rows
    # By input too: a row that changed its id is still the same secret.
    held = [row for side in (before, after) for row in side.values() if row.split == "holdout"]
    held_ids, held_inputs = {row.id for row in held}, {row.default_id() for row in held}

    def private(*rows: Row) -> bool:
        return bool(held) and any(r.id in held_ids or r.default_id() in held_inputs for r in rows)

    def only_in(side: dict[str, Row], other: dict[str, Row]) -> list[Change]:
        rows = (row for row in side.values() if row.id not in other)
        return [_named(row, private(row), {}) for row in rows]

    pairs = [(before[row.id], row) for row in after.values() if row.id in before]
    edited = ((was, now) for was, now in pairs if was != now or now.media)
    changed = [_change(was, now, sides, private(was, now)) for was, now in edited]
    changed = [change for change in changed if change.fields]
    added, removed = only_in(after, before), only_in(before, after)
    return Diff(old, new, added, removed, changed, len(pairs) - len(changed))


def _named(row: Row, private: bool, fields: Changes, comparable: bool = False) -> Change:
    if private:
        return Change(row.id, True, None, fields, comparable)
    return Change(row.id, False, row.plain_input, fields, comparable, row.variables)


def _change(before: Row, after: Row, sides: tuple[_Side, _Side], private: bool) -> Change:
    lines = content_line(before, sides[0].media), content_line(after, sides[1].media)
    was, now = _flat(before, lines[0]), _flat(after, lines[1])
    fields: Changes = {
        key: None if private and key not in DEFAULTS else {"was": was.get(key), "now": now.get(key)}
        for key in was | now
        if was.get(key) != now.get(key)
    }
    same = row_hash(before, lines[0]) == row_hash(after, lines[1])
    return _named(after, private, fields, same and expected_in(lines[0]) == expected_in(lines[1]))


def _flat(row: Row, line: dict[str, Any]) -> dict[str, Any]:
    """A column that is a variable is listed once, as the variable."""
    variables = row.variables
    shown_apart = {"expected", *(["vars"] if variables else [])}
    flat = {
        key: value
        for key, value in line.items()
        if key not in shown_apart and not (key in variables and variables[key] == value)
    }
    flat |= {f"vars.{key}": value for key, value in variables.items()}
    return DEFAULTS | flat | {f"expected.{k}": v for k, v in line.get("expected", {}).items()}


def _file_of(side: str) -> tuple[str, Fields]:
    """The side with a task's file in place of its name, and the task's fields."""
    ref, colon, name = side.partition(":") if _in_git(side) else ("", "", side)
    if not names_a_task(name):
        return side, {}
    source, fields = set_of(name)
    return ref + colon + short_path(source), fields


def _in_git(side: str) -> bool:
    return ":" in side and not (on_hub(side) or Path(side).drive or Path(side).exists())


def _load(side: str, fields: Fields) -> _Side:
    if _in_git(side):
        ref, _, name = side.partition(":")
        placed = _committed_rows(ref, Path(name), side, fields)
        media = Media(Path(name).absolute(), lambda file: _committed(ref, file, side))
    else:
        source = source_of(side, Path.cwd())
        placed, media = placed_rows(source, fields), Media(source)
    media.require(placed)
    return _Side({row.id: row for row in unique(placed, side)}, media)


def _committed_rows(ref: str, path: Path, side: str, fields: Fields) -> list[Placed]:
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_bytes(_committed(ref, path, side))
        try:
            return placed_rows(copy, fields)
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
