"""Works out what each row adds to a task's own metric, while the task's function is at hand.

Most such metrics are rates: the mean of what the function gives each row alone. With those values
in the log, the gate tests the metric row by row, on any part of the rows, with none of its code.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from statistics import fmean
from typing import Any

from inspect_ai.log import EvalLog, write_eval_log
from inspect_ai.scorer import SampleScore, Score
from inspect_ai.util import registry_create

from evaltasks.record.declared_metrics import Figure, figures_of
from evaltasks.record.log_file import samples_in
from evaltasks.record.log_metrics import number_of
from evaltasks.record.stamp import KEY

ByRow = dict[str, list[SampleScore]]
ROUNDING = 1e-3
"""A task may round its figure."""


def store_rates(log: EvalLog) -> None:
    """Adds them to the header of a log that this process has just written."""
    figures = [one for one in figures_of(log) if one.is_own]
    if log.status != "success" or not figures:
        return
    samples = [(one.id, one.metadata, one.scores or {}) for one in samples_in(log.location)]
    metadata = {str(row_id): columns for row_id, columns, _ in samples}
    for figure in figures:
        scorer, reducer = figure.score.scorer, figure.score.reducer
        reduced = [
            SampleScore(
                score=s, sample_id=s.sample_id, sample_metadata=metadata.get(str(s.sample_id))
            )
            for one in log.reductions or ()
            if (one.scorer, one.reducer) == (scorer, reducer)
            for s in one.samples
        ]
        unreduced = [
            SampleScore(score=scores[scorer], sample_id=row_id, sample_metadata=columns)
            for row_id, columns, scores in samples
            if scorer in scores
        ]
        # A log does not say which of the two the function was given.
        if rates := _rates(figure, scores_by_row(figure, reduced)) or _rates(
            figure, scores_by_row(figure, unreduced)
        ):
            figure.logged.metadata = {**(figure.logged.metadata or {}), KEY: rates}
    if any(KEY in (one.logged.metadata or {}) for one in figures):
        write_eval_log(log, log.location, header_only=True)


def scores_by_row(figure: Figure, scores: list[SampleScore]) -> ByRow:
    """As Inspect passes them: one key's values where it was declared for a key, and no NaN."""
    rows: ByRow = {}
    for one in scores:
        value: Any = one.score.value
        if isinstance(value, Mapping) and figure.score.name != figure.score.scorer:
            value = value.get(figure.score.name)
        if value is not None and not (isinstance(value, float) and math.isnan(value)):
            score: Score = one.score.model_copy(update={"value": value})
            rows.setdefault(str(one.sample_id), []).append(one.model_copy(update={"score": score}))
    return rows


def _rates(figure: Figure, rows: ByRow) -> dict[str, float] | None:
    try:
        function = registry_create("metric", figure.function, **figure.logged.params)
    except Exception:  # it took an argument that a log cannot hold
        return None
    # Inspect passes bare scores to a function that has no type hints.
    forms = (function, lambda scores: function([one.score for one in scores]))
    found = (_checked_rates(partial(_value, form, figure), figure, rows) for form in forms)
    return next(filter(None, found), None)


def _checked_rates(
    value_of: Callable[[list[SampleScore]], float | None], figure: Figure, rows: ByRow
) -> dict[str, float] | None:
    """None unless their mean is the function's value, for all rows and for half of them."""
    rates = {row_id: rate for row_id in rows if (rate := value_of(rows[row_id])) is not None}
    half = sorted(rates, key=rates.__getitem__)[len(rates) // 4 :: 2]
    if not (half and _agree(fmean(rates.values()), figure.logged.value)):
        return None
    of_half = value_of([one for row_id in half for one in rows[row_id]])
    return rates if _agree(fmean(rates[row_id] for row_id in half), of_half) else None


def _value(function: Any, figure: Figure, scores: list[SampleScore]) -> float | None:
    """None where the function has no value, as a rate has none on rows that it leaves out."""
    try:
        value = function(scores)
    except Exception:  # the task's code, on fewer rows than it was written for
        return None
    return number_of(value.get(figure.logged.name, 0) if isinstance(value, Mapping) else value)


def _agree(mean: float, value: float | None) -> bool:
    return value is not None and math.isclose(mean, value, rel_tol=ROUNDING, abs_tol=1e-9)
