"""Another tool's test set as a golden set."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.wording import some
from evaltasks.dataset.columns import Fields
from evaltasks.dataset.hub import on_hub
from evaltasks.dataset.load import Placed, Source, records_of, rows_of
from evaltasks.dataset.row import Row
from evaltasks.dataset.versions import write_rows
from evaltasks.tools.datasets.from_promptfoo import is_promptfoo, promptfoo_records
from evaltasks.tools.datasets.from_qrels import beir_files, judged_records
from evaltasks.tools.datasets.left_out import LeftOut


@dataclass(frozen=True)
class Imported:
    source: str
    target: str
    rows: int
    expected: dict[str, int]
    """How many rows have each part of `expected`."""
    not_carried: LeftOut


def import_set(source: Source, target: Path, qrels: Path | None, fields: Fields) -> Imported:
    if target.suffix != ".jsonl":
        raise UserError("a golden set is written as JSONL; end the name in .jsonl", target)
    left, path = LeftOut(), Path(source)
    if not on_hub(source) and path.is_dir():
        records = judged_records(*beir_files(path, qrels, left), left)
    elif qrels:
        records = judged_records(path, qrels, left)
    elif not on_hub(source) and is_promptfoo(path):
        records = promptfoo_records(path, fields.get("input"), left)
        fields = {field: name for field, name in fields.items() if field != "input"}
    else:
        records = records_of(source, fields)
    faults: list[tuple[str, str]] = []
    placed = list(rows_of(records, source, fields, lambda *fault: faults.append(fault)))
    if not placed:
        raise UserError(faults[0][0], source, faults[0][1])
    for cause, place in faults:
        left.add(f"the whole row, for its {cause}", place)
    if extras := dict.fromkeys(key for _, row in placed for key in row.model_extra or ()):
        left.add(f"kept only as metadata, unseen by the system: {some(extras, 10)}")
    rows = _with_distinct_ids(placed, left)
    write_rows(target, rows)
    expected = Counter(key for row in rows for key in row.plain().get("expected", ()))
    return Imported(short_path(source), short_path(target), len(rows), dict(expected), left)


def _with_distinct_ids(placed: list[Placed], left: LeftOut) -> list[Row]:
    taken, copies = {row.id for _, row in placed}, Counter[str]()
    for place, row in placed:
        given = row.id
        copies[given] += 1
        if copies[given] > 1:
            while (distinct := f"{given}-{copies[given]}") in taken:
                copies[given] += 1
            row.id = distinct
            taken.add(distinct)
            left.add("a repeated id or input: the row is kept, with a number after its id", place)
    return [row for _, row in placed]
