"""Where in the rows a metric moved: its slices, and a classifier's confusion table."""

from collections.abc import Callable

from evaltasks.common.wording import amount, one_line
from evaltasks.gate.metric_result import Confusion, MetricResult, SliceResult
from evaltasks.gate.result import TaskResult
from evaltasks.report.gate.phrases import TONES
from evaltasks.report.model import Cell, Table

MOST_CLASSES = 12
MISTAKES_SHOWN = 15
NO_CLASS = "(none)"


def failed(part: SliceResult) -> bool:
    return part.verdict != "pass"


def moved(part: SliceResult) -> bool:
    return bool(part.worse or part.better)


def slices(task: TaskResult, which: Callable[[SliceResult], bool], most: int) -> Table:
    """Those that failed come first, since only `most` are shown."""
    found = [(metric, part) for metric in task.metrics for part in metric.slices if which(part)]
    found.sort(key=lambda one: not failed(one[1]))
    rows: list[list[str | Cell]] = [
        [
            f"{one_line(metric.name, 60)}[{one_line(part.name, 60)}]",
            f"{part.rows:,}",
            *(amount(value, metric.unit) for value in (part.baseline, part.candidate)),
            amount(part.candidate - part.baseline, metric.unit, signed=True),
            *(f"{part.worse:,}", f"{part.better:,}"),
            Cell(part.verdict, TONES[part.verdict]) if failed(part) else "",
        ]
        for metric, part in found[:most]
    ]
    if len(found) > most:
        rows.append([f"and {len(found) - most:,} more", *[""] * 7])
    headings = ["slice", "rows", "baseline", "now", "change", "worse", "better", ""]
    return Table(headings, rows, "<>>>>>><", f"Slices of {task.task}")


def confusion(metric: MetricResult) -> Table:
    """A row for each expected class and a column for each given one, with the changes."""
    cells = {(one.expected, one.given): one for one in metric.confusion}
    expected = sorted({name for name, _ in cells})
    given = [*expected, *sorted({name for _, name in cells}.difference(expected))]
    label = f"Confusion table of {metric.name}"
    if len(given) > MOST_CLASSES:
        return _mistakes(metric, label)
    rows = [
        [_name(right), *(_rows(cells.get((right, said)), metric) for said in given)]
        for right in expected
    ]
    return Table(["expected / given", *map(_name, given)], rows, "<" + ">" * len(given), label)


def _mistakes(metric: MetricResult, label: str) -> Table:
    """For more classes than fit across: the mistakes that grew most."""
    wrong = [one for one in metric.confusion if one.expected != one.given]
    wrong.sort(key=lambda one: (one.baseline - one.candidate, -one.candidate))
    rows = [[_name(one.expected), _name(one.given), _rows(one, metric)] for one in wrong]
    return Table(["expected", "given", "rows"], rows[:MISTAKES_SHOWN], "<<>", label)


def _name(name: str) -> str:
    return one_line(name, 24) or NO_CLASS


def _rows(cell: Confusion | None, metric: MetricResult) -> str:
    """`8 (+8)`. A mean over epochs need not be whole."""
    if cell is None:
        return "0"
    change = 0 if metric.baseline is None else round(cell.candidate - cell.baseline, 1)
    return f"{round(cell.candidate, 1):,g}" + f" ({change:+,g})" * bool(change)
