"""What a change does to the yardstick, in the words that a reviewer needs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from evaltasks.common.wording import amount, count, one_line, some
from evaltasks.gate.result import TaskResult
from evaltasks.gate.yardstick_edit import FieldEdit, Flip, ScoreEdit, YardstickEdit
from evaltasks.report.model import Fold, Notes, Report, Rows, Section, ShownRow, Table

EDITS_SHOWN = 8
MAX_PHRASE = 120
WORD_OR_SIGN = re.compile(r"\w+(?:[.,:/'-]\w+)*|\W")


def edit_of(task: TaskResult, rows: int) -> Report:
    """`rows` is how many of the flipped answers to show."""
    if not (edit := task.edit):
        return []
    flips = [_flip(flip) for flip in edit.flips[:rows]]
    more = f"and {len(edit.flips) - rows:,} more, which --json FILE lists" * (
        len(edit.flips) > rows
    )
    headings = ["the same answers", "old yardstick", "new yardstick", ""]
    blocks: Report = [
        Notes([*_row_edits(edit), *(f"Policy, {_whole(one)}" for one in edit.policy)]),
        Table(headings, list(map(_score, edit.scores)), "<>><", f"Edit of {task.task}"),
        Fold(f"{count(len(edit.flips), 'score')} flipped by the edit", [Rows(flips, more)]),
    ]
    title = f"This change edits the yardstick: {some(edit.summary(), 8)}"
    return [
        Section(title, blocks) if edit.rows or edit.policy or edit.scores else Notes([f"{title}."])
    ]


def differing_words(before: str, after: str) -> tuple[str, str]:
    """Each text without what both begin and end with, but for a word that says what is meant.

    So `14 days` and `21 days` come of any two sentences that differ in just that.
    """
    old, new = WORD_OR_SIGN.findall(before), WORD_OR_SIGN.findall(after)
    head = len(_common_start(old, new))
    tail = _common_start(old[head:][::-1], new[head:][::-1])[::-1]
    if head + len(tail) == min(len(old), len(new)):  # words only came, or only went
        head = next((at for at in reversed(range(head)) if old[at][0].isalnum()), 0)
    next_word = next((at + 1 for at, part in enumerate(tail[:2]) if part[0].isalnum()), 0)
    left_out = len(tail) - next_word
    return "".join(old[head : len(old) - left_out]), "".join(new[head : len(new) - left_out])


def _common_start(old: list[str], new: list[str]) -> list[str]:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
    return [word for word, _ in pairs]


def _row_edits(edit: YardstickEdit) -> Iterator[str]:
    """The rows that were edited in the same way share a line."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for row in edit.rows:
        for what in dict.fromkeys(map(_difference, row.fields)) or [row.kind.capitalize()]:
            alike[what].append(row.id)
    # What is gone can hide a loss, so it is never among what is left out.
    lines = sorted(alike.items(), key=lambda one: (one[0] != "Removed", -len(one[1])))
    for what, ids in lines[:EDITS_SHOWN]:
        yield f"{what} ({count(len(ids), 'row')}: {some(ids, 5)})"
    if more := len(lines[EDITS_SHOWN:]):
        yield f"And {count(more, 'other edit')}, which --json FILE lists."


def _difference(edit: FieldEdit) -> str:
    if edit.before is None or edit.after is None:
        return _whole(edit)
    return _whole(FieldEdit(edit.field, *differing_words(edit.before, edit.after)))


def _whole(edit: FieldEdit) -> str:
    if edit.before == edit.after:  # the text is withheld, or masked
        return f"{edit.field} edited"
    before, after = (
        "(none)" if text is None else f'"{one_line(text, MAX_PHRASE)}"'
        for text in (edit.before, edit.after)
    )
    return f"{edit.field}: {before} became {after}"


def _score(score: ScoreEdit) -> list[str]:
    figures = ("-" if value is None else amount(value) for value in (score.before, score.after))
    return [one_line(score.metric, 60), *figures, "" if score.kind == "unchanged" else score.kind]


def _flip(flip: Flip) -> ShownRow:
    change = f"{flip.metric} from {amount(flip.before)} to {amount(flip.after)}"
    details = {"score": ", ".join(filter(None, [change, flip.why])), "answer": flip.answer}
    shown = [(label, text) for label, text in details.items() if text]
    return ShownRow(one_line(flip.id, 40), flip.question or "", shown)
