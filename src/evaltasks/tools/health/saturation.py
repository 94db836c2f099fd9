"""Metrics and rows that no longer tell a better system from this one."""

from collections.abc import Iterator
from statistics import fmean

from evaltasks.common.wording import amount, count, some
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.tools.health.result import Check, Records, finding

NEAR_AN_END = 0.05
MOST_PERFECT_ROWS = 0.90
MOST_HOPELESS_ROWS = 0.20
GUARDS = {LEAK_METRIC, "json_schema", "max_length", "invented_numbers", "refusal"}
"""These are meant to stand at 1, as is a metric with a floor near it."""
HARDER_ROWS = "Add harder rows, such as failures from production, so that a gain can show"


def check_saturation(records: Records) -> Iterator[Check]:
    means = {}
    for metric in records.baseline.measured:
        scores = records.baseline.unit_scores(metric)
        guard = metric in GUARDS or (records.rule(metric).floor or 0) >= 1 - NEAR_AN_END
        if scores and not guard and 0 <= min(scores) <= max(scores) <= 1:
            means[metric] = fmean(scores)
    if not means:
        cause = "each metric is a guard, or not on a scale from 0 to 1"
        yield Check("saturated_metric", "not_applicable", cause)
        return
    for metric, mean in means.items():
        top, bottom = mean >= 1 - NEAR_AN_END, mean <= NEAR_AN_END
        summary = amount(mean) + ", with no room to rise" * top + ", with no room to fall" * bottom
        action = HARDER_ROWS if top else "Check the scorer and what the rows expect"
        yield finding("saturated_metric", top or bottom, summary, action, metric, mean=mean)
    yield _rows(records, list(means))


def _rows(records: Records, metrics: list[str]) -> Check:
    seen: dict[str, set[float]] = {}
    runs = records.runs
    for run in runs:
        alike = [metric for metric in metrics if records.scores_alike(run, metric)]
        for row in run.rows.values():
            known = records.baseline.rows.get(row.id)
            if (
                known
                and known.hash == row.hash
                and (v := [x for m in alike for x in row.values(m)])
            ):
                seen.setdefault(row.id, set()).update(v)
    perfect = sorted(row for row, values in seen.items() if values == {1})
    hopeless = sorted(row for row, values in seen.items() if values == {0})
    too_easy = len(perfect) > MOST_PERFECT_ROWS * len(seen)
    return finding(
        "saturated_rows",
        too_easy or len(hopeless) > MOST_HOPELESS_ROWS * len(seen),
        f"in {count(len(runs), 'run')}, {len(perfect):,} of {count(len(seen), 'row')} always "
        f"score 1 and {len(hopeless):,} always 0" + (f" ({some(hopeless)})" if hopeless else ""),
        HARDER_ROWS if too_easy else "A row at 0 can catch no drop: check what these rows expect",
        rows=len(seen),
        always_one=perfect,
        always_zero=hopeless,
    )
