"""Many tests, one chance of a false alarm: Holm's steps, with weights and Tarone's exclusion.

Each family of tests has a share of alpha, split evenly among its tests. A test that could not
reach its level whatever the rows' signs takes no share, and a family with no test left passes its
share on. That keeps the error rate, since it depends only on how far rows moved, not which way.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evaltasks.stats.sign_flip import TIE


@dataclass(frozen=True)
class Test:
    family: str
    p: float
    least_p: float
    """The smallest p that it could have given."""


def levels(tests: Sequence[Test], shares: Mapping[str, float], alpha: float) -> list[float]:
    """What each test's p is held against: it is significant when at most that.

    0 for a test that cannot be.
    """
    found, waiting = [0.0] * len(tests), dict(enumerate(tests))
    while waiting:
        level, reach = _split(list(waiting.values()), shares, alpha)
        for index, test in waiting.items():
            if test.least_p <= reach.get(test.family, -1):
                found[index] = max(found[index], level[test.family] * (1 + TIE))
        left = {index: test for index, test in waiting.items() if test.p > found[index]}
        if len(left) == len(waiting):
            break
        waiting = left
    return found


def _split(
    tests: Sequence[Test], shares: Mapping[str, float], alpha: float
) -> tuple[dict[str, float], dict[str, float]]:
    """For each family: its tests' level, and the largest `least_p` that keeps a test in."""
    kept: dict[str, list[float]] = {}
    for test in sorted(tests, key=lambda test: test.least_p):
        kept.setdefault(test.family, []).append(test.least_p)
    while kept:
        total = sum(shares[family] for family in kept)
        level = {name: alpha * shares[name] / total / len(one) for name, one in kept.items()}
        family = max(kept, key=lambda name: kept[name][-1] / level[name])
        if (weakest := kept[family][-1]) <= level[family] * (1 + TIE):
            return level, {name: one[-1] for name, one in kept.items()}
        while kept[family] and kept[family][-1] == weakest:  # equals go together: order is no cause
            kept[family].pop()
        if not kept[family]:
            del kept[family]
    return {}, {}
