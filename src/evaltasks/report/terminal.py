"""The gate's verdict for a terminal: the verdict first, the next step last."""

from evaltasks.common.wording import count, one_line
from evaltasks.gate.metric_result import RowChange
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.report import phrases
from evaltasks.report.screen import headline, safe_lines, screen
from evaltasks.report.table import columns

COLOURS = {"pass": "green", "inconclusive": "yellow", "regressed": "red", "error": "red"}
ROWS_SHOWN = 3
WIDTH = 100


def render(result: GateResult) -> str:
    blocks = []
    if len(result.tasks) > 1:
        blocks.append([_headline(result.verdict, count(len(result.tasks), "task"))])
    for task in result.tasks:
        blocks += [[_headline(task.verdict, phrases.subject(task))], _table(task)]
        blocks += [
            safe_lines(phrases.findings(task)),
            _rows(task),
            safe_lines(phrases.remarks(task)),
        ]
    blocks += [safe_lines(result.notes), safe_lines(filter(None, [phrases.next_step(result)]))]
    return screen(blocks)


def _headline(verdict: str, subject: str) -> str:
    return headline(verdict, COLOURS[verdict], subject)


def _table(task: TaskResult) -> list[str]:
    cells = [phrases.metric_cells(metric) for metric in task.metrics]
    return columns([phrases.METRIC_HEADINGS, *cells], phrases.METRIC_ALIGNMENT) if cells else []


def _rows(task: TaskResult) -> list[str]:
    if task.verdict == "pass":
        return []
    lines = [line for row in task.worse_rows[:ROWS_SHOWN] for line in _row(row)]
    if (more := len(task.worse_rows) - ROWS_SHOWN) > 0:
        lines.append(f"and {more:,} more: {phrases.viewer_command(task)}")
    return lines


def _row(row: RowChange) -> list[str]:
    name = one_line(row.id, 40) + (" (critical)" if row.critical else "")
    texts = (
        ("why", f"{row.metric}, {row.why}" if row.why else row.metric),
        ("was", row.was),
        ("now", row.now),
    )
    # A retriever has no answers, and a holdout row shows none.
    shown = texts if row.was or row.now else texts[:1]
    return [
        f"{name}  {one_line(row.question or '', WIDTH - len(name) - 2)}".rstrip(),
        *(
            f"  {label}   {one_line(text, WIDTH - 8) or '(nothing)'}"
            for label, text in shown
            if text is not None
        ),
    ]
