"""Whether a fixed set of numbers sums to more than zero, from a growing random sample of it.

This is a betting test without replacement (Waudby-Smith and Ramdas, "Estimating means of bounded
random variables by betting"). We bet on each next number being higher than a sum of zero would
allow. If the sum is not positive the game is at best fair, so the stake ever grows 1/risk-fold with
a chance of at most `risk`, however often we look.
"""

import math

# Never the whole stake: one unlucky number would end the game.
BOLDEST = 0.75
GUESSED_VARIANCE = 0.05
WEIGHT_OF_GUESSED_VARIANCE = 40


class PositiveSum:
    def __init__(self, size: int, lowest: float, risk: float, guess: float, weight: float) -> None:
        """No number is below `lowest`. `guess` at their mean counts as `weight` numbers seen.

        The guesses steer the bets, which makes the test quicker or slower, but never wrong.
        """
        self.shown = False
        self._left, self._lowest, self._goal = size, lowest, -math.log(risk)
        self._guess, self._weight = guess, weight
        self._total = self._log_stake = self._sum = self._squares = 0.0
        self._drawn = 0

    def reveal(self, value: float) -> None:
        """A number that was picked on purpose. It counts towards the sum, but it is no evidence."""
        self._total += value
        self._left -= 1
        # Even the worst that is left may keep the sum above zero.
        self.shown = self.shown or self._total + self._left * self._lowest > 0

    def draw(self, value: float) -> None:
        """The next number, in an order that is random."""
        fair = -self._total / self._left
        if fair > self._lowest:
            self._log_stake += math.log1p(self._bet(fair) * (value - fair))
        self.shown = self.shown or self._log_stake >= self._goal
        self.reveal(value)
        self._drawn += 1
        self._sum += value
        self._squares += value * value

    def _bet(self, fair: float) -> float:
        """About the share that makes the stake grow fastest."""
        mean = (self._sum + self._guess * self._weight) / (self._drawn + self._weight)
        spread = self._squares - self._sum**2 / max(1, self._drawn)
        prior = WEIGHT_OF_GUESSED_VARIANCE
        variance = (spread + GUESSED_VARIANCE * prior) / (self._drawn + prior)
        edge = max(0.0, mean - fair)
        return min(edge / (variance + edge * edge), BOLDEST / (fair - self._lowest))
