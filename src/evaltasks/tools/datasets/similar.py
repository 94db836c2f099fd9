"""Near-duplicate texts, in time that grows with their number and not with their pairs.

Two texts are as alike as their sets of three-letter runs (Jaccard). MinHash proposes pairs, and
the exact figure decides.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

NEAR = 0.8
BANDS, HASHES_PER_BAND = 24, 5
NEIGHBOURS = 4
"""How many of those in its bucket a text is held against. A template makes huge buckets."""
TEXTS_AT_ONCE = 1000


def likeness(one: str, other: str) -> float:
    first, second = _runs(one), _runs(other)
    return len(first & second) / len(first | second)


def near_pairs(
    texts: Sequence[str], groups: Sequence[int], sides: Sequence[bool], settings: Sequence[str] = ()
) -> Iterator[tuple[int, int, float]]:
    """Each text's nearest on its own side and on the other.

    Texts of one group make no pair, and neither do texts of two settings.
    """
    signatures = np.concatenate(
        [_signatures(texts[at : at + TEXTS_AT_ONCE]) for at in range(0, len(texts), TEXTS_AT_ONCE)]
    )
    group, side = np.array(groups), np.array(sides)
    best, nearest = np.zeros((2, len(texts))), np.zeros((2, len(texts)), dtype=np.int64)
    setting = np.unique(np.array(settings or [""] * len(texts)), return_inverse=True)[1].astype(
        np.uint64
    )
    for left, right in _candidates(signatures, setting):
        agreed = (signatures[left] == signatures[right]).mean(axis=1)
        agreed[(group[left] == group[right]) | (setting[left] != setting[right])] = 0
        across = (side[left] != side[right]).astype(np.int64)
        for one, other in ((left, right), (right, left)):
            better = agreed > best[across, one]
            at = across[better], one[better]
            best[at], nearest[at] = agreed[better], other[better]
    # The estimate is off by about 0.04.
    kinds, found = np.nonzero(best >= NEAR - 0.15)
    pairs = zip(found.tolist(), nearest[kinds, found].tolist(), strict=True)
    for first, second in sorted({(min(pair), max(pair)) for pair in pairs}):
        if (alike := likeness(texts[first], texts[second])) >= NEAR:
            yield first, second, alike


def _runs(text: str) -> set[str]:
    padded = f" {text} ".ljust(3)
    return {padded[at : at + 3] for at in range(len(padded) - 2)}


def _signatures(texts: Sequence[str]) -> NDArray[np.uint16]:
    padded = [f" {text} ".ljust(3) for text in texts]
    data = "".join(padded).encode("utf-32-le", "surrogatepass")
    letters = np.frombuffer(data, np.uint32).astype(np.uint64)
    runs = (letters << 42) | (np.roll(letters, -1) << 21) | np.roll(letters, -2)
    ends = np.cumsum([len(text) for text in padded])
    runs[ends - 1] = runs[ends - 2] = runs[ends - 3]  # no run reaches into the next text
    runs *= np.uint64(0x9E3779B97F4A7C15)
    hashed = ((runs ^ (runs >> 32)) | 1).astype(np.uint32)
    starts = np.concatenate([[0], ends[:-1]])
    factors = np.random.default_rng(0).integers(2**32, size=BANDS * HASHES_PER_BAND) | 1
    least = [np.minimum.reduceat(hashed * factor, starts) for factor in factors.astype(np.uint32)]
    return np.stack(least, axis=1).astype(np.uint16)


def _candidates(
    signatures: NDArray[np.uint16], setting: NDArray[np.uint64]
) -> Iterator[tuple[NDArray[np.intp], ...]]:
    keys = np.tile(setting, (BANDS, 1))
    for at, column in enumerate(signatures.T):
        keys[at % BANDS] = keys[at % BANDS] * np.uint64(1_000_003) + column
    for band in range(BANDS):
        order = np.lexsort((keys[band - 1], keys[band]))
        for step in range(1, NEIGHBOURS + 1):
            left, right = order[:-step], order[step:]
            shared = keys[band][left] == keys[band][right]
            yield left[shared], right[shared]
