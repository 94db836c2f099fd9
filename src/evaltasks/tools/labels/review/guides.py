"""What a person needs in order to judge an answer, which a run's record leaves in its log."""

import json
from collections.abc import Sequence

from evaltasks.common.validation import listed
from evaltasks.record.details import Details, details_of
from evaltasks.tools.labels.review.queue import Item

LISTS = ("facts", "criteria", "forbidden")
PARTS = ("vars", "turns", "reference", *LISTS, "context", "tool calls")


def with_guides(items: Sequence[Item]) -> list[Item]:
    """The items with their guides, less any holdout rows that a plain Inspect dataset mixes in."""
    ids = {item.answer.row.id for item in items}
    runs = {tuple(item.run.logs): item.run for item in items}
    details = {logs: details_of(run, ids) for logs, run in runs.items()}
    shown = []
    for item in items:
        row = item.answer.row
        behind = details[tuple(item.run.logs)][row.id][row.attempts.index(item.answer.attempt)]
        if not behind.held_out:
            variables = json.dumps(row.vars, ensure_ascii=False) if row.vars else ""
            guide = {"vars": variables} | _guide(behind)
            item.guide = {name: text for name, text in guide.items() if text}
            shown.append(item)
    return shown


def _guide(details: Details) -> dict[str, str]:
    expected = {name: "; ".join(map(str, listed(details.expected.get(name, [])))) for name in LISTS}
    # The answer is the last turn, and the question the first.
    turns = "\n".join(f"{role}: {text}" for role, text in details.turns[1:-1])
    context = "" if details.reference or expected["facts"] else "\n\n".join(details.context)
    return {
        "turns": turns,
        "reference": details.reference,
        **expected,
        "context": context,
        "tool calls": "" if turns else "\n".join(details.tool_calls),
    }
