"""Describing an edit of the yardstick, for whoever reviews it."""

from collections.abc import Iterator, Mapping

from evaltasks.gate.yardstick_diff import Difference
from evaltasks.gate.yardstick_edit import FieldEdit, Flip, RowEdit, ScoreEdit, YardstickEdit
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sign_flip import TIE


def describe_edit(
    old: Run, new: Run, edit: Difference, fields: Mapping[str, list[FieldEdit]]
) -> YardstickEdit:
    """`old` is the same system by the old yardstick where that was measured, else the baseline.

    `fields` has what differs in a row's text, by its id in `old`.
    """
    found = YardstickEdit(list(_rows(edit, fields)), edit.recoded)
    if found.rows or edit.alters or set(new.metrics) != set(old.metrics):
        found.scores = list(_scores(old, new, edit))
    if edit.alters:
        found.flips = sorted(_flips(new, edit), key=lambda one: -abs(one.after - one.before))
    return found


def _rows(edit: Difference, fields: Mapping[str, list[FieldEdit]]) -> Iterator[RowEdit]:
    for pairs, edited in ((edit.edited, True), (edit.same, False)):
        for was, now in pairs:
            if (changes := [*fields.get(was.id, ()), *_labels(was, now)]) or edited:
                yield RowEdit(now.id, "edited", now.question, changes)
    yield from (RowEdit(row.id, "added", row.question) for row in edit.added)
    yield from (RowEdit(row.id, "removed", row.question) for row in edit.removed)


def _labels(was: RowRecord, now: RowRecord) -> Iterator[FieldEdit]:
    """The fields that a baseline keeps."""
    if was.tags != now.tags:
        yield FieldEdit("tags", ", ".join(was.tags) or None, ", ".join(now.tags) or None)
    if was.group != now.group:
        yield FieldEdit("group", was.group, now.group)
    if was.critical != now.critical:
        yield FieldEdit("critical", str(was.critical).lower(), str(now.critical).lower())


def _scores(old: Run, new: Run, edit: Difference) -> Iterator[ScoreEdit]:
    for name in dict.fromkeys([*new.measured, *old.measured]):
        if name not in old.metrics:
            yield ScoreEdit(name, "added", None, new.mean(name))
        elif name not in new.metrics:
            yield ScoreEdit(name, "removed", old.mean(name), None)
        elif name in new.measured:
            redefined = name in edit.redefined or name in edit.recoded
            yield ScoreEdit(
                name, "redefined" if redefined else "unchanged", old.mean(name), new.mean(name)
            )


def _flips(new: Run, edit: Difference) -> Iterator[Flip]:
    scores = [name for name in new.measured if new.metrics[name].kind == "score"]
    redefined = [name for name in scores if edit.is_redefined(name)]
    for pairs, metrics in ((edit.edited, scores), (edit.same, redefined)):
        for was, now in pairs:
            yield from _flips_of(was, now, metrics)


def _flips_of(was: RowRecord, now: RowRecord, metrics: list[str]) -> Iterator[Flip]:
    """Only a reply that both yardsticks scored shows what the edit does."""
    first = now.attempts[0]
    if not (old := next((one for one in was.attempts if first.same_reply(one)), None)):
        return
    # A change that allows what it leaks must not get the leak printed.
    hidden = old.answer != first.answer and (old.scores.get(LEAK_METRIC) == 0)
    for name in metrics:
        before, after = old.scores.get(name), first.scores.get(name)
        if before is not None and after is not None and abs(after - before) > TIE:
            why, answer = ("", old.answer) if hidden else (first.why.get(name, ""), first.answer)
            yield Flip(now.id, name, before, after, why, now.question, answer)
