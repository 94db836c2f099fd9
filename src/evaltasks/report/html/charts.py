"""Charts, as inline SVG. They need no script, and take their colours from the page."""

from collections.abc import Sequence
from datetime import UTC, datetime

from evaltasks.report.html.axes import Axis, Frame, round_axis
from evaltasks.report.html.markup import Html, joined, tag
from evaltasks.report.model import Interval
from evaltasks.report.model import Point as Point

BAR_WIDTH, BAR_HEIGHT, BAR_MARGIN = 140, 16, 6
DOTS_UP_TO = 120
DAY = 86_400


def interval_bar(
    value: float, interval: Interval, scale: Interval = (0.0, 1.0), marks: Sequence[float] = ()
) -> Html:
    """For a table's cell, beside the same figures as text. `marks` are lines, such as at zero."""
    axis, middle = Axis("", *scale, []), BAR_HEIGHT / 2

    def x(at: float) -> float:
        return BAR_MARGIN + min(1.0, max(0.0, axis.share(at))) * (BAR_WIDTH - 2 * BAR_MARGIN)

    return tag(
        "svg",
        tag("line", x1=BAR_MARGIN, x2=BAR_WIDTH - BAR_MARGIN, y1=middle, y2=middle, class_="grid"),
        (tag("line", x1=x(at), x2=x(at), y1=0, y2=BAR_HEIGHT, class_="mark") for at in marks),
        tag("line", x1=x(interval[0]), x2=x(interval[1]), y1=middle, y2=middle, class_="interval"),
        tag("circle", cx=x(value), cy=middle, r=4, class_="dot"),
        width=BAR_WIDTH,
        height=BAR_HEIGHT,
        class_="bar",
        aria_hidden="true",
    )


def scatter(title: str, points: Sequence[Point], across: Axis) -> Html:
    """Scores against something else, each with its interval and its label."""
    frame = Frame(across, _score_axis(points), 520, 260)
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
    return frame.around(title, whiskers, discs)


def over_time(
    title: str,
    points: Sequence[Point],
    events: Sequence[tuple[float, str]] = (),
    level: float | None = None,
    across: Axis | None = None,
) -> Html:
    """Scores as a line, with their intervals as a band.

    Args:
        title: The caption.
        points: In order. `x` is a POSIX time, unless `across` gives another axis.
        events: Each is an `x` and what happened there, such as an alarm; drawn as an upright line.
        level: A score to draw a dashed line at, such as the reference.
        across: The horizontal axis, where it is not time.
    """
    across = across or _time_axis([point.x for point in points] + [at for at, _ in events])
    frame = Frame(across, _score_axis(points, level), 1060, 240, right=44)
    bounded = [(point.x, point.interval) for point in points if point.interval]
    outline = [(x, high) for x, (_, high) in bounded] + [(x, low) for x, (low, _) in bounded[::-1]]
    marks = [
        tag("polygon", points=_path(frame, outline), class_="band"),
        tag("polyline", points=_path(frame, [(one.x, one.y) for one in points]), class_="line"),
    ]
    if level is not None:
        ends = [(across.low, level), (across.high, level)]
        marks.append(tag("polyline", points=_path(frame, ends), class_="mark"))
    marks += [
        tag("circle", tag("title", p.note), cx=frame.x(p.x), cy=frame.y(p.y), r=3, class_="dot")
        for p in (points if len(points) <= DOTS_UP_TO else ())
    ]
    for at, what in events:
        upright = _path(frame, [(at, frame.up.low), (at, frame.up.high)])
        marks.append(tag("polyline", tag("title", what), points=upright, class_="event"))
    return frame.around(title, joined(marks))


def _score_axis(points: Sequence[Point], level: float | None = None) -> Axis:
    values = [value for point in points for value in (point.y, *(point.interval or ()))]
    return round_axis("", values + ([] if level is None else [level]), lambda at: f"{at:.4g}")


def _time_axis(times: Sequence[float]) -> Axis:
    first, last = min(times, default=0.0), max(times, default=0.0)
    form = "%Y-%m-%d" if last - first > 5 * DAY else "%m-%d %H:%M"
    places = dict.fromkeys(first + (last - first) * step / 5 for step in range(6))
    ticks = [(at, datetime.fromtimestamp(at, UTC).strftime(form)) for at in places]
    return Axis("time (UTC)", first, last, ticks)


def _path(frame: Frame, places: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{frame.x(x):.1f},{frame.y(y):.1f}" for x, y in places)
