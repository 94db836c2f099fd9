"""The gate's rule for Python callers."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.heap import building
from evaltasks.common.policy import Better, MetricRule, Policy
from evaltasks.common.validation import explain
from evaltasks.gate.result import Comparison, TaskResult
from evaltasks.gate.verdict import gate
from evaltasks.record.metric import MetricInfo, scale_of
from evaltasks.record.run import Attempt, RowRecord, Run

Scores = Mapping[str, Iterable[float | None]]
TASK = "scores"


@building()
def decide(
    baseline: Scores,
    candidate: Scores,
    *,
    better: Better | None = None,
    range: tuple[float, float] | None = None,
    **policy: Any,
) -> TaskResult:
    """The gate's verdict on two sets of scores.

    Args:
        baseline: Each metric's scores. None or NaN is unscored.
        candidate: The same after the change, in the same row order.
        better: Whether `higher` or `lower` values are better. By default higher, but for a
            metric that has only a ceiling.
        range: The lowest and the highest score. By default 0 to 1, if all scores lie there.
        **policy: The policy's keys, such as `tolerance=0.03`. Under `metrics`, one metric can
            have its own: `metrics={"toxicity": {"better": "lower"}}`.
    """
    entry = {"metrics": policy.pop("metrics", None)}
    try:
        rules = Policy.model_validate({**policy, "tasks": {TASK: entry}})
        common, own = MetricRule(better=better, range=range), rules.entry(TASK).metrics
    except ValidationError as error:
        raise UserError(explain(error).removeprefix(f"tasks.{TASK}.")) from None
    before, after = _columns(baseline), _columns(candidate)
    infos = {
        name: _info(common, own.get(name), before.get(name, []) + after.get(name, []))
        for name in before | after
    }
    errors = [
        f"{name} has {len(scores):,} scores in the baseline and {len(after[name]):,} now"
        for name, scores in before.items()
        if name in after and len(after[name]) != len(scores)
    ]
    comparison = Comparison(TASK, _run(after, infos), _run(before, infos), errors)
    return gate([comparison], rules).tasks[0]


def _info(common: MetricRule, rule: MetricRule | None, scores: list[float | None]) -> MetricInfo:
    shares = all(score is None or 0 <= score <= 1 for score in scores)
    better = common.better or scale_of(None, rule).better or "higher"
    return MetricInfo(better=better, range=common.range or ((0.0, 1.0) if shares else None))


def _columns(scores: Scores) -> dict[str, list[float | None]]:
    return {
        name: [float(v) if v is not None and math.isfinite(v) else None for v in values]
        for name, values in scores.items()
    }


def _run(columns: dict[str, list[float | None]], infos: dict[str, MetricInfo]) -> Run:
    run = Run(TASK, metrics={name: infos[name] for name in columns})
    for name, values in columns.items():
        for index, value in enumerate(values):
            if (row_id := str(index)) not in run.rows:
                run.rows[row_id] = RowRecord(row_id, attempts=[Attempt()])
            run.rows[row_id].attempts[0].scores[name] = value
    return run
