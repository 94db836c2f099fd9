"""Each run's quality against its time and cost."""

from collections.abc import Iterator
from string import ascii_uppercase

from evaltasks.report.model import Point, Scatter
from evaltasks.tools.compare.result import Decision
from evaltasks.tools.compare.tables import figure, label


def charts(decision: Decision) -> Iterator[Scatter]:
    """A metric that no run moves would draw a flat line, unless it is all there is."""
    moved = {one.metric for one in decision.differences if one.moved}
    expenses = (
        ("time", "median seconds", "{:.4g}", [run.median_seconds for run in decision.runs], 1),
        ("cost", "1,000 answers", "${:.4g}", [run.usd_per_answer for run in decision.runs], 1000),
        ("tokens", "tokens an answer", "{:.4g}", [r.tokens_per_answer for r in decision.runs], 1),
    )
    # Local models cost nothing, and then tokens say more.
    known = [expense for expense in expenses if any(expense[3])][:2]
    for metric in [name for name in decision.metrics if name in moved] or decision.metrics[:1]:
        for what, unit, form, values, factor in known:
            points = [
                Point(
                    value * factor,
                    one.mean,
                    one.interval,
                    f"{run.name}: {figure(one)}",
                    letter,
                    hollow=bool(run.beaten_by),
                )
                for letter, run, value in zip(ascii_uppercase, decision.runs, values, strict=False)
                if value is not None and (one := run.metrics.get(metric))
            ]
            yield Scatter(f"{label(metric, decision)} against {what}", points, unit, form)
