"""Finding the same row in two runs."""

from collections.abc import Callable, Hashable, Iterator

from evaltasks.record.run import RowRecord, Run

Key = Callable[[RowRecord], Hashable]


def counterparts(run: Run, other: Run) -> dict[str, str]:
    """For each row of `run` that `other` has too, edited or not, its id there.

    A golden set's ids are its own. Inspect numbers other rows by their place, which a shuffle or
    a deleted row changes, so those are found by what they ask and expect.
    """
    if run.dataset.path or other.dataset.path:
        return {row_id: row_id for row_id in run.rows if row_id in other.rows}
    found: dict[str, str] = {}
    left, free = dict(run.rows), dict(other.rows)
    for key in _keys(run, other):
        waiting: dict[Hashable, list[str]] = {}
        for row in reversed(free.values()):
            waiting.setdefault(key(row), []).append(row.id)
        waiting.pop(None, None)
        for row in list(left.values()):
            if ids := waiting.get(key(row)):
                found[left.pop(row.id).id] = free.pop(ids.pop()).id
    return found


def same_content(was: RowRecord, now: RowRecord, format_before: int) -> bool:
    """Whether both ask and expect the same. `format_before` is that of the run with `was`."""
    if was.choices_hash and now.choices_hash:
        return was.choices_hash == now.choices_hash
    return was.hash == now.hash or (format_before == 1 and was.hash == now.hash.partition(".")[0])


def content_of(row: RowRecord) -> str:
    """The same in any order of a row's choices."""
    return row.choices_hash or row.hash


def _keys(*runs: Run) -> Iterator[Key]:
    """The surest first."""
    know_choices = all(any(row.choices_hash for row in run.rows.values()) for run in runs)
    content: Key = content_of if know_choices else lambda row: row.hash
    yield lambda row: (content(row), row.columns_hash, row.id)
    yield lambda row: (content(row), row.columns_hash)
    yield lambda row: (content(row), row.id)
    yield content
    yield lambda row: row.question
    yield lambda row: row.id
