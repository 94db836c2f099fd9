"""One run's line of the table."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from evaltasks.common.policy import Policy
from evaltasks.gate.catalog import metric_named, metric_names
from evaltasks.gate.metric import Metric
from evaltasks.gate.summaries import level_of
from evaltasks.record.run import Attempt, Run
from evaltasks.stats.intervals import Interval, difference_interval, share_interval
from evaltasks.tools.compare.result import Figure, RunSummary


def metrics_of(runs: Iterable[Run], policy: Policy) -> list[Metric]:
    """Those that the gate would compare, each as the run with its widest scores has it."""
    found: dict[str, list[Metric]] = {}
    for run in runs:
        for name in metric_names(run):
            found.setdefault(name, []).append(metric_named(name, run, policy.entry(run.task), run))
    metrics = (max(same, key=lambda m: (m.summary == "figure", m.span)) for same in found.values())
    return [metric for metric in metrics if metric.compared]


def summarise(name: str, run: Run, metrics: Sequence[Metric]) -> RunSummary:
    attempts = [one for row in run.rows.values() for one in row.attempts]
    answered = [one for one in attempts if not one.failure]
    run_summary = RunSummary(
        name,
        {metric.name: figure for metric in metrics if (figure := _figure(metric, run))},
        longest_answer=max((len(one.answer) for one in answered if one.answer), default=None),
        usd_per_answer=_usd(answered, run),
        failed=len(attempts) - len(answered),
        model=run.system.model,
        model_digest=run.system.model_digest,
        logs=run.logs,
    )
    if seconds := _of_all([one.seconds for one in answered]):
        run_summary.median_seconds, run_summary.p95_seconds = np.quantile(
            seconds, [0.5, 0.95]
        ).tolist()
    # A run that went on after a stop does not know the tokens of the replies that it had kept.
    if (usage := run.system_usage).tokens and len(answered) > usage.saved:
        run_summary.tokens_per_answer = usage.tokens / (len(answered) - usage.saved)
    return run_summary


def figure_of(scores: Sequence[float], rows: int, ends: Interval = (0.0, 1.0)) -> Figure:
    """`scores` has one value for each independent unit."""
    mean, (least, most) = fmean(scores), ends
    if least <= min(scores) <= max(scores) <= most:
        share = min(1.0, max(0.0, (mean - least) / (most - least)))
        low, high = (least + end * (most - least) for end in share_interval(share, len(scores)))
        return Figure(mean, low, high, rows)
    low, high = difference_interval([score - mean for score in scores])
    return Figure(mean, mean + low, mean + high, rows)


def _figure(metric: Metric, run: Run) -> Figure | None:
    units: dict[object, list[float]] = {}
    for row in run.rows.values() if has(run, metric) else ():
        if (value := metric.value(row)) is not None:
            units.setdefault(row.unit, []).append(value)
    rows = sum(map(len, units.values()))
    if rows and metric.by_row:
        return figure_of(list(map(fmean, units.values())), rows, metric.scale.range or (0.0, 1.0))
    level = level_of(metric, run.rows.values()) if rows else None
    return None if level is None else Figure(level, None, None, rows)


def has(run: Run, metric: Metric) -> bool:
    """`--rules-only` takes a judged metric from the run, and leaves its scores on the rows."""
    return metric.score in run.measured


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
