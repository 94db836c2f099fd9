"""The history's charts. The merges stand evenly apart, however they fell in time."""

from collections.abc import Iterator
from dataclasses import replace

from evaltasks.common.wording import amount, count
from evaltasks.report.model import Block, Fold, LineChart, Point
from evaltasks.report.phrases import directed
from evaltasks.tools.history import phrases
from evaltasks.tools.history.trend import Merge, Trend

IDS_SHOWN = 10
USE = {
    "seconds": ("median time of an answer", "seconds", "{:.4g}s"),
    "usd": ("cost of an answer", "usd", "${:.4g}"),
    "tokens": ("tokens of an answer", "count", "{:,.6g}"),
}
"""For each field of an entry: its chart's title, its unit and the form of its axis."""


def charts(trend: Trend) -> Iterator[Block]:
    """The metrics that never moved come small, with time and cost."""
    flat = []
    for metric in trend.metrics:
        chart, slices = _metric(trend, metric), list(_slices(trend, metric))
        if all(len({point.y for point in one.points}) == 1 for one in (chart, *slices)):
            points = [replace(point, label="") for point in chart.points]
            flat.append(replace(chart, points=points, ticks=_ticks(trend, 1), small=True))
        else:
            yield from (chart, Fold(f"{metric} in {count(len(slices), 'slice')}", slices))
    yield from flat
    for name, (title, unit, form) in USE.items():
        points = [
            Point(at, value, note=f"{phrases.name(merge)}\n{amount(value, unit)}")
            for at, merge in enumerate(trend.merges)
            if (value := getattr(merge.entry, name)) is not None
        ]
        if any(point.y for point in points):
            yield LineChart(title, points, ticks=_ticks(trend, 1), form=form, small=True)


def _metric(trend: Trend, metric: str) -> LineChart:
    points = [
        Point(
            at,
            merge.entry.metrics[metric],
            None,
            _note(merge, metric),
            phrases.letters(merge),
            level=merge.anchor[metric],
        )
        for at, merge in enumerate(trend.merges)
        if metric in merge.entry.metrics
    ]
    return LineChart(directed(metric, trend.better.get(metric)), points, ticks=_ticks(trend, 5))


def _note(merge: Merge, metric: str) -> str:
    value = merge.entry.metrics[metric]
    slide = amount(value - merge.anchor[metric], signed=True)
    lines = [
        f"{phrases.name(merge)}, {phrases.date(merge)}",
        f"{amount(value)}, {'the anchor' if merge.anchored else f'{slide} from the anchor'}",
        phrases.moved(merge, metric, IDS_SHOWN),
        *(f"{label}: {text}" for label, text in phrases.events(merge)),
    ]
    return "\n".join(filter(None, lines))


def _slices(trend: Trend, metric: str) -> Iterator[LineChart]:
    """Today's. A point has a note where it moved."""
    for name in trend.merges[-1].entry.slices.get(metric, {}):
        points: list[Point] = []
        for at, merge in enumerate(trend.merges):
            if (value := merge.entry.slices.get(metric, {}).get(name)) is not None:
                same = points and points[-1].y == value
                points.append(
                    Point(at, value, note="" if same else f"{phrases.name(merge)}\n{amount(value)}")
                )
        yield LineChart(f"{metric}[{name}]", points, ticks=_ticks(trend, 1), small=True)


def _ticks(trend: Trend, steps: int) -> list[tuple[float, str]]:
    places = dict.fromkeys(
        round((len(trend.merges) - 1) * step / steps) for step in range(steps + 1)
    )
    return [(at, phrases.date(trend.merges[at])) for at in places]
