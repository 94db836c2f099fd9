"""The gate's verdict as Markdown that fits in one comment on GitHub."""

from collections.abc import Iterable, Iterator

from evaltasks.common.wording import count, one_line
from evaltasks.gate.metric_result import MILDEST_FIRST, RowChange
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.report import phrases
from evaltasks.report.markdown_text import bullets, table, text

# A comment holds 65,536 characters. Bytes are never fewer, however those are counted.
MOST_BYTES = 60_000
ROWS_SHOWN = (10, 3, 0)
MOST_NOTES = 10
SIGNS = {"pass": "✅", "inconclusive": "⚠️", "regressed": "❌", "error": "🛑"}


def render(result: GateResult) -> str:
    """What does not fit gives way: rows first, then the end of the mildest tasks."""
    tasks = sorted(result.tasks, key=lambda task: -MILDEST_FIRST.index(task.verdict))
    alone = len(tasks) == 1
    subject = phrases.subject(tasks[0]) if alone else count(len(tasks), "task")
    overridden = ", overridden" * bool(result.failed and result.override)
    head = [_headline("##", result.verdict, subject, overridden)]
    foot = [*_bullets(result.notes[:MOST_NOTES])]
    foot += map(text, filter(None, [phrases.next_step(result)]))
    room = MOST_BYTES - _size(head + foot)
    for rows in ROWS_SHOWN:
        sections = [list(_section(task, rows, alone)) for task in tasks]
        if sum(map(_size, sections)) <= room:
            break
    return "\n\n".join([*head, *_fitting(sections, room), *foot]) + "\n"


def _fitting(sections: list[list[str]], room: int) -> Iterator[str]:
    for place, blocks in enumerate(sections):
        for block in blocks:
            if (room := room - _size([block])) < 0:
                left = count(len(sections) - place, "more task")
                yield f"And {left}, too long to show here: see the job's log."
                return
            yield block


def _size(blocks: list[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)


def _headline(level: str, verdict: str, subject: str, aside: str = "") -> str:
    return f"{level} {SIGNS[verdict]} {verdict.upper()}{aside}: {text(subject)}"


def _section(task: TaskResult, rows: int, alone: bool) -> Iterator[str]:
    if not alone:
        yield _headline("###", task.verdict, phrases.subject(task))
    if cells := [phrases.metric_cells(metric) for metric in task.metrics]:
        yield table([phrases.METRIC_HEADINGS, *cells], phrases.METRIC_ALIGNMENT)
    yield from _bullets(phrases.findings(task))
    if task.verdict != "pass":
        if shown := task.worse_rows[:rows]:
            yield table([("row", "question", "why", "was", "now"), *map(_cells, shown)])
        if more := len(task.worse_rows) - len(shown):
            yield text(f"And {more:,} more: {phrases.viewer_command(task)}")
    if remarks := [text(remark) for remark in phrases.remarks(task)]:
        yield "<br>\n".join(remarks)


def _bullets(sentences: Iterable[str]) -> Iterator[str]:
    return filter(None, [bullets(sentences)])


def _cells(row: RowChange) -> list[str]:
    why = f"{row.metric}, {row.why}" if row.why else row.metric
    name = one_line(row.id, 40) + " (critical)" * row.critical
    return [name, *(one_line(cell or "", 200) for cell in (row.question, why, row.was, row.now))]
