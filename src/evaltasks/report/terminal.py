"""A report for a terminal."""

from collections.abc import Collection, Sequence

from click import style

from evaltasks.common.wording import one_line
from evaltasks.report.model import (
    Block,
    Fold,
    Group,
    Headline,
    Notes,
    Report,
    Rows,
    Section,
    ShownRow,
    Table,
)

TONES = {"good": "green", "doubt": "yellow", "bad": "red", "error": "red", "plain": None}
MAX_LINE = 1000


def to_terminal(report: Report) -> str:
    """It ends with a newline. `click.echo` takes the colours out where they cannot be shown."""
    return "\n".join(_spaced(report)) + "\n"


def _spaced(report: Report) -> list[str]:
    return [line for block in report if (lines := _lines(block)) for line in ("", *lines)][1:]


def _lines(block: Block) -> list[str]:
    match block:
        case Headline(verdict, subject, tone):
            word = style(verdict, fg=TONES[tone], bold=True) if verdict else ""
            return ["  ".join(filter(None, [word, one_line(subject, MAX_LINE)]))]
        case Notes(lines):
            return [_indent(line) + one_line(line, MAX_LINE) for line in lines]
        case Table(headings, rows, align) if rows:
            return _columns([headings, *rows] if headings else rows, align)
        case Rows(rows, more, width, whole):
            lines = [line for row in rows for line in _example(row, width, whole)]
            return [*lines, one_line(more, MAX_LINE)] if more else lines
        case Group(blocks):
            return [line for inner in blocks for line in _lines(inner)]
        case Section(title, blocks) if inside := _spaced(blocks):
            return [
                style(one_line(title, MAX_LINE), bold=True),
                *(f"  {one}".rstrip() for one in inside),
            ]
        case Fold(_, blocks):
            return _spaced(blocks)
    return []


def _indent(line: str) -> str:
    return " " * min(8, len(line) - len(line.lstrip(" ")))


def _columns(rows: Sequence[Sequence[object]], align: str) -> list[str]:
    cells = [[one_line(str(cell), MAX_LINE) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    forms = [f"{side}{width or ''}" for side, width in zip(align, widths, strict=True)]
    return ["  ".join(map(format, row, forms, strict=False)).rstrip() for row in cells]


def _example(row: ShownRow, width: int, whole: Collection[str]) -> list[str]:
    name = one_line(row.name, MAX_LINE)
    details = [(one_line(label, 40), text) for label, text in row.details]
    widest = max([4, *(len(label) for label, _ in details)])
    room = max(20, width - widest - 4)
    return [
        f"{name}  {one_line(row.text, max(20, width - len(name) - 2))}".rstrip(),
        *(
            f"  {label:{widest}}  {one_line(text, MAX_LINE if label in whole else room)}"
            for label, text in details
        ),
    ]
