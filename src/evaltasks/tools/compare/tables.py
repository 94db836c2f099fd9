"""The comparison's tables."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase

from evaltasks.common.wording import amount, with_interval
from evaltasks.record.metric import Scale
from evaltasks.report.model import Bar, Cell, Table, Tone
from evaltasks.report.phrases import change_of, directed
from evaltasks.tools.compare.result import (
    PEOPLE,
    Decision,
    Difference,
    Figure,
    Pairwise,
    RunSummary,
)

Column = tuple[str, str, Sequence[str | Cell]]
"""Its heading, its side and its cells."""

DIFFERENCES_SHOWN = 40
UNKNOWN = "-"
EXPENSES: dict[str, Callable[[RunSummary], str | None]] = {
    "median": lambda run: _known(run.median_seconds, lambda value: amount(value, "seconds")),
    "p95": lambda run: _known(run.p95_seconds, lambda value: amount(value, "seconds")),
    "longest": lambda run: _known(run.longest_answer, "{:,}".format),
    "tokens": lambda run: _known(run.tokens_per_answer, "{:,.0f}".format),
    "cost/1k": lambda run: _known(run.usd_per_answer, lambda value: amount(value * 1000, "usd")),
}


def runs(decision: Decision) -> Table:
    """On a page, each run has the letter that marks it in the charts."""
    names = []
    for letter, run in zip(ascii_uppercase, decision.runs, strict=False):
        beaten: list[tuple[str, Tone]] = [("beaten", "doubt")] if run.beaten_by else []
        names.append(Cell(run.name, badges=[(letter, "plain"), *beaten]))
    columns = [("run", "<", names), *_summary_columns(decision.runs, decision)]
    if any(run.model_digest for run in decision.runs):
        columns.append(("digest", "<", [run.model_digest or UNKNOWN for run in decision.runs]))
    return _table("Runs", columns)


def differences(decision: Decision) -> Table:
    """The real ones first. Runs that score the same on every row have no line."""
    moved = [one for one in decision.differences if one.moved]
    shown = sorted(moved, key=lambda one: (not one.real, one.p))[:DIFFERENCES_SHOWN]
    heading = ["metric", "ahead", "behind", "by (95% interval)", "better", "worse", "p", "finding"]
    rows: list[list[str | Cell]] = [
        [
            *(label(one.metric, decision), one.ahead, one.behind),
            _difference(one, shown),
            *(f"{one.better:,}", f"{one.worse:,}", _p(one.p_corrected)),
            Cell("real", "good") if one.real else Cell("may be noise", "plain"),
        ]
        for one in shown
    ]
    return Table(heading, rows, "<<<<>>><", "Differences")


def duels(pairwise: Pairwise) -> Table:
    heading = ["a", "b", "a wins", "b wins", "ties", "order decided", "no verdict"]
    heading += ["a's share of wins", "first slot won", "p", "winner"]
    rows = [
        [
            *(duel.a, duel.b),
            *(f"{n:,}" for n in (duel.a_wins, duel.b_wins, duel.ties, duel.order_decided)),
            *(f"{duel.no_verdict:,}", _percent(duel.a_share), _percent(duel.first_slot)),
            _p(duel.p_corrected),
            "error" if duel.error else duel.winner or "not settled",
        ]
        for duel in pairwise.duels
    ]
    return Table(heading, rows, "<<>>>>><<><", "Pairwise")


def cascades(decision: Decision) -> Table:
    blends = [cascade.standing for cascade in decision.cascades]
    columns: list[Column] = [
        ("cascade", "<", [blend.name for blend in blends]),
        ("escalated", "<", [_percent(cascade.escalated) for cascade in decision.cascades]),
    ]
    return _table("Cascade", columns + _summary_columns(blends, decision))


def figure(one: Figure, form: str | Callable[[float], str] = amount) -> str:
    return with_interval(one.mean, *one.interval, form) if one.interval else amount(one.mean)


def label(metric: str, decision: Decision) -> str:
    return directed(metric, decision.scales.get(metric, Scale()).better)


def _difference(one: Difference, shown: Sequence[Difference]) -> str | Cell:
    if one.low is None or one.high is None:
        return amount(one.delta, signed=True)
    ends = [
        end or 0.0
        for other in shown
        if other.metric == one.metric
        for end in (other.low, other.high)
    ]
    bar = Bar(one.delta, (one.low, one.high), (min(0, *ends), max(0, *ends)), [0])
    return Cell(change_of(one.delta, one.low, one.high), bar=bar)


def _table(label: str, columns: Sequence[Column]) -> Table:
    headings, sides, cells = zip(*columns, strict=True)
    return Table(headings, list(zip(*cells, strict=True)), "".join(sides), label)


def _summary_columns(runs: Sequence[RunSummary], decision: Decision) -> list[Column]:
    """A column for each metric and expense that any of these runs has."""
    columns: list[Column] = [
        (label(name, decision), "<", [_score(run, name, decision) for run in runs])
        for name in decision.metrics
        if any(name in run.metrics for run in runs)
    ]
    return columns + [
        (name, ">", [cell(run) or UNKNOWN for run in runs])
        for name, cell in EXPENSES.items()
        if any(map(cell, runs))
    ]


def _score(run: RunSummary, metric: str, decision: Decision) -> str | Cell:
    if not (one := run.metrics.get(metric)):
        return UNKNOWN
    text = "about " * (metric == PEOPLE and run.people_estimated) + figure(one)
    figures = [other.metrics[metric] for other in decision.runs if metric in other.metrics]
    ends = [end for each in figures for end in each.interval or ()]
    ends += decision.scales.get(metric, Scale()).range or (0, 1)
    bar = one.interval and Bar(one.mean, one.interval, (min(ends), max(ends)), under=True)
    return Cell(text, bar=bar)


def _known(value: float | None, spell: Callable[[float], str]) -> str | None:
    return None if value is None else spell(value)


def _percent(share: Figure | None) -> str:
    return figure(share, ".0%") if share else UNKNOWN


def _p(value: float) -> str:
    return f"{value:.0e}" if 0 < value < 0.001 else f"{value:.3f}"
