"""A metric on one scale for all the checks: 0 at its worst and 1 at its best."""

from evaltasks.gate.metric import Metric


def ends_of(metric: Metric) -> tuple[float, float] | None:
    """Its range. With none declared, scores that all lie from 0 to 1 are taken for shares."""
    return metric.scale.range or (
        (0.0, 1.0) if 0 <= metric.ends[0] <= metric.ends[1] <= 1 else None
    )


def share_of(metric: Metric, value: float) -> float:
    """A metric whose direction is not known keeps its own."""
    low, high = ends_of(metric) or (0.0, 1.0)
    return (value - low if metric.scale.sign > 0 else high - value) / (high - low)
