"""A golden set as an Inspect dataset."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast, get_args

from inspect_ai.dataset import Dataset, MemoryDataset, Sample

from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.heap import building
from evaltasks.common.policy import Tier
from evaltasks.dataset.columns import Fields, with_variables
from evaltasks.dataset.holdout import Ledger
from evaltasks.dataset.identity import content_line, row_hash
from evaltasks.dataset.likely import missing_reference_note
from evaltasks.dataset.load import Source, placed_rows, source_of, unique
from evaltasks.dataset.media import Media
from evaltasks.dataset.messages import inspect_messages
from evaltasks.dataset.row import Row
from evaltasks.dataset.tiers import smoke_rows, split_of
from evaltasks.project.root import project_root, relative_name
from evaltasks.project.sources import snapshot
from evaltasks.record.packing import seal
from evaltasks.record.run import DatasetInfo
from evaltasks.record.stamp import KEY, RowFacts, columns_hash

opened: list[tuple[Source, Fields]] = []
"""What `golden` has been asked for, so that a command can read a set as its task does."""


def golden(
    path: str | Path,
    tier: str = "full",
    *,
    fields: Fields | None = None,
    vars: Sequence[str] | None = None,
) -> Dataset:
    """The rows of one tier.

    Args:
        path: A file, or `hf://OWNER/NAME@COMMIT` for a Hugging Face dataset.
        tier: `smoke`, `full` (all but the holdout) or `release` (the holdout).
        fields: The column of each field that has no usual name, such as `{"input": "Soru"}`.
        vars: The columns that the system sees beside the input, such as `["plan", "locale"]`.
    """
    if tier not in get_args(Tier):
        raise UserError(f"unknown tier {tier!r}; use smoke, full or release")
    root, fields = project_root(), with_variables(fields, vars)
    opened.append((source_of(path, root), fields))
    with building():
        return _dataset(path, cast(Tier, tier), fields, root, _task_file(root))


def _dataset(
    path: str | Path, tier: Tier, fields: Fields | None, root: Path, task_file: list[str]
) -> Dataset:
    file = source_of(path, root)
    media, placed = Media(file), placed_rows(file, fields)
    media.require(placed)
    rows = split_of(unique(placed, file), tier)
    if not rows:
        side = "no row" if tier == "release" else "every row"
        raise UserError(f"the {tier} tier is empty: {side} has split: holdout", file)
    lines = {row.id: content_line(row, media) for row in rows}
    files = [relative_name(file, root)] if isinstance(file, Path) else []
    name = files[0] if files else str(file)
    files += [relative_name(path, root) for path in media.files]
    sources = snapshot(root, [*files, *task_file])
    if tier == "release":
        # Importing the hook registers it, which no other tier has a reason to do.
        from evaltasks.dataset.holdout_hook import watch

        watch(name, Ledger.of(file, root), set(lines))
    info = DatasetInfo(digest(lines), name, tier, sources, missing_reference_note(rows))
    chosen = smoke_rows(rows) if tier == "smoke" else rows
    samples = [_sample(row, lines[row.id], info, media) for row in chosen]
    return MemoryDataset(samples, name=name, location=str(file))


def _task_file(root: Path) -> list[str]:
    """The file that calls `golden`. It holds the settings, so an edit to it outdates a log."""
    frame = inspect.currentframe()
    caller = frame and frame.f_back and frame.f_back.f_back
    file = Path(caller.f_code.co_filename).resolve() if caller else root
    return [relative_name(file, root)] if file.is_file() and file.is_relative_to(root) else []


def _sample(row: Row, line: dict[str, Any], dataset: DatasetInfo, media: Media) -> Sample:
    metadata = {key: value for key, value in line.items() if key not in ("id", "input")}
    if variables := row.variables:
        metadata["vars"] = variables
    metadata[KEY] = seal(RowFacts(row_hash(row, line), dataset, columns_hash(metadata)))
    given = row.input
    references = row.expected.reference
    return Sample(
        id=row.id,
        input=given if isinstance(given, str) else inspect_messages(given, media),
        target=references if len(references) > 1 else "".join(references),
        metadata=metadata,
    )
