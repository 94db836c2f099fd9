"""The record of each time that a holdout was run."""

import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import append_jsonl, read_jsonl
from evaltasks.common.files.text import write_atomic
from evaltasks.common.files.versions import check_format
from evaltasks.common.validation import explain
from evaltasks.dataset.hub import hub_name, on_hub
from evaltasks.dataset.load import Source
from evaltasks.dataset.versions import version_of
from evaltasks.project.root import HOLDOUT_USES_FILE, locked
from evaltasks.record.packing import pack, unpack

FORMAT = 1


@dataclass(frozen=True)
class HoldoutUse:
    time: str
    dataset: str
    task: str
    run: str
    """The same for the repeats and shards of one run."""
    by: str
    commit: str | None
    rows: list[str]


@dataclass(frozen=True)
class Ledger:
    """One file serves a folder. A set keeps its uses from version to version."""

    path: Path
    dataset: str
    root: Path

    @staticmethod
    def of(source: Source, root: Path) -> Ledger:
        if on_hub(source):
            name = hub_name(str(source))
            return Ledger(root / "datasets" / name / HOLDOUT_USES_FILE, name, root)
        return Ledger(Path(source).with_name(HOLDOUT_USES_FILE), Path(source).name, root)

    def uses(self) -> list[HoldoutUse]:
        uses = []
        for place, line in read_jsonl(self.path) if self.path.exists() else ():
            check_format(line.get("format"), FORMAT, "record of holdout uses", self.path)
            try:
                uses.append(unpack(HoldoutUse, line))
            except ValidationError as error:
                raise UserError(explain(error), self.path, place) from None
        name = version_of(Path(self.dataset))[0]
        return [use for use in uses if version_of(Path(use.dataset))[0] == name]

    def require_writable(self) -> None:
        """A use that cannot be recorded must not take place."""
        self.uses()
        nearest = next(path for path in (self.path, *self.path.parents) if path.exists())
        if not os.access(nearest, os.W_OK):
            raise UserError("cannot be written, and each use of the holdout goes there", self.path)

    def add(self, use: HoldoutUse) -> None:
        with locked(self.root, "holdout"):
            append_jsonl(self.path, [{"format": FORMAT, **pack(use)}])
            attributes = self.path.with_name(".gitattributes")
            if not attributes.exists():  # so that two branches' uses merge with no conflict
                write_atomic(attributes, f"{HOLDOUT_USES_FILE} merge=union\n")
