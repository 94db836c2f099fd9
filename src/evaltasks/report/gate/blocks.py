"""The parts of the gate's report, which each format puts in its own order."""

from evaltasks.common.wording import amount, count, one_line, some
from evaltasks.gate.metric_result import MetricResult, RowChange
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.report.gate import phrases, slices
from evaltasks.report.gate.edit import edit_of
from evaltasks.report.gate.phrases import TONES
from evaltasks.report.model import (
    Bar,
    Block,
    Cell,
    Fold,
    Group,
    Headline,
    Notes,
    Report,
    Rows,
    ShownRow,
    Table,
)
from evaltasks.report.phrases import variables

ROWS_SHOWN = 3
SLICES_SHOWN = 8


def report_of(result: GateResult) -> Report:
    """For a terminal: the verdict first, the next step last."""
    blocks: list[Block] = [headline(result)]
    for task in result.tasks:
        blocks += [*task_headline(task, result), metrics(task), findings(task)]
        blocks.append(slices.slices(task, slices.failed, SLICES_SHOWN))
        blocks += [
            slices.confusion(one)
            for one in task.metrics
            if one.worse or one.better or one.baseline is None
        ]
        rows = worse_rows(task, ROWS_SHOWN)
        # On a pass, nothing else says why these rows are here.
        title = [f"{rows.summary}:"] if task.verdict == "pass" and rows.blocks else []
        blocks += [Group([Notes(title), rows]), *edit_of(task, ROWS_SHOWN), remarks(task, result)]
    return [*blocks, notes(result), next_step(result)]


def headline(result: GateResult) -> Headline:
    alone = len(result.tasks) == 1
    subject = phrases.subject(result.tasks[0]) if alone else count(len(result.tasks), "task")
    word, tone = phrases.verdict_word(result)
    return Headline(word, subject, tone)


def task_headline(task: TaskResult, result: GateResult) -> Report:
    """A task that stands alone has the report's own."""
    if len(result.tasks) == 1:
        return []
    word, tone = (
        phrases.FIRST_RUN if task.first_run else (task.verdict.upper(), TONES[task.verdict])
    )
    return [Headline(word, phrases.subject(task), tone, level=2)]


def metrics(task: TaskResult, wide: bool = False) -> Table:
    """A `wide` table draws each change, and says how far each metric is from its anchor."""
    headings, align = list(phrases.METRIC_HEADINGS), phrases.METRIC_ALIGNMENT
    rows = [_metric(metric, task.metrics if wide else []) for metric in task.metrics]
    if wide and any(metric.since_anchor is not None for metric in task.metrics):
        headings.insert(-1, "from anchor")
        align = f"{align[:-1]}><"
        for row, metric in zip(rows, task.metrics, strict=True):
            slide = metric.since_anchor
            row.insert(-1, "-" if slide is None else amount(slide, metric.unit, signed=True))
    return Table(headings, rows, align, f"Metrics of {task.task}")


def findings(task: TaskResult) -> Notes:
    return Notes(list(phrases.findings(task)))


def worse_rows(task: TaskResult, most: int) -> Fold:
    """On a pass, only those that broke: the rest is noise."""
    rows, what = task.worse_rows, "got worse"
    if task.verdict == "pass":
        broken = {row_id for metric in task.metrics for row_id in metric.broken}
        rows, what = [row for row in rows if row.id in broken], "newly broke"
    more = f"and {len(rows) - most:,} more: {phrases.viewer_command(task)}" * (len(rows) > most)
    shown = [Rows([_row(row) for row in rows[:most]], more, whole=["why"])] if rows else []
    return Fold(f"{count(len(rows), 'row')} {what}", shown)


def confusions(task: TaskResult) -> Report:
    return [Fold(table.label, [table]) for table in map(slices.confusion, task.metrics)]


def remarks(task: TaskResult, result: GateResult) -> Notes:
    shared = _shared_notes(result)
    return Notes([text for text in phrases.remarks(task) if text not in shared], "quiet")


def notes(result: GateResult) -> Notes:
    """The result's own, and once each those that several tasks have."""
    shared = (f"{some(tasks)}: {note}" for note, tasks in _shared_notes(result).items())
    return Notes([*result.notes, *shared])


def next_step(result: GateResult) -> Notes:
    step = phrases.next_step(result)
    return Notes([step] if step else [], "plain")


def _shared_notes(result: GateResult) -> dict[str, list[str]]:
    tasks: dict[str, list[str]] = {}
    for task in result.tasks:
        for note in dict.fromkeys(task.notes):
            tasks.setdefault(note, []).append(task.task)
    return {note: names for note, names in tasks.items() if len(names) > 1}


def _metric(metric: MetricResult, others: list[MetricResult]) -> list[str | Cell]:
    name, was, now, change, worse, better, verdict = phrases.metric_cells(metric)
    bar = None
    if others and metric.delta is not None and metric.low is not None:
        alike = [one for one in others if (one.unit, one.range) == (metric.unit, metric.range)]
        reach = max(abs(end or 0) for one in alike for end in (one.low, one.high))
        bar = Bar(metric.delta, (metric.low or 0, metric.high or 0), (-reach, reach), [0])
    tone = TONES[metric.verdict] if verdict == metric.verdict else "plain"
    return [name, was, now, Cell(change, bar=bar), worse, better, Cell(verdict, tone)]


def _row(row: RowChange) -> ShownRow:
    details = [("vars", variables(row.vars))] if row.vars else []
    details.append(("why", f"{row.metric}, {row.why}" if row.why else row.metric))
    # A retriever has no answers, and a holdout row shows none.
    if row.was or row.now:
        answers = (("was", row.was), ("now", row.now))
        details += [
            (when, text.strip() or "(nothing)") for when, text in answers if text is not None
        ]
    return ShownRow(
        one_line(row.id, 40) + " (critical)" * row.critical, row.question or "", details
    )
