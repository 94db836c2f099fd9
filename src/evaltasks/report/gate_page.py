"""The gate's verdict as one page, with every row beside the baseline's."""

from collections.abc import Iterator

from evaltasks.common.wording import count
from evaltasks.gate.metric_result import MetricResult
from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.record.run import Run
from evaltasks.report import phrases
from evaltasks.report.html.charts import interval_bar
from evaltasks.report.html.markup import Content, Html, badge, paragraphs, table, tag
from evaltasks.report.html.page import page, rows_script
from evaltasks.report.html.rows import side_by_side

TONES = {"pass": "good", "inconclusive": "doubt", "regressed": "bad", "error": "bad"}


def render(result: GateResult) -> str:
    comparisons = dict(enumerate(result.comparisons))
    alone = len(result.tasks) == 1
    subject = phrases.subject(result.tasks[0]) if alone else count(len(result.tasks), "task")
    return page(
        f"{result.verdict.upper()} {subject}",
        _headline("h1", result.verdict, subject),
        paragraphs(filter(None, [*result.notes, phrases.next_step(result)])),
        (
            (
                None if alone else _headline("h2", task.verdict, phrases.subject(task)),
                _task(task, comparisons.get(at)),
            )
            for at, task in enumerate(result.tasks)
        ),
        script=rows_script(),
    )


def _headline(level: str, verdict: str, subject: str) -> Html:
    return tag(level, badge(verdict.upper(), TONES[verdict]), " ", subject)


def _task(task: TaskResult, comparison: Comparison | None) -> Iterator[Html]:
    if task.metrics:
        rows = [_metric(metric, task.metrics) for metric in task.metrics]
        heading = [name or "verdict" for name in phrases.METRIC_HEADINGS]
        yield table(f"Metrics of {task.task}", [heading, *rows], phrases.METRIC_ALIGNMENT)
    yield paragraphs(phrases.findings(task))
    transcripts = [f"Transcripts: {phrases.viewer_command(task)}"] if task.logs else []
    yield paragraphs([*phrases.remarks(task), *transcripts], quiet=True)
    if comparison and comparison.run and comparison.run.rows:
        runs = {"baseline": comparison.baseline or Run(task.task), "now": comparison.run}
        yield side_by_side(runs, "worse" if task.worse_rows else "all")


def _metric(metric: MetricResult, others: list[MetricResult]) -> list[Content]:
    name, was, now, change, worse, better, verdict = phrases.metric_cells(metric)
    bar = None
    if metric.delta is not None:
        alike = [one for one in others if one.unit == metric.unit]
        reach = max(abs(end or 0) for one in alike for end in (one.low, one.high))
        interval = (metric.low or 0, metric.high or 0)
        bar = interval_bar(metric.delta, interval, (-reach, reach), [0])
    ruling = badge(verdict, TONES.get(verdict, "plain"))
    return [name, was, now, [bar, " ", change], worse, better, ruling]
