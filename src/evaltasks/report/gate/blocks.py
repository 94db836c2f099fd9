"""The parts of the gate's report, which each format puts in its own order."""

from evaltasks.common.wording import amount, count, one_line
from evaltasks.gate.metric_result import MetricResult, RowChange, Verdict
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.report.gate import phrases
from evaltasks.report.model import Bar, Block, Cell, Headline, Notes, Report, Row, Rows, Table, Tone

TONES: dict[Verdict, Tone] = {
    "pass": "good",
    "inconclusive": "doubt",
    "regressed": "bad",
    "error": "error",
}
ROWS_SHOWN = 3


def report_of(result: GateResult) -> Report:
    """For a terminal: the verdict first, the next step last."""
    blocks: list[Block] = [headline(result)]
    for task in result.tasks:
        blocks += [*task_headline(task, result), metrics(task), findings(task)]
        blocks += [worse_rows(task, ROWS_SHOWN), remarks(task)]
    return [*blocks, Notes(result.notes), next_step(result)]


def headline(result: GateResult) -> Headline:
    alone = len(result.tasks) == 1
    subject = phrases.subject(result.tasks[0]) if alone else count(len(result.tasks), "task")
    return Headline(result.verdict.upper(), subject, TONES[result.verdict])


def task_headline(task: TaskResult, result: GateResult) -> Report:
    """A task that stands alone has the report's own."""
    if len(result.tasks) == 1:
        return []
    return [Headline(task.verdict.upper(), phrases.subject(task), TONES[task.verdict], level=2)]


def metrics(task: TaskResult, anchor: bool = False) -> Table:
    """`anchor` adds how far each metric is from its anchor, where that is known."""
    headings, align = list(phrases.METRIC_HEADINGS), phrases.METRIC_ALIGNMENT
    rows = [_metric(metric, task.metrics) for metric in task.metrics]
    if anchor and any(metric.since_anchor is not None for metric in task.metrics):
        headings.insert(-1, "from anchor")
        align = f"{align[:-1]}><"
        for row, metric in zip(rows, task.metrics, strict=True):
            slide = metric.since_anchor
            row.insert(-1, "-" if slide is None else amount(slide, metric.unit, signed=True))
    return Table(headings, rows, align, f"Metrics of {task.task}")


def findings(task: TaskResult) -> Notes:
    return Notes(list(phrases.findings(task)))


def worse_rows(task: TaskResult, most: int) -> Rows:
    rows = [] if task.verdict == "pass" else task.worse_rows
    more = f"and {len(rows) - most:,} more: {phrases.viewer_command(task)}"
    return Rows([_row(row) for row in rows[:most]], more if len(rows) > most else "")


def remarks(task: TaskResult) -> Notes:
    return Notes(list(phrases.remarks(task)), "quiet")


def next_step(result: GateResult) -> Notes:
    step = phrases.next_step(result)
    return Notes([step] if step else [], "plain")


def _metric(metric: MetricResult, others: list[MetricResult]) -> list[str | Cell]:
    name, was, now, change, worse, better, verdict = phrases.metric_cells(metric)
    bar = None
    if metric.delta is not None:
        alike = [one for one in others if one.unit == metric.unit]
        reach = max(abs(end or 0) for one in alike for end in (one.low, one.high))
        bar = Bar(metric.delta, (metric.low or 0, metric.high or 0), (-reach, reach), [0])
    tone = TONES[metric.verdict] if verdict == metric.verdict else "plain"
    return [name, was, now, Cell(change, bar=bar), worse, better, Cell(verdict, tone)]


def _row(row: RowChange) -> Row:
    details = [("why", f"{row.metric}, {row.why}" if row.why else row.metric)]
    # A retriever has no answers, and a holdout row shows none.
    if row.was or row.now:
        answers = (("was", row.was), ("now", row.now))
        details += [
            (when, text.strip() or "(nothing)") for when, text in answers if text is not None
        ]
    return Row(one_line(row.id, 40) + " (critical)" * row.critical, row.question or "", details)
