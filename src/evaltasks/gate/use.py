"""What answering takes: time, tokens, steps and money. Lower is better."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np

from evaltasks.common.policy import TaskEntry
from evaltasks.gate.metric_result import Unit
from evaltasks.record.run import RowRecord, Run


@dataclass(frozen=True)
class Use:
    field: Literal["seconds", "first_token", "usd", "tokens", "steps"]
    """Of an attempt."""
    unit: Unit
    origin: str
    """Where a run gets it from."""
    quantile: float | None = None
    """None for the mean."""

    def value(self, row: RowRecord) -> float | None:
        given = [value for one in row.attempts if (value := getattr(one, self.field)) is not None]
        return fmean(given) if given else None


_TIMED = "A system is timed when it is asked, which recorded answers are not"
_STREAMED = "It is measured on a system that streams its answer"
USES = {
    "latency_p50": Use("seconds", "seconds", _TIMED, 0.5),
    "latency_p95": Use("seconds", "seconds", _TIMED, 0.95),
    "first_token_p50": Use("first_token", "seconds", _STREAMED, 0.5),
    "first_token_p95": Use("first_token", "seconds", _STREAMED, 0.95),
    "cost": Use(
        "usd", "usd", "A cost comes from the reply's `cost`, or from the model's price (`prices`)"
    ),
    "tokens": Use("tokens", "count", "Tokens come from the reply's `usage`, or from model calls"),
    "steps": Use("steps", "count", "Steps are the model calls and tool calls of a row"),
}
TOLERANCE = 0.20
"""The default, as a share of the baseline's value."""
WATCHED = ("latency_p50", "tokens", "cost")
"""A report says when these have grown, gated or not."""


def typical_use(run: Run) -> dict[str, float]:
    """The watched figures that the run measured."""
    typical = {}
    for name in WATCHED:
        use = USES[name]
        if values := [value for row in run.rows.values() if (value := use.value(row)) is not None]:
            figure = np.quantile(values, use.quantile) if use.quantile else fmean(values)
            typical[name] = float(f"{figure:.3g}")
    return typical


def with_use_to_keep(run: Run, entry: TaskEntry) -> Run:
    """The run as a baseline keeps it.

    Times and costs differ in every run, so rows keep only those that the policy gates. The run
    as a whole keeps its typical ones.
    """
    gated = {USES[metric].field for metric, _, _ in entry.rules() if metric in USES}
    dropped = dict.fromkeys({use.field for use in USES.values()} - gated)
    rows = {
        row.id: replace(row, attempts=[replace(one, **dropped) for one in row.attempts])  # type: ignore[arg-type]
        for row in run.rows.values()
    }
    return replace(run, rows=rows, typical_use=typical_use(run))
