"""`calibration.json`: the figures that a golden set keeps of its scorers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from evaltasks.baselines.base import Base
from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import parse_json, write_json
from evaltasks.common.files.text import read_text
from evaltasks.common.files.versions import check_format
from evaltasks.common.validation import explain
from evaltasks.gate.calibration import Calibration
from evaltasks.project.root import locked, relative_name
from evaltasks.record.packing import pack, unpack
from evaltasks.record.run import Run

FORMAT = 1


@dataclass
class _File:
    format: int
    scorers: list[Calibration]


def dataset_folder(root: Path, run: Run) -> Path:
    """Where a run's labels and calibration lie."""
    if run.dataset.path:
        return (root / run.dataset.path).parent
    return root / "datasets" / run.task.rpartition("/")[2].strip(".")


def calibration_path(root: Path, run: Run) -> Path:
    return dataset_folder(root, run) / "calibration.json"


def calibrations_of(root: Path, run: Run) -> list[Calibration]:
    """Those of the run's task, under any definition of its scorers."""
    return [one for one in read_calibrations(calibration_path(root, run)) if one.task == run.task]


def calibrations_on_base(base: Base, run: Run) -> list[Calibration]:
    """The base's, then the change's own, which count only for a scorer that the base lacks."""
    file = base.file(relative_name(calibration_path(base.root, run), base.root))
    found = []
    with suppress(UserError):  # a change must be able to mend a damaged file
        found = [one for one in read_calibrations(file) if one.task == run.task]
    return found + calibrations_of(base.root, run)


def read_calibrations(path: Path) -> list[Calibration]:
    if not path.exists():
        return []
    found = parse_json(read_text(path), path)
    check_format(isinstance(found, dict) and found.get("format"), FORMAT, "calibration", path)
    try:
        return unpack(_File, found).scorers
    except ValidationError as error:
        raise UserError(explain(error), path) from None


def store_calibrations(root: Path, path: Path, new: Sequence[Calibration]) -> None:
    """Other definitions stay, so that going back to an earlier judge finds its figure."""
    with locked(root, "calibration"):
        kept = {(c.task, c.name, c.definition): c for c in (*read_calibrations(path), *new)}
        write_json(path, pack(_File(FORMAT, [kept[key] for key in sorted(kept)])))
