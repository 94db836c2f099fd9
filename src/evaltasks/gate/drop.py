"""A change for the worse, and whether chance could explain it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from evaltasks.gate.metric import Metric
from evaltasks.gate.metric_result import SliceResult
from evaltasks.gate.pairs import Scored, unit_means
from evaltasks.stats.sign_flip import TIE, p_of_change, p_of_drop


@dataclass(eq=False)
class Drop:
    size: float
    """Negative for a gain. With no known direction, a move either way is a drop."""
    p: float = 1.0
    least_p: float = 1.0
    """The p, had every row that moved got worse."""
    largest: float = float("inf")
    """The size, had they."""
    moves: Hashable = None
    """Equal for two drops of a task that are the same test."""
    rows_worth: float = 0.0
    slice: SliceResult | None = None
    level: float = 0.0
    """The share of alpha that its test got."""

    @property
    def significant(self) -> bool:
        return self.p <= self.level


def drop_in_mean(metric: Metric, units: list[list[Scored]], of: int | None = None) -> Drop:
    """`of` is the number of units that the mean is over, if `units` are only those that moved."""
    before, after = unit_means(units)
    gains = [metric.scale.sign * (new - old) for old, new in zip(before, after, strict=True)]
    drop, count = tested(units, gains, either_way=not metric.scale.better), of or len(units)
    drop.rows_worth = drop.size / metric.span
    drop.size, drop.largest = drop.size / count, drop.largest / count
    return drop


def tested(units: list[list[Scored]], gains: Sequence[float], either_way: bool) -> Drop:
    """The sign-flip test of each unit's gain. The sizes are sums."""
    moved = {
        unit[0].was.unit: gain for unit, gain in zip(units, gains, strict=True) if abs(gain) > TIE
    }
    values, total = list(moved.values()), sum(moved.values())
    scale = max(map(abs, values), default=1.0)
    return Drop(
        abs(total) if either_way else -total,
        p_of_change(values) if either_way else p_of_drop(values),
        min(1.0, 0.5 ** (len(values) - either_way)),
        sum(map(abs, values)),
        (either_way, frozenset((unit, round(gain / scale, 9)) for unit, gain in moved.items())),
    )
