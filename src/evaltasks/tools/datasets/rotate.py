"""A holdout that has been run has told us something. Its rows go to dev, and fresh ones come in."""

from dataclasses import dataclass
from pathlib import Path

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.wording import some
from evaltasks.dataset.columns import Fields
from evaltasks.dataset.holdout import Ledger
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Row
from evaltasks.dataset.versions import write_next_version
from evaltasks.project.root import HOLDOUT_USES_FILE
from evaltasks.tools.datasets.repeats import repeats


@dataclass(frozen=True)
class Rotated:
    old: str
    new: str
    to_dev: list[str]
    fresh: list[str]
    holdout: int


def rotate(path: Path, fresh_file: Path, root: Path, fields: Fields) -> Rotated:
    rows, fresh = load_rows(path, fields), load_rows(fresh_file, fields)
    used = {row_id for use in Ledger.of(path, root).uses() for row_id in use.rows}
    held = [row for row in rows if row.split == "holdout"]
    groups = {row.group for row in held if row.id in used and row.group}
    spent = [row for row in held if row.id in used or row.group in groups]
    if held and not spent:
        raise UserError(
            f"nothing to rotate: {HOLDOUT_USES_FILE} has no use of its holdout rows", path
        )
    for row in spent:
        row.split = "dev"
    for row in fresh:
        row.split = "holdout"
    _require_unseen(fresh, rows, fresh_file)
    target = write_next_version(path, rows + fresh, fields)
    return Rotated(
        short_path(path),
        short_path(target),
        [row.id for row in spent],
        [row.id for row in fresh],
        len(held) - len(spent) + len(fresh),
    )


def _require_unseen(fresh: list[Row], rows: list[Row], file: Path) -> None:
    ids = {row.id for row in fresh}
    if taken := [row.id for row in rows if row.id in ids]:
        raise UserError(f"the set has rows with the ids {some(taken)} already", file)
    found = [one for one in repeats(rows + fresh) if one.blocks and not ids.isdisjoint(one.rows)]
    if found:
        raise UserError(f"not fresh: {some([one.message for one in found])}", file)
