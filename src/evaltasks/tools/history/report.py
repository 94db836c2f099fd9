"""The history for a terminal, as a page and for programs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from evaltasks.common.wording import amount, count
from evaltasks.report.html.page import to_html
from evaltasks.report.model import Block, Fold, Group, Headline, Notes, Rows, ShownRow, Table
from evaltasks.report.phrases import directed
from evaltasks.report.terminal import to_terminal
from evaltasks.tools.history import phrases
from evaltasks.tools.history.charts import IDS_SHOWN, USE, charts
from evaltasks.tools.history.trend import Merge, Trend

MERGES_PRINTED = 20
SLICES_PRINTED = 8
CHART_KEY = (
    "The dashed line is the anchor. Point at a merge for its commit and the rows that moved."
)


def as_text(trends: Sequence[Trend], notes: Sequence[str]) -> str:
    return to_terminal([*(block for trend in trends for block in _printed(trend)), Notes(notes)])


def as_html(trends: Sequence[Trend], notes: Sequence[str]) -> str:
    alone = len(trends) == 1
    subject = _subject(trends[0]) if alone else count(len(trends), "task")
    report: list[Block] = [Headline("HISTORY", subject), Notes(notes)]
    for trend in trends:
        report += [] if alone else [Headline("", _subject(trend), level=2)]
        report += [
            _from_the_anchor(trend),
            Notes([CHART_KEY, phrases.KEY], "quiet"),
            *charts(trend),
        ]
        report.append(Fold("Overrides and edits of the yardstick", [_events(trend.merges[::-1])]))
        report.append(Fold("Every merge", [_merges(trend, trend.merges[::-1], IDS_SHOWN)]))
    return to_html(report)


def as_json(trends: Sequence[Trend], notes: Sequence[str]) -> dict[str, object]:
    tasks = [
        {"task": one.task, "better": dict(one.better), "merges": list(map(_fields, one.merges))}
        for one in trends
    ]
    return {"tasks": tasks, "notes": list(notes)}


def _fields(merge: Merge) -> dict[str, object]:
    fields = asdict(merge)
    stored = fields.pop("entry")
    del stored["format"], stored["anchor_moved"], stored["since_anchor"]
    return {**stored, **fields}


def _printed(trend: Trend) -> Iterator[Block]:
    shown = trend.merges[-MERGES_PRINTED:]
    earlier = len(trend.merges) - len(shown)
    notes = [phrases.KEY, *[f"--html FILE and --json FILE have {earlier:,} more."] * bool(earlier)]
    yield Headline("HISTORY", _subject(trend))
    yield Group([_merges(trend, shown, 2), Notes(notes)])
    yield _events(shown)
    yield _from_the_anchor(trend)


def _subject(trend: Trend) -> str:
    days = dict.fromkeys(map(phrases.date, (trend.merges[0], trend.merges[-1])))
    return f"{trend.task}, {count(len(trend.merges), 'baseline')}, {' to '.join(days)}"


def _merges(trend: Trend, merges: Sequence[Merge], ids: int) -> Table:
    metrics = [name for name in trend.metrics if any(name in one.entry.metrics for one in merges)]
    use = {
        heading: name
        for heading, name in zip(("time", "cost", "tokens"), USE, strict=True)
        if any(getattr(one.entry, name) for one in merges)
    }
    rows = [
        [
            phrases.date(merge),
            phrases.name(merge),
            *(_figure(merge.entry.metrics.get(name)) for name in metrics),
            *(_figure(getattr(merge.entry, name), USE[name][1]) for name in use.values()),
            phrases.letters(merge),
            phrases.all_moved(merge, ids),
        ]
        for merge in merges
    ]
    moved = "rows that moved" * any(row[-1] for row in rows)
    align = f"<<{'>' * (len(metrics) + len(use))}<<"
    return Table(
        ["date", "commit", *metrics, *use, "", moved], rows, align, f"Merges of {trend.task}"
    )


def _events(merges: Sequence[Merge]) -> Rows:
    found = ((merge, list(phrases.events(merge))) for merge in merges)
    return Rows(
        [ShownRow(phrases.date(one), phrases.name(one), events) for one, events in found if events],
        width=200,
    )


def _from_the_anchor(trend: Trend) -> Table:
    """Each of today's metrics, with the slices that have moved most since the anchor."""
    last = trend.merges[-1]
    anchor = next(merge for merge in trend.merges[::-1] if merge.anchored)
    rows = []
    for metric, now in last.entry.metrics.items():
        first = next(
            one.entry.metrics[metric] for one in trend.merges if metric in one.entry.metrics
        )
        rows.append(
            _line(directed(metric, trend.better.get(metric)), first, last.anchor[metric], now)
        )
        rows += _slices(trend.merges, anchor, metric)
    headings = ["metric", "first", "anchor", "now", "from anchor"]
    return Table(headings, rows, "<>>>>", f"Metrics of {trend.task}")


def _slices(merges: Sequence[Merge], anchor: Merge, metric: str) -> list[list[str]]:
    at_anchor, today = (one.entry.slices.get(metric, {}) for one in (anchor, merges[-1]))
    firsts = {k: v for one in merges[::-1] for k, v in one.entry.slices.get(metric, {}).items()}
    moves = {name: abs(now - at_anchor.get(name, firsts[name])) for name, now in today.items()}
    most = sorted(filter(moves.__getitem__, moves), key=moves.__getitem__, reverse=True)
    return [
        _line(f"{metric}[{name}]", firsts[name], at_anchor.get(name), today[name])
        for name in most[:SLICES_PRINTED]
    ]


def _line(name: str, first: float, anchor: float | None, now: float) -> list[str]:
    slide = "-" if anchor is None else amount(now - anchor, signed=True)
    return [name, amount(first), _figure(anchor), amount(now), slide]


def _figure(value: float | None, unit: str = "score") -> str:
    return "-" if value is None else amount(value, unit)
