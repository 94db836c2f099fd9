"""Rows that repeat one another. Across the holdout line, that gives the holdout away."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from evaltasks.common.hashing import digest
from evaltasks.common.wording import some
from evaltasks.dataset.identity import beside_input
from evaltasks.dataset.row import Row
from evaltasks.scorers.matching import fold
from evaltasks.tools.datasets.finding import Finding
from evaltasks.tools.datasets.similar import near_pairs

NOT_A_WORD = re.compile(r"[\W_]+")


def words(text: str) -> str:
    return NOT_A_WORD.sub(" ", fold(text)).strip()


def questions(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """Each row's question, and its setting: all else that a system is told.

    One question under two settings is no repeat. In a row of variables alone, the question is the
    variable that takes the most values in the set.
    """
    values: dict[str, set[str]] = defaultdict(set)
    for row in (row for row in rows if not row.input):
        for name, value in row.variables.items():
            values[name].add(str(value))
    rank = {name: (len(found), sum(map(len, found))) for name, found in values.items()}
    for row in rows:
        setting = beside_input(row)
        if not row.input:
            question = str(setting["vars"].pop(max(setting["vars"], key=rank.__getitem__)))
        elif isinstance(row.input, str):
            question = row.input
        else:  # without a system message, which many rows may share
            turns = [turn for turn in row.input if turn.role != "system"] or row.input
            question = " ".join(turn.text for turn in turns)
            setting |= {"media": media} if (media := row.media) else {}
        yield question, digest(setting) if setting else ""


def repeats(rows: Sequence[Row]) -> Iterator[Finding]:
    same: dict[tuple[str, str], list[Row]] = defaultdict(list)
    asked: dict[tuple[str, str], str] = {}
    for row, (question, setting) in zip(rows, questions(rows), strict=True):
        key = fold(str(row.plain_input or question)).rstrip("?.! "), setting
        same[key].append(row)
        asked[key] = question
    for twins in same.values():
        if len(twins) > 1:
            yield _duplicates(twins)
    yield from _split_groups(rows)
    # Twins are reported already, so one stands for those on its side of the line.
    apart = [(n, key, one) for n, key in enumerate(same) for one in _one_a_side(same[key])]
    texts = [words(asked[key]) for _, key, _ in apart]
    yield from _near([(n, row) for n, _, row in apart], texts, [key[1] for _, key, _ in apart])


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


def _near(
    numbered: list[tuple[int, Row]], texts: list[str], settings: list[str]
) -> Iterator[Finding]:
    rows = [row for _, row in numbered]
    first: dict[str, int] = {}
    groups = [first.setdefault(row.group, n) if row.group else n for n, row in numbered]
    sides = [row.split == "holdout" for row in rows]
    for left, right, alike in near_pairs(texts, groups, sides, settings):
        pair = [rows[left], rows[right]]
        ids, how = (pair[0].id, pair[1].id), f"are {alike:.0%} alike"
        if pair[0].split != pair[1].split:
            yield Finding("holdout_leak", True, ids, f"{_by_side(pair)} {how}")
        else:
            yield Finding("near_duplicate", False, ids, f"{some(ids)} {how}")


def _by_side(rows: list[Row]) -> str:
    held, dev = ([row.id for row in rows if row.split == side] for side in ("holdout", "dev"))
    return f"holdout {some(held)} and dev {some(dev)}"
