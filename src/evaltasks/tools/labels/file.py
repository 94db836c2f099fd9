"""People's labels. A label belongs to one answer, not to its row."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from evaltasks.baselines.calibration import dataset_folder
from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import name_key
from evaltasks.common.files.jsonl import append_jsonl, read_jsonl
from evaltasks.common.files.table import TABLE_SUFFIXES, read_table
from evaltasks.common.files.versions import check_format
from evaltasks.common.hashing import digest
from evaltasks.common.wording import one_line
from evaltasks.project.root import locked
from evaltasks.record.run import Attempt, Run

FORMAT = 1
Picked = Literal["random", "doubt"]
PICKED: dict[str, Picked | None] = {"random": "random", "doubt": "doubt", "": None}
COLUMNS = ("id", "answer", "label", "by", "picked", "answer_hash")
WORDS = {
    **dict.fromkeys(("correct", "right", "pass", "true", "yes", "y", "1"), True),
    **dict.fromkeys(("incorrect", "wrong", "fail", "false", "no", "n", "0"), False),
}


@dataclass(slots=True, frozen=True)
class Label:
    id: str
    answer: str
    correct: bool
    by: str = ""
    picked: Picked | None = None
    """How the answer came to be labelled. None when the file does not say."""
    answer_hash: str = ""
    """Names the answer where `answer` is not its exact text."""


class Labels:
    """What people made of each answer."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self.all = list(labels)
        self._by_row: dict[str, list[tuple[Label, str, str | None]]] = {}
        for label in self.all:
            exact = label.answer_hash or digest(label.answer, 12)
            text = None if label.answer_hash else plain_text(label.answer)
            self._by_row.setdefault(label.id, []).append((label, exact, text))

    def of_row(self, row_id: str) -> list[Label]:
        return [label for label, _, _ in self._by_row.get(row_id, ())]

    def given(self, row_id: str, attempt: Attempt) -> list[Label]:
        """Each label of this very answer, oldest first."""
        if attempt.failure or row_id not in self._by_row:
            return []
        shown = None if attempt.answer is None else plain_text(attempt.answer)
        return [
            label
            for label, exact, text in self._by_row[row_id]
            if exact == attempt.answer_hash or (text is not None and text == shown)
        ]

    def of(self, row_id: str, attempt: Attempt) -> Label | None:
        """The majority of each person's last word. None when there is no label, or a tie."""
        given = self.given(row_id, attempt)
        votes = {plain_text(label.by).casefold(): label for label in given}.values()
        lead = sum(1 if label.correct else -1 for label in votes)
        if not lead:
            return None
        ways = {label.picked for label in given}
        picked = next(way for way in PICKED.values() if way in ways)
        return replace(next(one for one in votes if one.correct == (lead > 0)), picked=picked)


def plain_text(answer: str) -> str:
    """Spreadsheets and editors change line ends and spaces, which makes no other answer."""
    return " ".join(unicodedata.normalize("NFC", answer).split())


def labels_path(root: Path, run: Run) -> Path:
    return dataset_folder(root, run) / "labels.jsonl"


def read_labels(path: Path) -> Labels:
    """From JSONL or a table. In a table, a row whose label is empty is not labelled yet."""
    return Labels(label_from(fields, path, place) for place, fields in _lines(path))


def add_labels(root: Path, path: Path, labels: Sequence[Label]) -> None:
    with locked(root, "labels"):
        append_jsonl(path, map(_line, labels))


def label_from(fields: Mapping[str, Any], path: Path, place: str) -> Label:
    check_format(fields.get("format", FORMAT), FORMAT, "label", path)
    for name in ("id", "answer", "label"):
        if fields.get(name) is None:
            why = ", because a label belongs to one answer" if name == "answer" else ""
            raise UserError(f"{name}: missing{why}", path, place)
    text = {name: "" if fields.get(name) is None else str(fields[name]) for name in COLUMNS}
    if nested := [name for name in COLUMNS if isinstance(fields.get(name), dict | list)]:
        raise UserError(f"{nested[0]}: should be text", path, place)
    word, way = (text[name].strip().lower() for name in ("label", "picked"))
    if not text["id"].strip():
        raise UserError("id: missing", path, place)
    if word not in WORDS:
        cause = f"label: should be correct or incorrect, not {one_line(word, 40)!r}"
        raise UserError(cause, path, place)
    if way not in PICKED:
        raise UserError(
            f"picked: should be random or doubt, not {one_line(way, 40)!r}", path, place
        )
    row_id, by, exact = (text[name].strip() for name in ("id", "by", "answer_hash"))
    return Label(row_id, text["answer"], WORDS[word], by, PICKED[way], exact)


def _lines(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        rows = read_table(path, COLUMNS)
        return ((place, cells) for place, cells in rows if cells.get("label", "-").strip())
    spelling = {name_key(name): name for name in COLUMNS}
    return (
        (place, {spelling.get(name_key(key), key): value for key, value in line.items()})
        for place, line in read_jsonl(path)
    )


def _line(label: Label) -> dict[str, object]:
    word = "correct" if label.correct else "incorrect"
    line = {"id": label.id, "answer": label.answer, "label": word, "by": label.by}
    rest = {"picked": label.picked, "answer_hash": label.answer_hash, "format": FORMAT}
    return line | {key: value for key, value in rest.items() if value}
