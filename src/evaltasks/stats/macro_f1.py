"""Macro-F1, and a paired permutation test of its change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaltasks.stats.sign_flip import TIE

Labelled = tuple[str, str, float]
"""The expected class, the one given, and how much of a row this counts as."""
Counts = NDArray[np.float64]
"""For each class the rows that were right, and then for each the rows that named it."""

SWAPS = 4096
"""Up to 12 units that differ, that is every way to swap them, and the test is exact."""
BLOCK = 256
SMALLEST_COUNT = 1e-7


@dataclass(frozen=True)
class Swaps:
    """The change that was seen, among those that swapping the two sides of units gives."""

    before: float
    after: float
    changes: NDArray[np.float64]
    moved: int

    def p(self, sign: int) -> float:
        """Of a change at least this far against `sign`."""
        return float(np.mean(sign * self.changes <= sign * (self.after - self.before) + TIE))


def macro_f1(rows: Iterable[Labelled]) -> float:
    """The mean F1 of the classes that were expected or given, as in scikit-learn."""
    rows = list(rows)
    return float(_score(_counts(rows, _classes(rows))))


def swapped(before: Sequence[list[Labelled]], after: Sequence[list[Labelled]]) -> Swaps:
    """Each side has the rows of each unit. Seeded, so the same input gives the same p."""
    old, new = ([row for unit in side for row in unit] for side in (before, after))
    classes = _classes(old + new)
    was, now = _counts(old, classes), _counts(new, classes)
    moves = [
        _sparse([*second, *((expected, given, -part) for expected, given, part in first)], classes)
        for first, second in zip(before, after, strict=True)
        if first != second
    ]
    moves = [move for move in moves if move]
    changes = []
    units = np.array([unit for unit, move in enumerate(moves) for _ in move], dtype=int)
    places = np.array([place for move in moves for place in move], dtype=int)
    amounts = np.array([amount for move in moves for amount in move.values()])
    # Sorted by count, so that one pass adds up what the swapped units move of each.
    order = np.argsort(places, kind="stable")
    touched, starts = np.unique(places[order], return_index=True)
    for swaps in _swaps(len(moves)) if moves else ():
        shift = np.zeros((len(swaps), len(was)))
        shift[:, touched] = np.add.reduceat(swaps[:, units[order]] * amounts[order], starts, axis=1)
        changes.append(_score(now - shift) - _score(was + shift))
    seen = np.concatenate(changes) if changes else np.zeros(1)
    return Swaps(float(_score(was)), float(_score(now)), seen, len(moves))


def _swaps(units: int) -> Iterable[NDArray[np.bool_]]:
    """In blocks, to bound the memory. The first swaps nothing, so that no p is 0."""
    if 2**units <= SWAPS:
        every = (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(bool)
        yield from np.array_split(every, max(1, len(every) // BLOCK))
        return
    draws = np.random.default_rng(0)
    for start in range(0, SWAPS, BLOCK):
        block = draws.integers(2, size=(BLOCK, units), dtype=bool)
        block[0] &= start > 0
        yield block


def _classes(rows: Iterable[Labelled]) -> dict[str, int]:
    names = sorted({name for expected, given, _ in rows for name in (expected, given)})
    return {name: place for place, name in enumerate(names)}


def _sparse(rows: Iterable[Labelled], classes: dict[str, int]) -> dict[int, float]:
    counts: dict[int, float] = {}
    for expected, given, part in rows:
        named = [len(classes) + classes[expected], len(classes) + classes[given]]
        for place in [*named, classes[given]] if given == expected else named:
            counts[place] = counts.get(place, 0.0) + part
    return {place: amount for place, amount in counts.items() if abs(amount) > TIE}


def _counts(rows: Iterable[Labelled], classes: dict[str, int]) -> Counts:
    counts, sparse = np.zeros(2 * len(classes)), _sparse(rows, classes)
    counts[list(sparse)] = list(sparse.values())
    return counts


def _score(counts: Counts) -> NDArray[np.float64]:
    right, named = np.split(counts, 2, axis=-1)
    present = named > SMALLEST_COUNT
    f1 = np.where(present, 2 * right / np.maximum(named, SMALLEST_COUNT), 0)
    scores: NDArray[np.float64] = f1.sum(axis=-1) / present.sum(axis=-1)
    return scores
