"""The gate's test: could chance alone have given these differences their signs?

If a change is harmless, each row was as likely to move up as down. That is all that the test
assumes, so it holds for few rows, ties and 0/1 scores. It draws no random numbers.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

TIE = 1e-9
# Halves, thirds, quarters, fifths and sixths, the usual scores, all fall on a step.
STEPS = 120
EXACT_ROWS = 200


def p_of_drop(differences: Sequence[float]) -> float:
    """The one-sided p-value of a negative mean."""
    moved = np.asarray(differences, dtype=float)
    moved = moved[np.abs(moved) > TIE]
    if not moved.size:
        return 1.0
    sizes = np.abs(moved)
    weights = np.maximum(1, np.rint(sizes / sizes.max() * STEPS)).astype(np.int64)
    weights //= np.gcd.reduce(weights)
    gained = int(weights[moved > 0].sum())
    weights = np.sort(weights)[::-1]
    chances = _chances_of_each_sum(weights[:EXACT_ROWS])
    if weights.size <= EXACT_ROWS:
        return min(1.0, float(chances[: gained + 1].sum()))
    # The large differences stay exact; the sum of the many smaller ones is close to normal.
    rest = weights[EXACT_ROWS:]
    mean, deviation = float(rest.sum()) / 2, math.sqrt(float((rest**2).sum())) / 2
    below = NormalDist(mean, deviation).cdf
    room = gained + float(np.gcd.reduce(rest)) / 2
    likely = np.flatnonzero(chances > 1e-18)
    return min(1.0, float(sum(chances[total] * below(room - total) for total in likely.tolist())))


def p_of_change(differences: Sequence[float]) -> float:
    """The two-sided p-value, for when neither side is the suspect."""
    sign = -1 if sum(differences) > 0 else 1
    return min(1.0, 2 * p_of_drop([sign * value for value in differences]))


def _chances_of_each_sum(weights: np.typing.NDArray[np.int64]) -> np.typing.NDArray[np.float64]:
    """Of the weights that come up positive, each on the toss of a coin."""
    chances = np.zeros(int(weights.sum()) + 1)
    chances[0], reach = 1.0, 1
    for weight in weights.tolist():
        halved = chances[:reach] / 2
        chances[:reach] = halved
        chances[weight : weight + reach] += halved
        reach += weight
    return chances
