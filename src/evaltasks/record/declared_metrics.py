"""What a task declares beyond its scores: epoch reducers, and metrics over the whole set.

Both are taken as Inspect logged them, so reading a log runs none of the task's code.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from inspect_ai.log import EvalLog, EvalMetric, EvalScore

from evaltasks.common.hashing import digest
from evaltasks.record.log_metrics import LogMetrics, number_of
from evaltasks.record.metric import Kind, MetricInfo
from evaltasks.record.run import RowRecord, Run
from evaltasks.record.stamp import KEY

MEANS = ("mean", "accuracy")
SPREADS = ("stderr", "bootstrap_stderr", "bootstrap_std", "std", "var", "ci", "ci_wilson")
COUNTING_REDUCERS = ("at_least_", "pass_at_", "pass_k_")
"""They give a share, whatever the range of the scores."""
LOWER_IS_BETTER = ("perplexity_per_token", "perplexity_per_seq")


@dataclass
class Figure:
    """One number of a log's results."""

    score: EvalScore
    key: str
    logged: EvalMetric

    @property
    def function(self) -> str:
        return self.logged.group or self.logged.name

    @property
    def suffix(self) -> str:
        return _suffix(self.score.reducer)

    @property
    def is_mean(self) -> bool:
        inner = self.logged.params.get("agg") if self.function == "aggregate" else None
        if isinstance(inner, dict):
            return inner.get("name") in MEANS and not inner.get("params")
        return self.function in MEANS and not self.logged.params

    @property
    def is_own(self) -> bool:
        """Neither a mean, nor its spread, nor a part of `grouped`, whose groups are slices."""
        if self.function == "grouped":
            inner = self.logged.params.get("metric") or {}
            overall = self.key == self.logged.params.get("all_label", "all")
            plain = inner.get("name") in MEANS and self.logged.params.get("all") != "groups"
            return overall and not plain and inner.get("name") not in SPREADS
        ours = self.function.rpartition("/")[2] == "macro_f1" and self.score.scorer.startswith(
            "classification"
        )
        return not (self.is_mean or self.function in SPREADS or ours)


def figures_of(log: EvalLog) -> Iterator[Figure]:
    for score in log.results.scores if log.results else ():
        yield from (Figure(score, key, logged) for key, logged in score.metrics.items())


def add_declared(run: Run, log: EvalLog, names: LogMetrics) -> None:
    """Adds the reducers and the task's own metrics to the run, and notes Inspect's figures."""
    _add_reducers(run, log, names)
    figures = [(one, _source(one, run, names)) for one in figures_of(log)]
    sourced = [(one, source) for one, source in figures if source in run.measured]
    averaged = {source for one, source in sourced if one.is_mean or one.function == "grouped"}
    # How often each grade comes up says nothing that the mean of the grades does not.
    own = [
        (one, source)
        for one, source in sourced
        if one.is_own and not (one.function == "frequency" and _has_numbers(run, source))
    ]
    for one, source in sourced:
        _note(one, source, run)
    taken = Counter([*run.metrics, *(one.key + one.suffix for one, _ in own)])
    for one, source in own:
        name = one.key + one.suffix
        _add_own(run, name if taken[name] == 1 else f"{source}/{name}", one, source)
    for source in dict.fromkeys(source for _, source in own):
        if not _has_numbers(run, source):
            _remove(run, source)
        elif source not in averaged and names.is_foreign(source):
            run.metrics[source] = replace(run.metrics[source], declared=False)


def _add_reducers(run: Run, log: EvalLog, names: LogMetrics) -> None:
    for reduction in log.reductions or ():
        if not (suffix := _suffix(reduction.reducer)):
            continue
        reduced: dict[str, dict[str, float | None]] = {}
        for score in reduction.samples:
            values = score.value if isinstance(score.value, Mapping) else {None: score.value}
            for key, value in values.items():
                source = names.made_by(reduction.scorer, key, run)
                reduced.setdefault(source, {})[str(score.sample_id)] = number_of(value)
        for source, by_row in reduced.items():
            if source in run.measured and any(value is not None for value in by_row.values()):
                _add_reduced(run, source, suffix, by_row)


def _add_reduced(run: Run, source: str, suffix: str, by_row: dict[str, float | None]) -> None:
    info = _derived(run.metrics[source], source, "reduced", suffix)
    info = replace(info, better=run.metrics[source].better, range=run.metrics[source].range)
    if suffix[1:].startswith(COUNTING_REDUCERS):
        info = replace(info, range=(0.0, 1.0))
    run.metrics[source + suffix] = info

    def value(row: RowRecord) -> float | None:
        given, failed = by_row.get(row.id), any(one.failure for one in row.attempts)
        return info.on_failure if given is None and failed else given

    _give(run, source + suffix, value, lambda row: any(source in a.scores for a in row.attempts))


def _add_own(run: Run, name: str, figure: Figure, source: str) -> None:
    rates: dict[str, float] | None = (figure.logged.metadata or {}).get(KEY)
    settings = [figure.function, figure.logged.params, name]
    info = _derived(run.metrics[source], source, "rate" if rates else "figure", settings)
    if figure.function in LOWER_IS_BETTER:
        info = replace(info, better="lower")
    run.metrics[name], value = info, float(figure.logged.value)
    if rates:
        _give(run, name, lambda row: rates[row.id], lambda row: row.id in rates)
    elif math.isfinite(value):
        _give(run, name, lambda _: value, lambda _: True)
    else:
        run.metrics[name] = replace(info, not_run="the task's function gave no number")


def _note(figure: Figure, source: str, run: Run) -> None:
    """What Inspect shows of a metric that we work out ourselves, and how the task groups it."""
    info, value = run.metrics[source], figure.logged.value
    if figure.function == "grouped" and (column := figure.logged.params.get("group_key")):
        run.metrics[source] = replace(info, slices=tuple(dict.fromkeys([*info.slices, column])))
    elif not (figure.is_own or figure.function in SPREADS) and number_of(value) is not None:
        run.inspect_figures[(source if figure.is_mean else figure.key) + figure.suffix] = value


def _source(figure: Figure, run: Run, names: LogMetrics) -> str:
    """The score that it is made from."""
    score = figure.score
    key = figure.logged.params.get("key") if figure.function == "aggregate" else score.name
    return names.made_by(score.scorer, None if key == score.scorer else key, run)


def _derived(info: MetricInfo, source: str, kind: Kind, settings: object) -> MetricInfo:
    definition = digest([info.definition, settings], 12)
    return MetricInfo(definition, info.judged, info.judge, kind=kind, source=source)


def _give(
    run: Run,
    name: str,
    value: Callable[[RowRecord], float | None],
    applies: Callable[[RowRecord], bool],
) -> None:
    for row in filter(applies, run.rows.values()):
        for attempt in row.attempts:
            attempt.scores[name] = value(row)


def _has_numbers(run: Run, metric: str) -> bool:
    attempts = (one for row in run.rows.values() for one in row.attempts if not one.failure)
    return any(one.scores.get(metric) is not None for one in attempts)


def _remove(run: Run, metric: str) -> None:
    """A scorer that gives labels is gated through the metrics that count them."""
    del run.metrics[metric]
    for row in run.rows.values():
        for attempt in row.attempts:
            attempt.scores.pop(metric, None)


def _suffix(reducer: str | None) -> str:
    return "" if reducer in (None, "mean") else f"/{reducer}"
