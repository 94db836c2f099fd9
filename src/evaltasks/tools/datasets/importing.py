"""Another tool's test set as a golden set."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.files.text import write_new
from evaltasks.common.wording import some
from evaltasks.dataset.columns import Fields, is_read
from evaltasks.dataset.formats import Record
from evaltasks.dataset.hub import on_hub
from evaltasks.dataset.likely import missing_reference_note
from evaltasks.dataset.load import Placed, Source, records_of, rows_of
from evaltasks.dataset.row import Row
from evaltasks.dataset.versions import write_rows
from evaltasks.project.root import project_root
from evaltasks.scorers.promptfoo.scorer import assertions_of
from evaltasks.tools.datasets.from_promptfoo.assertions import Tally
from evaltasks.tools.datasets.from_promptfoo.project import Promptfoo, is_promptfoo
from evaltasks.tools.datasets.from_qrels import beir_files, judged_records
from evaltasks.tools.datasets.left_out import WHOLE, LeftOut


@dataclass(frozen=True)
class Imported:
    source: str
    target: str
    rows: int
    expected: dict[str, int]
    """How many rows have each part of `expected`."""
    not_carried: LeftOut
    note: str | None = None
    assertions: Tally | None = None
    unchecked: list[str] = field(default_factory=list)
    """The places of promptfoo's tests whose rows check nothing, or that have no row."""
    task: str | None = None
    task_files: list[str] = field(default_factory=list)
    task_options: list[str] = field(default_factory=list)


def import_set(source: Source, target: Path, qrels: Path | None, fields: Fields) -> Imported:
    if target.suffix != ".jsonl":
        raise UserError("a golden set is written as JSONL; end the name in .jsonl", target)
    left, path = LeftOut(), Path(source)
    if not on_hub(source) and path.is_dir():
        records = judged_records(*beir_files(path, qrels, left), left)
    elif qrels:
        records = judged_records(path, qrels, left)
    elif not on_hub(source) and is_promptfoo(path):
        return _from_promptfoo(path, target, fields)
    else:
        records = records_of(source, fields)
    placed = _rows(records, source, fields, left)
    rows = [row for _, row in placed]
    extras = dict.fromkeys(key for row in rows for key in row.model_extra or ())
    if unread := [key for key in extras if not is_read(key)]:
        left.add(f"kept only as metadata, unseen by the system: {some(unread, 10)}")
    return replace(_written(rows, source, target, left), note=missing_reference_note(rows))


def _from_promptfoo(path: Path, target: Path, fields: Fields) -> Imported:
    left, root = LeftOut(), project_root()
    project = Promptfoo(path, target, root, fields.get("input"), left)
    fields = {field: name for field, name in fields.items() if field != "input"}
    placed = _rows(project.records(), path, fields, left)
    task = project.task(placed)
    lost = [place for what, places in left.items() if what.startswith(WHOLE) for place in places]
    if taken := [name for name in task.files if (root / name).exists()]:
        left.add(f"the task, since {some(taken)} is there already and is not overwritten")
    result = replace(
        _written([row for _, row in placed], path, target, left),
        assertions=project.tally,
        unchecked=[*(at for at, row in placed if not _checks_something(row)), *lost],
    )
    if taken:
        return result
    for name, text in task.files.items():
        write_new(root / name, text)
    files = [short_path(root / name) for name in task.files]
    return replace(result, task=task.name, task_files=files, task_options=task.options)


def _checks_something(row: Row) -> bool:
    """An assertion of no weight cannot fail."""
    rules = assertions_of(row.expected)
    return hasattr(row.expected, "criteria") or any(rule.weight for rule in rules)


def _rows(records: list[Record], source: Source, fields: Fields, left: LeftOut) -> list[Placed]:
    faults: list[tuple[str, str]] = []
    placed = rows_of(records, source, fields, lambda *fault: faults.append(fault))
    if not placed:
        raise UserError(faults[0][0], source, faults[0][1])
    for cause, place in faults:
        left.add(f"{WHOLE} row, for its {cause}", place)
    _make_ids_distinct(placed, left)
    return placed


def _written(rows: list[Row], source: Source, target: Path, left: LeftOut) -> Imported:
    write_rows(target, rows)
    expected = Counter(key for row in rows for key in row.plain().get("expected", ()))
    return Imported(short_path(source), short_path(target), len(rows), dict(expected), left)


def _make_ids_distinct(placed: list[Placed], left: LeftOut) -> None:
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
