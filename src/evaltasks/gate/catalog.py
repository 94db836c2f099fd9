"""Which metrics a run has, and which of them the policy has the gate hold."""

from collections.abc import Iterator
from dataclasses import replace

from evaltasks.common.policy import EVERY_TAG, MetricRule, TaskEntry
from evaltasks.gate.metric import Metric, Summary
from evaltasks.gate.use import USES
from evaltasks.record.metric import Scale, scale_of
from evaltasks.record.run import Run

MACRO_F1 = "macro_f1"
USUAL_HIGHS = (1.0, 100.0)
"""Of a figure that has no range: it is mostly a share or a percentage."""


def metric_names(run: Run) -> list[str]:
    """The metrics of quality that ran. Those of `USES` can be asked of any run."""
    return [*run.measured, *classifiers(run)]


def classifiers(run: Run) -> dict[str, str]:
    """Each macro-F1, with the score whose classes it is made from."""
    scores = {name for row in run.rows.values() for one in row.attempts for name in one.classes}
    names = {
        MACRO_F1 if name == "accuracy" else f"{name}/{MACRO_F1}": name
        for name in run.measured
        if name in scores
    }
    return {name: score for name, score in names.items() if name not in run.metrics}


def metric_named(
    name: str, run: Run, entry: TaskEntry | None = None, baseline: Run | None = None
) -> Metric:
    """What is known of a scorer comes from the run, since an old baseline stored less."""
    rules = entry.metrics if entry else {}
    rule = rules.get(name, MetricRule())
    if name in USES and name not in run.metrics:
        use, scale = USES[name], Scale(rule.better or "lower")
        return Metric(name, scale, None, use, "quantile" if use.quantile else "mean", rule)
    if name not in run.metrics:
        score, scale = classifiers(run)[name], Scale(rule.better or "higher", (0.0, 1.0))
        return Metric(name, scale, score, None, "macro_f1", rule)
    info, sides = run.metrics[name], [side for side in (run, baseline) if side]
    if info.kind == "reduced" and info.source in run.metrics:
        inherited = scale_of(run.metrics[info.source], rules.get(info.source))
        info = replace(info, better=inherited.better, range=info.range or inherited.range)
    figure = any(side.metrics.get(name, info).kind == "figure" for side in sides)
    scale, ends = _with_ends(scale_of(info, rule), name, sides, figure)
    # The rows' mean gives way to what the task makes of them, once the baseline has that too.
    replaced = baseline is not None and any(
        other.source == name and other.kind != "reduced" and own in baseline.metrics
        for own, other in run.metrics.items()
    )
    compared = info.declared or name in rules or not replaced
    ratio = info.kind == "rate" and baseline is not None and _on_other_rows(name, run, baseline)
    summary: Summary = "figure" if figure else "ratio" if ratio else "mean"
    columns = tuple(dict.fromkeys([*(entry.slices if entry else ()), *info.slices]))
    return Metric(
        name, scale, name, None, summary, rule, None, ends, info.source, compared, columns
    )


def gated_metrics(run: Run, entry: TaskEntry, baseline: Run | None = None) -> Iterator[Metric]:
    """Every metric of quality is gated. The policy refines that, and adds tags, time and cost."""
    known = metric_names(run)
    named = [name for name, _, _ in entry.rules() if name in USES and name not in run.metrics]
    whole = {name: metric_named(name, run, entry, baseline) for name in [*known, *named]}
    tagged = list(_on_tags(whole, run, entry))
    for name, metric in whole.items():
        if name in known or name in entry.metrics:
            ruled = (one.tag for one in tagged if one.name == name and one.compared)
            yield replace(metric, ruled_tags=frozenset(filter(None, ruled)))
    yield from tagged


def _on_tags(whole: dict[str, Metric], run: Run, entry: TaskEntry) -> Iterator[Metric]:
    for name, tag, rule in entry.rules():
        if tag is None or name not in whole:
            continue
        metric = whole[name]
        if not metric.scale.better:
            metric = replace(
                metric, scale=replace(metric.scale, better=scale_of(None, rule).better)
            )
        if tag != EVERY_TAG:
            yield replace(metric, rule=rule, tag=tag, compared=True)
            continue
        # Every tag is tested as a slice already. A test of each at the tolerance is asked for.
        compared = bool(metric.use) or (rule.tolerance, rule.hard_limit) != (None, None)
        tags = {
            tag for row in run.rows.values() if metric.value(row) is not None for tag in row.tags
        }
        for each in sorted(tags):
            if name not in entry.tags.get(each, {}):
                yield replace(metric, rule=rule, tag=each, compared=compared)


def _on_other_rows(name: str, run: Run, baseline: Run) -> bool:
    """Whether a row counts towards the metric on one side only."""
    pairs = ((baseline.rows[row.id], row) for row in run.rows.values() if row.id in baseline.rows)
    return name in baseline.metrics and any(
        (was.score(name) is None) != (now.score(name) is None) for was, now in pairs
    )


def _with_ends(
    scale: Scale, name: str, sides: list[Run], figure: bool
) -> tuple[Scale, tuple[float, float]]:
    """Scores that are all 0 or 1 have that range."""
    if scale.range:
        return scale, scale.range
    attempts = (one for side in sides for row in side.rows.values() for one in row.attempts)
    seen = {v for one in attempts if not one.failure and (v := one.scores.get(name)) is not None}
    if figure:
        highest = max(map(abs, seen), default=0.0)
        return scale, (0.0, next((high for high in USUAL_HIGHS if highest <= high), highest))
    if seen <= {0.0, 1.0}:
        return replace(scale, range=(0.0, 1.0)), (0.0, 1.0)
    return scale, (min(seen), max(seen))
