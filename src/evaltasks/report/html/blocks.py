"""Each block of a report as markup."""

from evaltasks.report.html.charts import interval_bar, line_chart, scatter
from evaltasks.report.html.markup import Content, Html, badge, joined, tag
from evaltasks.report.model import (
    Block,
    Cell,
    Fold,
    Group,
    Headline,
    LineChart,
    Notes,
    Report,
    Rows,
    Scatter,
    Section,
    ShownRow,
    SideBySide,
    Table,
)
lazy from evaltasks.report.html.rows import side_by_side


def markup_of(report: Report) -> Html:
    return joined(map(_block, report))


def _block(block: Block) -> Content:
    match block:
        case Headline(verdict, subject, tone, level):
            return tag(f"h{level}", [badge(verdict, tone), " "] if verdict else None, subject)
        case Notes(lines, style):
            return [tag("p", line, class_="quiet" if style == "quiet" else None) for line in lines]
        case Table(rows=rows) if rows:
            return _table(block)
        case Rows(rows, more):
            return [map(_example, rows), tag("p", more, class_="quiet") if more else None]
        case Group(blocks):
            return markup_of(blocks)
        case Section(title, blocks) if inside := markup_of(blocks):
            return tag("section", tag("h3", title), inside)
        case Fold(summary, blocks) if inside := markup_of(blocks):
            return tag("details", tag("summary", summary), inside)
    return _drawing(block)


def _drawing(block: Block) -> Html | None:
    match block:
        case LineChart():
            return line_chart(block)
        case Scatter():
            return scatter(block)
        case SideBySide():
            return side_by_side(block)
    return None


def _table(table: Table) -> Html:
    """The first column heads each row."""
    sides = ["number" if side == ">" else None for side in table.align]
    head = [
        tag("th" if name else "td", name, scope="col" if name else None, class_=side)
        for name, side in zip(table.headings, sides, strict=False)
    ]
    body = [
        tag(
            "tr",
            (
                tag("td" if at else "th", _cell(cell), scope=None if at else "row", class_=side)
                for at, (cell, side) in enumerate(zip(row, sides, strict=True))
            ),
        )
        for row in table.rows
    ]
    whole = tag("table", tag("thead", tag("tr", head)) if head else None, tag("tbody", body))
    # A wide table scrolls, and a keyboard can scroll only what it can focus.
    return tag("div", whole, class_="scrolls", role="region", aria_label=table.label, tabindex=0)


def _cell(cell: str | Cell) -> Content:
    if isinstance(cell, str):
        return cell
    text = [badge(cell.text, cell.tone) if cell.tone else cell.text]
    text += [joined(" ", badge(*one)) for one in cell.badges]
    if not (bar := cell.bar):
        return text
    drawn = interval_bar(bar)
    return tag("div", text, drawn, class_="under") if bar.under else [drawn, " ", text]


def _example(row: ShownRow) -> Html:
    details = [[tag("dt", label), tag("dd", text, dir="auto")] for label, text in row.details]
    heading = tag("h3", row.name, " ", tag("span", row.text))
    return tag("article", heading, tag("dl", details) if details else None)
