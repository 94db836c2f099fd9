"""A report as GitHub's Markdown."""

from collections.abc import Collection

from evaltasks.report.markdown_text import bullets, table, tag_text, text
from evaltasks.report.model import (
    Block,
    Cell,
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

TONES = {"good": "✅ ", "doubt": "⚠️ ", "bad": "❌ ", "error": "🛑 ", "plain": ""}
MAX_TEXT, MAX_WHOLE = 300, 500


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
        case Rows(rows, more, whole=whole):
            return "\n\n".join(filter(None, [*(_example(row, whole) for row in rows), text(more)]))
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


def _example(row: ShownRow, whole: Collection[str]) -> str:
    lines = [f"<b>{text(row.name)}</b> {text(row.text, MAX_TEXT)}".rstrip()]
    lines += [
        f"- {text(label)}: {text(said, MAX_WHOLE if label in whole else MAX_TEXT)}"
        for label, said in row.details
    ]
    return "\n".join(lines)
