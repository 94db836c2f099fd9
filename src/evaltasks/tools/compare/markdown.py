"""The comparison as Markdown, with its columns lined up so that a terminal can show it too."""

from evaltasks.report.markdown_text import bullets, table, text
from evaltasks.tools.compare import phrases
from evaltasks.tools.compare.result import Decision


def render(decision: Decision) -> str:
    blocks = [f"## {text(phrases.title(decision))}", bullets(phrases.findings(decision))]
    if decision.runs:
        blocks += [_table(*phrases.runs_table(decision)), text(phrases.UNITS)]
    if phrases.shown_differences(decision):
        blocks += ["### Differences", _table(*phrases.differences_table(decision))]
        blocks.append(text(phrases.differences_note(decision)))
    if pairwise := decision.pairwise:
        blocks += ["### Pairwise", _table(*phrases.pairwise_table(pairwise))]
        blocks.append(" ".join(map(text, phrases.pairwise_notes(pairwise))))
    if decision.cascades:
        blocks += ["### Cascade", _table(*phrases.cascade_table(decision))]
        blocks.append(text(phrases.cascade_note(decision)))
    blocks.append(bullets(decision.notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(rows: list[list[str]], align: str) -> str:
    return table(rows, align, lined_up=True)
