"""One run's line of the table."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from evaltasks.record.run import Attempt, Run
from evaltasks.stats.intervals import difference_interval, share_interval
from evaltasks.tools.compare.result import Figure, Standing


def standing_of(name: str, run: Run) -> Standing:
    attempts = [one for row in run.rows.values() for one in row.attempts]
    answered = [one for one in attempts if not one.failure]
    standing = Standing(
        name,
        _metrics(run),
        longest_answer=max((len(one.answer) for one in answered if one.answer), default=None),
        usd_per_answer=_usd(answered, run),
        failed=len(attempts) - len(answered),
        model=run.system.model,
        model_digest=run.system.model_digest,
        logs=run.logs,
    )
    if seconds := _of_all([one.seconds for one in answered]):
        standing.median_seconds, standing.p95_seconds = np.quantile(seconds, [0.5, 0.95]).tolist()
    # A run that went on after a stop does not know the tokens of the replies that it had kept.
    if (usage := run.system_usage).tokens and len(answered) > usage.saved:
        standing.tokens_per_answer = usage.tokens / (len(answered) - usage.saved)
    return standing


def figure_of(scores: Sequence[float], rows: int) -> Figure:
    """`scores` has one value for each independent unit."""
    mean = fmean(scores)
    if all(0 <= score <= 1 for score in scores):
        return Figure(mean, *share_interval(mean, len(scores)), rows)
    low, high = difference_interval([score - mean for score in scores])
    return Figure(mean, mean + low, mean + high, rows)


def _metrics(run: Run) -> dict[str, Figure]:
    return {
        metric: figure_of(scores, sum(bool(row.values(metric)) for row in run.rows.values()))
        for metric in run.measured
        if (scores := run.unit_scores(metric))
    }


def _usd(answered: list[Attempt], run: Run) -> float | None:
    if costs := _of_all([one.usd for one in answered]):
        return fmean(costs)
    usage = run.system_usage  # under one of Inspect's own solvers there is only the total
    if usage.calls and answered and not usage.unpriced and all(a.usd is None for a in answered):
        return usage.usd / len(answered)
    return None


def _of_all(values: list[float | None]) -> list[float]:
    """Empty unless every one is known."""
    known = [value for value in values if value is not None]
    return known if len(known) == len(values) else []
