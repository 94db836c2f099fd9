"""The comparison as Markdown, as a page and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from evaltasks.common.files.jsonl import json_text
from evaltasks.report.html.page import to_html
from evaltasks.report.markdown import to_markdown
from evaltasks.report.model import Block, Headline, Notes, SideBySide
from evaltasks.tools.compare import phrases, tables
from evaltasks.tools.compare.charts import charts
from evaltasks.tools.compare.result import Decision


def as_markdown(decision: Decision) -> str:
    """Its columns are lined up, so that a terminal can show it too."""
    return to_markdown(list(_blocks(decision)), lined_up=True)


def as_html(decision: Decision) -> str:
    return to_html(list(_blocks(decision)))


def as_json(decision: Decision) -> str:
    fields = asdict(replace(decision, records=[]))
    del fields["records"]
    return json_text(fields)


def _blocks(decision: Decision) -> Iterator[Block]:
    yield Headline("", phrases.title(decision))
    yield Notes(list(phrases.findings(decision)))
    if decision.runs:
        yield from (tables.runs(decision), Notes([phrases.UNITS], "quiet"))
        yield from charts(decision)
    sections = (
        [(tables.differences(decision), phrases.differences_note(decision))]
        if decision.runs
        else []
    )
    if pairwise := decision.pairwise:
        sections.append((tables.duels(pairwise), " ".join(phrases.pairwise_notes(pairwise))))
    if decision.cascades:
        sections.append((tables.cascades(decision), phrases.cascade_note(decision)))
    for table, note in sections:
        if table.rows:
            yield from (Headline("", table.label, level=2), table, Notes([note], "quiet"))
    yield Notes(decision.notes)
    if decision.runs:
        names = [line.name for line in decision.runs]
        yield SideBySide(dict(zip(names, decision.records, strict=True)), decision.scales)
