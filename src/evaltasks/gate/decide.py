"""The gate's rule for Python callers."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from evaltasks.common.heap import building
from evaltasks.common.policy import Policy
from evaltasks.gate.result import Comparison, TaskResult
from evaltasks.gate.verdict import gate
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Attempt, RowRecord, Run

Scores = Mapping[str, Iterable[float | None]]
TASK = "scores"


@building()
def decide(baseline: Scores, candidate: Scores, **policy: Any) -> TaskResult:
    """Each argument maps a metric to its scores, in the same row order. None or NaN is unscored.

    Keywords are the policy's, such as `tolerance=0.03` or `metrics={"mrr": {"floor": 0.5}}`.
    """
    entry = {"metrics": policy.pop("metrics", None)}
    rules = Policy.model_validate({**policy, "tasks": {TASK: entry}})
    before, after = _columns(baseline), _columns(candidate)
    errors = [
        f"{name} has {len(scores):,} scores in the baseline and {len(after[name]):,} now"
        for name, scores in before.items()
        if name in after and len(after[name]) != len(scores)
    ]
    return gate([Comparison(TASK, _run(after), _run(before), errors)], rules).tasks[0]


def _columns(scores: Scores) -> dict[str, list[float | None]]:
    return {
        name: [float(v) if v is not None and math.isfinite(v) else None for v in values]
        for name, values in scores.items()
    }


def _run(columns: dict[str, list[float | None]]) -> Run:
    run = Run(TASK, metrics={name: MetricInfo() for name in columns})
    for name, values in columns.items():
        for index, value in enumerate(values):
            if (row_id := str(index)) not in run.rows:
                run.rows[row_id] = RowRecord(row_id, attempts=[Attempt()])
            run.rows[row_id].attempts[0].scores[name] = value
    return run
