"""The gate's verdict as one page, with every row beside the baseline's."""

from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.record.metric import Scale, scale_of
from evaltasks.record.run import Run
from evaltasks.report.gate import blocks, phrases, slices
from evaltasks.report.gate.edit import edit_of
from evaltasks.report.html.page import to_html
from evaltasks.report.model import Block, Fold, Notes, Report, SideBySide

SLICES_SHOWN = 500
FLIPS_SHOWN = 100


def render(result: GateResult) -> str:
    comparisons = dict(enumerate(result.comparisons))
    report: list[Block] = [blocks.headline(result), blocks.notes(result), blocks.next_step(result)]
    for at, task in enumerate(result.tasks):
        report += [*blocks.task_headline(task, result), *_task(task, result, comparisons.get(at))]
    return to_html(report)


def _task(task: TaskResult, result: GateResult, comparison: Comparison | None) -> Report:
    report: list[Block] = [
        blocks.metrics(task, wide=True),
        blocks.findings(task),
        slices.slices(task, slices.failed, SLICES_SHOWN),
        Fold("Every slice", [slices.slices(task, lambda _: True, SLICES_SHOWN)]),
        *blocks.confusions(task),
        *edit_of(task, FLIPS_SHOWN),
        blocks.remarks(task, result),
    ]
    if task.logs:
        report.append(Notes([f"Transcripts: {phrases.viewer_command(task)}"], "quiet"))
    if comparison and comparison.run and comparison.run.rows:
        report.append(_rows(task, comparison.run, comparison.baseline or Run(task.task)))
    return report


def _rows(task: TaskResult, run: Run, baseline: Run) -> SideBySide:
    scales = {name: scale_of(info) for name, info in run.metrics.items()}
    scales |= {one.name: Scale(one.direction, one.range) for one in task.metrics}
    parts = (part for metric in task.metrics for part in metric.slices)
    columns = {part.name.partition("=")[0] for part in parts if part.kind == "column"}
    worst = [row.id for row in task.worse_rows]
    return SideBySide({"baseline": baseline, "now": run}, scales, worst, columns)
