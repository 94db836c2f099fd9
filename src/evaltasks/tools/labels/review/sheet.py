"""Labelling through a spreadsheet, which holds no scorer's verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.table import read_table, write_table
from evaltasks.common.hashing import digest
from evaltasks.common.wording import one_line, some
from evaltasks.record.run import Attempt, Run
from evaltasks.tools.labels.calibrate.answers import answers_of
from evaltasks.tools.labels.file import (
    COLUMNS,
    Label,
    Labels,
    Picked,
    add_labels,
    label_from,
    labels_path,
)
from evaltasks.tools.labels.review.guides import PARTS
from evaltasks.tools.labels.review.queue import Item, labels_in

MARKS: dict[Picked, str] = {"random": "0", "doubt": "1"}
KEY = re.compile(r"k1(?P<row>[0-9a-f]{8})(?P<answer>[0-9a-f]{12})(?P<mark>[01])")
"""Names the answer even after a spreadsheet has turned `007` into 7. `k1` is the format."""


def export_sheet(path: Path, items: Sequence[Item]) -> None:
    if path.exists():
        raise UserError("exists already, and may hold labels; name another file", path)
    parts = [part for part in PARTS if any(part in item.guide for item in items)]
    header = ["id", "question", *parts, "answer", "label", "by", "task", "key"]
    write_table(path, header, (_cells(item, parts) for item in items))


def import_sheet(
    root: Path, path: Path, runs: Sequence[Run], labels_file: Path | None, by: str
) -> dict[Path, int]:
    """How many labels were new to each file. A fault in any row leaves every file as it was."""
    targets = {run.task: labels_file or labels_path(root, run) for run in runs}
    known = {target: labels_in(target) for target in targets.values()}
    new: dict[Path, list[Label]] = {}
    for place, task, label in _labels(path, runs, by):
        if task not in targets and (len(known) > 1 or (task and not labels_file)):
            cause = f"task: should be one of {some(targets)}, not {one_line(task, 40)!r}"
            raise UserError(cause, path, place)
        target = targets.get(task) or next(iter(known))
        new.setdefault(target, []).extend([] if _is_known(label, known[target]) else [label])
    if not new:
        raise UserError("no row has a label; write correct or incorrect under label", path)
    for target, labels in new.items():
        if labels:
            add_labels(root, target, labels)
    return {target: len(labels) for target, labels in new.items()}


def _cells(item: Item, parts: Sequence[str]) -> list[str | None]:
    row, attempt, label = item.answer.row, item.answer.attempt, item.answer.label
    given = ["correct" if label.correct else "incorrect", label.by] if label else ["", ""]
    key = f"k1{digest(row.id, 8)}{attempt.answer_hash}{MARKS[item.picked]}"
    guide = [item.guide.get(part) for part in parts]
    return [row.id, row.question, *guide, attempt.answer, *given, item.run.task, key]


def _labels(path: Path, runs: Sequence[Run], by: str) -> Iterator[tuple[str, str, Label]]:
    answers = {
        (digest(answer.row.id, 8), answer.attempt.answer_hash): answer
        for run in runs
        for answer in answers_of(run, Labels())
    }
    for place, cells in read_table(path, (*COLUMNS, "task", "key")):
        if not cells.get("label", "-").strip():
            continue
        label = label_from(cells, path, place)
        if text := cells.get("key", "").strip().lower():
            if not (key := KEY.fullmatch(text)):
                raise UserError("key: not as this evaltasks exports it", path, place)
            if answer := answers.get((key["row"], key["answer"])):
                label = replace(label, id=answer.row.id, answer=answer.attempt.answer or "")
            elif digest(label.id, 8) != key["row"]:
                cause = "id: changed since the export; name the log that was exported"
                raise UserError(cause, path, place)
            exact = "" if digest(label.answer, 12) == key["answer"] else key["answer"]
            picked = next(way for way, mark in MARKS.items() if mark == key["mark"])
            label = replace(label, picked=picked, answer_hash=exact)
        yield place, cells.get("task", "").strip(), replace(label, by=label.by or by)


def _is_known(label: Label, labels: Labels) -> bool:
    attempt = Attempt(label.answer, answer_hash=label.answer_hash or digest(label.answer, 12))
    own = [one for one in labels.given(label.id, attempt) if one.by == label.by]
    return bool(own) and (own[-1].correct, own[-1].picked) == (label.correct, label.picked)
