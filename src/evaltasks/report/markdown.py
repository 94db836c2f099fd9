"""The gate's verdict as Markdown that fits in one comment on GitHub."""

from collections.abc import Iterable, Iterator

from evaltasks.common.wording import count, one_line
from evaltasks.gate.metric_result import MILDEST_FIRST, RowChange
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.report.gate import phrases
from evaltasks.report.markdown_text import bullets, table, tag_text, text
from evaltasks.report.model import (
    Block,
    Cell,
    Fold,
    Group,
    Headline,
    Notes,
    Report,
    Row,
    Rows,
    Section,
    Table,
)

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


TONES = {"good": "✅ ", "doubt": "⚠️ ", "bad": "❌ ", "error": "🛑 ", "plain": ""}
MAX_TEXT = 300


def to_markdown(report: Report, lined_up: bool = False) -> str:
    """Tables that are `lined_up` are longer, and read well in a terminal too."""
    return _joined(report, lined_up) + "\n"


def _joined(report: Report, lined_up: bool) -> str:
    return "\n\n".join(filter(None, (_block(block, lined_up) for block in report)))


def _block(block: Block, lined_up: bool) -> str:
    match block:
        case Headline(verdict, subject, tone, level):
            words = ": ".join(map(text, filter(None, [verdict, subject])))
            return f"{'#' * (level + 1)} {TONES[tone]}{words}"
        case Notes(lines, "list"):
            return bullets(lines)
        case Notes(lines):
            return "<br>\n".join(map(text, lines))
        case Table(headings, rows, align) if rows:
            cells = [list(map(_cell, row)) for row in rows]
            return table([headings or [""] * len(align), *cells], align, lined_up)
        case Rows(rows, more):
            return "\n\n".join(filter(None, [*map(_example, rows), text(more)]))
        case Group(blocks):
            return _joined(blocks, lined_up)
        case Section(title, blocks) if inside := _joined(blocks, lined_up):
            return f"#### {text(title)}\n\n{inside}"
        case Fold(summary, blocks) if inside := _joined(blocks, lined_up):
            return f"<details><summary>{tag_text(summary)}</summary>\n\n{inside}\n\n</details>"
    return ""


def _cell(cell: str | Cell) -> str:
    """Only trouble gets a sign, so that it stands out."""
    if isinstance(cell, str) or cell.tone in (None, "good"):
        return str(cell)
    return TONES[cell.tone or "plain"] + cell.text


def _example(row: Row) -> str:
    lines = [f"<b>{text(row.name)}</b> {text(row.text, MAX_TEXT)}".rstrip()]
    lines += [f"- {text(label)}: {text(said, MAX_TEXT)}" for label, said in row.details]
    return "\n".join(lines)
