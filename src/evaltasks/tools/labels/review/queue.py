"""Which answers a person is offered, and in what order."""

import random
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.table import TABLE_SUFFIXES
from evaltasks.common.hashing import digest
from evaltasks.record.run import Run
from evaltasks.record.withhold import is_masked
from evaltasks.tools.labels.calibrate.answers import Answer, answers_of
from evaltasks.tools.labels.file import Label, Labels, Picked, labels_path, read_labels


@dataclass
class Item:
    run: Run
    answer: Answer
    picked: Picked
    path: Path
    """Where its label goes."""
    guide: dict[str, str] = field(default_factory=dict)
    """What the answer is held against."""

    def labelled(self, correct: bool, by: str) -> Label:
        attempt = self.answer.attempt
        exact = attempt.answer_hash if is_masked(attempt) else ""
        return Label(self.answer.row.id, attempt.answer or "", correct, by, self.picked, exact)


def labels_in(path: Path) -> Labels:
    """Of a file that new labels are to join."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise UserError("labels are saved as JSONL; for a table, use --export and --import", path)
    return read_labels(path) if path.exists() else Labels()


def queue_of(root: Path, runs: Sequence[Run], labels_file: Path | None, sample: int) -> list[Item]:
    """An item that has a label already was picked some other way, and now joins the sample."""
    shown = [run for run in runs if not run.holdout]
    if not shown:
        raise UserError("a holdout's text is never shown. Review a run of the smoke or full tier")
    items: dict[tuple[Path, tuple[str, ...]], Item] = {}
    for run in shown:
        for item in _items(run, labels_file or labels_path(root, run), sample):
            items.setdefault((item.path, item.answer.key), item)
    return list(items.values())


def _items(run: Run, path: Path, sample: int) -> Iterator[Item]:
    labels = labels_in(path)
    # The order depends on the id alone, so that a later run is sampled on the same rows.
    answers = sorted(answers_of(run, labels), key=lambda one: digest(["sample", one.row.id]))
    if all(one.label for one in answers) or not any(one.attempt.answer for one in answers):
        return
    drawn = list(_drawn(answers, labels, sample))
    keys = {one.key for one in drawn}
    doubtful = [one for one in answers if one.doubtful and not one.label and one.key not in keys]
    doubtful.sort(key=lambda one: all(said.passed is not None for said in one.said.values()))
    waiting: dict[Picked, deque[Answer]] = {
        "random": deque(one for one in drawn if not one.label or one.label.picked != "random"),
        "doubt": deque(doubtful),
    }
    # Mixed, so that its place does not tell why an answer is offered. Each kind keeps its own
    # order, so that what is labelled of the sample is random wherever the person stops.
    coin = random.Random(0)
    while ways := [way for way in waiting if waiting[way]]:
        way = coin.choice(ways)
        yield Item(run, waiting[way].popleft(), way, path)


def _drawn(answers: Sequence[Answer], labels: Labels, sample: int) -> Iterator[Answer]:
    """One answer for each of the first rows, and for each row of an earlier, larger sample."""
    by_row: dict[str, list[Answer]] = {}
    for answer in answers:
        by_row.setdefault(answer.row.id, []).append(answer)
    for place, (row_id, epochs) in enumerate(by_row.items()):
        if place < sample or any(label.picked == "random" for label in labels.of_row(row_id)):
            yield next((a for a in epochs if a.label and a.label.picked == "random"), epochs[0])
