"""Metrics and rows that no longer tell a better system from this one."""

from collections.abc import Iterator

from evaltasks.common.wording import amount, count, some
from evaltasks.gate.metric import Metric
from evaltasks.gate.summaries import level_of
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.tools.health.result import Check, Records, finding
from evaltasks.tools.health.shares import ends_of, share_of

NEAR_AN_END = 0.05
MOST_PERFECT_ROWS = 0.90
MOST_HOPELESS_ROWS = 0.20
GUARDS = {LEAK_METRIC, "json_schema", "max_length", "invented_numbers", "refusal"}
"""These are meant to stand at their best, as is a metric with a floor or ceiling near it."""
HARDER_ROWS = "Add harder rows, such as failures from production, so that a gain can show"


def check_saturation(records: Records) -> Iterator[Check]:
    levels = [
        (metric, level)
        for metric in records.metrics.values()
        if not _is_guard(metric) and ends_of(metric)
        if (level := level_of(metric, records.baseline.rows.values())) is not None
    ]
    if not levels:
        yield Check("saturated_metric", "not_applicable", "each metric is a guard, or has no range")
        return
    for metric, mean in levels:
        share = share_of(metric, mean)
        best, worst = share >= 1 - NEAR_AN_END, share <= NEAR_AN_END
        top, bottom = (best, worst) if metric.scale.sign > 0 else (worst, best)
        summary = amount(mean) + ", with no room to rise" * top + ", with no room to fall" * bottom
        action = HARDER_ROWS if best else "Check the scorer and what the rows expect"
        yield finding("saturated_metric", best or worst, summary, action, metric.name, mean=mean)
    if means := [metric for metric, _ in levels if metric.by_row]:
        yield _rows(records, means)


def _is_guard(metric: Metric) -> bool:
    bound = metric.rule.floor if metric.scale.sign > 0 else metric.rule.ceiling
    return metric.name in GUARDS or (
        bound is not None and share_of(metric, bound) >= 1 - NEAR_AN_END
    )


def _rows(records: Records, metrics: list[Metric]) -> Check:
    seen: dict[str, set[float]] = {}
    runs = records.runs
    for run in runs:
        alike = [metric for metric in metrics if records.scores_alike(run, metric.name)]
        for row in run.rows.values():
            known = records.baseline.rows.get(row.id)
            shares = [share_of(m, value) for m in alike for value in m.values(row.attempts)]
            if shares and known and known.hash == row.hash:
                seen.setdefault(row.id, set()).update(shares)
    perfect = sorted(row for row, values in seen.items() if values == {1})
    hopeless = sorted(row for row, values in seen.items() if values == {0})
    plain = all(share_of(metric, 0) == 0 and share_of(metric, 1) == 1 for metric in metrics)
    top, bottom = ("1", "0") if plain else ("the best", "the worst")
    too_easy = len(perfect) > MOST_PERFECT_ROWS * len(seen)
    return finding(
        "saturated_rows",
        too_easy or len(hopeless) > MOST_HOPELESS_ROWS * len(seen),
        f"in {count(len(runs), 'run')}, {len(perfect):,} of {count(len(seen), 'row')} always "
        f"score {top} and {len(hopeless):,} always {bottom}"
        + (f" ({some(hopeless)})" if hopeless else ""),
        HARDER_ROWS
        if too_easy
        else f"A row at {bottom} can catch no drop: check what these rows expect",
        rows=len(seen),
        always_one=perfect,
        always_zero=hopeless,
    )
