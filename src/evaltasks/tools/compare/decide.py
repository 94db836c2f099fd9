"""From runs to a decision. Nothing here reads a file or calls a model."""

from collections.abc import Iterator, Mapping

from evaltasks.common.policy import Policy
from evaltasks.common.wording import count, some
from evaltasks.record.run import Run
from evaltasks.report.phrases import not_run
from evaltasks.tools.compare.differences import differences_of, mark_beaten
from evaltasks.tools.compare.people import estimate_people
from evaltasks.tools.compare.ranking import metrics_of, standing_of
from evaltasks.tools.compare.result import PEOPLE, Decision, Standing
from evaltasks.tools.labels.file import Labels


def decide(runs: Mapping[str, Run], labels: Labels, policy: Policy) -> Decision:
    """`runs` are by name, on the same rows."""
    records = list(runs.values())
    metrics = metrics_of(records, policy)
    standings = [standing_of(name, run, metrics) for name, run in runs.items()]
    differences = differences_of(runs, metrics, policy.alpha)
    mark_beaten(standings, differences, metrics)
    for standing, run in zip(standings, records, strict=True):
        if PEOPLE not in standing.metrics and (estimate := estimate_people(run, labels)):
            standing.metrics[PEOPLE], standing.people_estimated = estimate, True
    return Decision(
        some(dict.fromkeys(run.task for run in records)),
        len(records[0].rows),
        policy.alpha,
        standings,
        differences,
        notes=list(_notes(standings, records)),
        scales={metric.name: metric.scale for metric in metrics},
        records=records,
    )


def _notes(standings: list[Standing], runs: list[Run]) -> Iterator[str]:
    yield from not_run({n: m.not_run for run in runs for n, m in run.metrics.items() if m.not_run})
    for standing, run in zip(standings, runs, strict=True):
        if standing.failed:
            yield f"{standing.name} failed {count(standing.failed, 'time')}, which scores zero."
        for metric in run.measured:
            rows = run.rows.values()
            lost = sum(metric in row.attempts[0].scores and not row.values(metric) for row in rows)
            if lost:
                yield f"{standing.name} has {count(lost, 'row')} unscored on {metric}."
        if standing.people_estimated:
            labels = count(standing.metrics[PEOPLE].rows, "label")
            yield f"People's score for {standing.name} is estimated from {labels}, and not tested."
