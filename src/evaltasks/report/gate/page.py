"""The gate's verdict as one page, with every row beside the baseline's."""

from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.record.run import Run
from evaltasks.report.gate import blocks, phrases, slices
from evaltasks.report.html.page import to_html
from evaltasks.report.model import Block, Fold, Notes, Report, SideBySide

SLICES_SHOWN = 500


def render(result: GateResult) -> str:
    comparisons = dict(enumerate(result.comparisons))
    report: list[Block] = [blocks.headline(result), Notes(result.notes), blocks.next_step(result)]
    for at, task in enumerate(result.tasks):
        report += [*blocks.task_headline(task, result), *_task(task, comparisons.get(at))]
    return to_html(report)


def _task(task: TaskResult, comparison: Comparison | None) -> Report:
    report: list[Block] = [
        blocks.metrics(task, wide=True),
        blocks.findings(task),
        slices.slices(task, slices.failed, SLICES_SHOWN),
        Fold("Every slice", [slices.slices(task, lambda _: True, SLICES_SHOWN)]),
        *blocks.confusions(task),
        blocks.remarks(task),
    ]
    if task.logs:
        report.append(Notes([f"Transcripts: {phrases.viewer_command(task)}"], "quiet"))
    if comparison and comparison.run and comparison.run.rows:
        runs = {"baseline": comparison.baseline or Run(task.task), "now": comparison.run}
        report.append(SideBySide(runs, "worse" if task.worse_rows else "all"))
    return report
