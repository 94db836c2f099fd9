"""Rows that repeat one another. Across the holdout line, that gives the holdout away."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from evaltasks.common.wording import some
from evaltasks.dataset.row import Row
from evaltasks.scorers.matching import fold
from evaltasks.tools.datasets.finding import Finding
from evaltasks.tools.datasets.similar import near_pairs

NOT_A_WORD = re.compile(r"[\W_]+")


def words(text: str) -> str:
    return NOT_A_WORD.sub(" ", fold(text)).strip()


def asked(row: Row) -> str:
    """Without a system message, which many rows may share."""
    if isinstance(row.input, str):
        return row.input
    turns = [turn for turn in row.input if turn.role != "system"] or row.input
    return " ".join(turn.text for turn in turns)


def repeats(rows: Sequence[Row]) -> Iterator[Finding]:
    same: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        same[fold(str(row.plain_input)).rstrip("?.! ")].append(row)
    for twins in same.values():
        if len(twins) > 1:
            yield _duplicates(twins)
    yield from _split_groups(rows)
    # Twins are reported already, so one stands for those on its side of the line.
    apart = [(n, one) for n, twins in enumerate(same.values()) for one in _one_a_side(twins)]
    yield from _near(apart)


def _one_a_side(rows: list[Row]) -> list[Row]:
    return list({row.split: row for row in reversed(rows)}.values())


def _duplicates(twins: list[Row]) -> Finding:
    ids = tuple(row.id for row in twins)
    if len(_one_a_side(twins)) > 1:
        return Finding("holdout_leak", True, ids, f"{_by_side(twins)} have the same input")
    return Finding("duplicate", True, ids, f"{some(ids)} have the same input")


def _split_groups(rows: Sequence[Row]) -> Iterator[Finding]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.group:
            groups[row.group].append(row)
    for members in groups.values():
        if len(_one_a_side(members)) > 1:
            ids = tuple(row.id for row in members)
            yield Finding("holdout_leak", True, ids, f"{_by_side(members)} are in one group")


def _near(numbered: list[tuple[int, Row]]) -> Iterator[Finding]:
    rows = [row for _, row in numbered]
    first: dict[str, int] = {}
    groups = [first.setdefault(row.group, n) if row.group else n for n, row in numbered]
    texts = [words(asked(row)) for row in rows]
    for left, right, alike in near_pairs(texts, groups, [row.split == "holdout" for row in rows]):
        pair = [rows[left], rows[right]]
        ids, how = (pair[0].id, pair[1].id), f"are {alike:.0%} alike"
        if pair[0].split != pair[1].split:
            yield Finding("holdout_leak", True, ids, f"{_by_side(pair)} {how}")
        else:
            yield Finding("near_duplicate", False, ids, f"{some(ids)} {how}")


def _by_side(rows: list[Row]) -> str:
    held, dev = ([row.id for row in rows if row.split == side] for side in ("holdout", "dev"))
    return f"holdout {some(held)} and dev {some(dev)}"
