"""Charts, as inline SVG. They need no script, and take their colours from the page."""

from collections.abc import Sequence
from datetime import UTC, datetime

from evaltasks.report.html.axes import Axis, Frame, round_axis
from evaltasks.report.html.markup import Html, tag
from evaltasks.report.model import Bar, LineChart, Point, Scatter

BAR_WIDTH, BAR_HEIGHT, BAR_MARGIN = 140, 16, 6
LETTER = 12
DAY = 86_400


def interval_bar(bar: Bar) -> Html:
    """For a table's cell, beside the same figures as text."""
    axis, middle, (low, high) = Axis("", *bar.scale, []), BAR_HEIGHT / 2, bar.interval

    def x(at: float) -> float:
        return BAR_MARGIN + min(1.0, max(0.0, axis.share(at))) * (BAR_WIDTH - 2 * BAR_MARGIN)

    return tag(
        "svg",
        tag("line", x1=BAR_MARGIN, x2=BAR_WIDTH - BAR_MARGIN, y1=middle, y2=middle, class_="grid"),
        (tag("line", x1=x(at), x2=x(at), y1=0, y2=BAR_HEIGHT, class_="mark") for at in bar.marks),
        tag("line", x1=x(low), x2=x(high), y1=middle, y2=middle, class_="interval"),
        tag("circle", cx=x(bar.value), cy=middle, r=4, class_="dot"),
        width=BAR_WIDTH,
        height=BAR_HEIGHT,
        class_="bar",
        aria_hidden="true",
    )


def scatter(chart: Scatter) -> Html:
    points = chart.points
    across = round_axis(chart.across, [0, *(point.x for point in points)], chart.form.format)
    frame = Frame(across, _value_axis(points), 520, 260)
    whiskers = [
        tag("line", x1=x, x2=x, y1=frame.y(low), y2=frame.y(high), class_="interval")
        for point in points
        if point.interval
        for x, (low, high) in [(frame.x(point.x), point.interval)]
    ]
    discs = [
        tag(
            "g",
            tag("title", point.note),
            tag("circle", cx=frame.x(point.x), cy=frame.y(point.y), r=10),
            tag("text", point.label, x=frame.x(point.x), y=frame.y(point.y) + 4),
            class_="disc hollow" if point.hollow else "disc",
        )
        for point in points
    ]
    return frame.around(chart.title, whiskers, discs)


def line_chart(chart: LineChart) -> Html:
    points, frame = chart.points, _frame(chart)
    bounded = [(point.x, point.interval) for point in points if point.interval]
    outline = [(x, high) for x, (_, high) in bounded] + [(x, low) for x, (low, _) in bounded[::-1]]
    events = [
        tag("polyline", tag("title", what), points=_upright(frame, at), class_="event")
        for at, what in chart.events
    ]
    return frame.around(
        chart.title,
        tag("polygon", points=_path(frame, outline), class_="band"),
        (_label(frame, point) for point in points if point.label),
        tag("polyline", points=_path(frame, _levels(chart, frame)), class_="mark"),
        tag("polyline", points=_path(frame, [(one.x, one.y) for one in points]), class_="line"),
        (_spot(frame, point, len(points)) for point in points if point.note or len(points) == 1),
        events,
    )


def _frame(chart: LineChart) -> Frame:
    if chart.ticks:
        across = Axis("", chart.ticks[0][0], chart.ticks[-1][0], list(chart.ticks))
    else:
        across = _time_axis([point.x for point in chart.points] + [at for at, _ in chart.events])
    up = _value_axis(chart.points, chart.level, chart.form)
    top = 14 + LETTER * max((len(point.label) for point in chart.points), default=0)
    width, height = (340, 140) if chart.small else (1100, 226)
    bottom = 44 if across.title else 26
    return Frame(across, up, width, height + top, right=44, top=top, bottom=bottom)


def _levels(chart: LineChart, frame: Frame) -> list[tuple[float, float]]:
    """The corners of a line that keeps each level until the next."""
    starts = [(frame.across.low, chart.level), *((one.x, one.level) for one in chart.points)]
    steps = [(x, level) for x, level in starts if level is not None]
    ends = [*(x for x, _ in steps[1:]), frame.across.high]
    return [(x, y) for (start, y), end in zip(steps, ends, strict=False) for x in (start, end)]


def _label(frame: Frame, point: Point) -> Html:
    x = frame.x(point.x)
    letters = (
        tag("text", letter, x=x, y=frame.top - 4 - LETTER * at)
        for at, letter in enumerate(point.label)
    )
    return tag("g", tag("polyline", points=_upright(frame, point.x)), letters, class_="label")


def _spot(frame: Frame, point: Point, points: int) -> Html:
    """A dot, in a strip that is easier to point at. Among many, it shows only when pointed at."""
    x, reach = frame.x(point.x), min(12, frame.width / points / 2)
    return tag(
        "g",
        tag("title", point.note),
        tag("rect", x=x - reach, y=0, width=2 * reach, height=frame.height - frame.bottom),
        tag("circle", cx=x, cy=frame.y(point.y), r=3, class_="dot"),
        class_="spot" if reach >= 4 else "spot crowded",
    )


def _upright(frame: Frame, x: float) -> str:
    return _path(frame, [(x, frame.up.low), (x, frame.up.high)])


def _value_axis(points: Sequence[Point], level: float | None = None, form: str = "{:.4g}") -> Axis:
    values = [value for one in points for value in (one.y, one.level, *(one.interval or ()))]
    return round_axis("", [one for one in (*values, level) if one is not None], form.format)


def _time_axis(times: Sequence[float]) -> Axis:
    first, last = min(times, default=0.0), max(times, default=0.0)
    form = "%Y-%m-%d" if last - first > 5 * DAY else "%m-%d %H:%M"
    places = dict.fromkeys(first + (last - first) * step / 5 for step in range(6))
    ticks = [(at, datetime.fromtimestamp(at, UTC).strftime(form)) for at in places]
    return Axis("time (UTC)", first, last, ticks)


def _path(frame: Frame, places: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{frame.x(x):.1f},{frame.y(y):.1f}" for x, y in places)
