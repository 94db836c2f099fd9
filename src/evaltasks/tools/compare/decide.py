"""From runs to a decision. Nothing here reads a file or calls a model."""

from collections.abc import Iterator, Mapping

from evaltasks.common.policy import Policy
from evaltasks.common.wording import count, some
from evaltasks.record.run import Run
from evaltasks.report.phrases import not_run
from evaltasks.tools.compare.differences import differences_of, mark_beaten
from evaltasks.tools.compare.people import estimate_people
from evaltasks.tools.compare.ranking import metrics_of, summarise
from evaltasks.tools.compare.result import PEOPLE, Decision, RunSummary
from evaltasks.tools.labels.file import Labels


def decide(runs: Mapping[str, Run], labels: Labels, policy: Policy) -> Decision:
    """`runs` are by name, on the same rows."""
    records = list(runs.values())
    metrics = metrics_of(records, policy)
    run_summaries = [summarise(name, run, metrics) for name, run in runs.items()]
    differences = differences_of(runs, metrics, policy.alpha)
    mark_beaten(run_summaries, differences, metrics)
    for summary, run in zip(run_summaries, records, strict=True):
        if PEOPLE not in summary.metrics and (estimate := estimate_people(run, labels)):
            summary.metrics[PEOPLE], summary.people_estimated = estimate, True
    return Decision(
        some(dict.fromkeys(run.task for run in records)),
        len(records[0].rows),
        policy.alpha,
        run_summaries,
        differences,
        notes=list(_notes(run_summaries, records)),
        scales={metric.name: metric.scale for metric in metrics},
        records=records,
    )


def _notes(run_summaries: list[RunSummary], runs: list[Run]) -> Iterator[str]:
    yield from not_run({n: m.not_run for run in runs for n, m in run.metrics.items() if m.not_run})
    for summary, run in zip(run_summaries, runs, strict=True):
        if summary.failed:
            yield f"{summary.name} failed {count(summary.failed, 'time')}, which scores zero."
        for metric in run.measured:
            rows = run.rows.values()
            lost = sum(metric in row.attempts[0].scores and not row.values(metric) for row in rows)
            if lost:
                yield f"{summary.name} has {count(lost, 'row')} unscored on {metric}."
        if summary.people_estimated:
            labels = count(summary.metrics[PEOPLE].rows, "label")
            yield f"People's score for {summary.name} is estimated from {labels}, and not tested."
