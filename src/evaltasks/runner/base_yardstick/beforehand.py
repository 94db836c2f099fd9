"""What can be refused as soon as a task has loaded, before any money is spent."""

from dataclasses import replace

from inspect_ai import Task

from evaltasks.common.inspect_quirks import registered_as
from evaltasks.gate.yardstick_diff import difference
from evaltasks.gate.yardstick_losses import lost_rows, missing_metric, smaller_tier
from evaltasks.record.run import Run
from evaltasks.record.scorer_call import ScorerCall
from evaltasks.runner.evaluate import number_rows
from evaltasks.runner.rows import dataset_of, row_of
from evaltasks.scorers.wrapper import measure_of


def outline_of(loaded: Task, baseline: Run) -> Run:
    """A run of the task as far as it is known by now: its rows, and our scorers' metrics."""
    scorers = loaded.scorer or ()
    measures = filter(None, map(measure_of, scorers))
    outline = Run(baseline.task, dataset=dataset_of(loaded), format=baseline.format)
    outline.metrics = {measure.name: measure.info() for measure in measures}
    outline.scorers = [ScorerCall(info.name, {}) for info in map(registered_as, scorers) if info]
    same_set = replace(outline.dataset, sources=None) == replace(baseline.dataset, sources=None)
    if same_set and outline.dataset.path and len(loaded.dataset) == len(baseline.rows):
        outline.rows = baseline.rows
    else:
        number_rows(loaded)
        outline.rows = {row.id: row for row in map(row_of, loaded.dataset)}
    return outline


def losses(outline: Run, baseline: Run, asked_tier: str | None, rules_only: bool) -> list[str]:
    found = list(smaller_tier(outline, asked_tier))
    if outline.rows is not baseline.rows:
        found += lost_rows(baseline, difference(baseline, outline))
    # Only our scorers tell their metrics' names before they have run.
    if len(outline.metrics) == len(outline.scorers):
        due = (
            n for n, m in baseline.metrics.items() if not (m.source or (m.judged and rules_only))
        )
        found += (missing_metric(name) for name in due if name not in outline.metrics)
    return found
