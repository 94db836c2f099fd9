"""What lies behind the answers on a page: the reference, context, tool calls and turns."""

from collections.abc import Mapping, Sequence
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.wording import count
from evaltasks.record.details import Details, details_of
from evaltasks.record.run import RowRecord, Run
from evaltasks.report.phrases import as_text

MOST_ATTEMPTS = 1500
"""Of all the runs on a page together. Each is read from its log, and can hold many passages."""
MOST_ITEMS = 100


def read_details(
    runs: Sequence[Run], ids: Sequence[str]
) -> tuple[list[dict[str, list[Details]]], str]:
    """For each run, of as many of the first `ids` as fit, and a note if any are left out."""
    logged = [run for run in runs if run.logs and not run.holdout]
    fit = max(1, MOST_ATTEMPTS // max(1, sum(run.epochs for run in logged)))
    try:
        found = [details_of(run, set(ids[:fit])) for run in runs]
    except UserError as error:  # the verdict stands without them
        return [{} for _ in runs], f"The references and context are left out: {error.message}"
    note = f"The reference and context are shown for {fit:,} rows, those that got worse first."
    return found, note if logged and len(ids) > fit else ""


def facts_of(row: RowRecord, details: Details | None) -> list[tuple[str, str]]:
    """What the row gives and expects, besides its question."""
    facts = _texts(row.vars)
    if details:
        facts += _texts({"reference": details.reference} if details.reference else {})
        facts += [(f"expected {name}", text) for name, text in _texts(details.expected)]
    return facts


def lists_of(details: Details) -> list[tuple[str, list[str]]]:
    """Each list that the reply has, under its title."""
    lists = {
        f"Conversation, {count(len(details.turns), 'message')}": [
            f"{role}: {text}" for role, text in details.turns
        ],
        f"Context, {count(len(details.context), 'passage')}": details.context,
        f"Retrieved, {count(len(details.retrieved), 'id')}": details.retrieved,
        count(len(details.tool_calls), "tool call"): details.tool_calls,
        "State": [] if details.state is None else [as_text(details.state)],
        "Metadata": [f"{name}: {text}" for name, text in _texts(details.metadata)],
    }
    rest = "[and more, in the log]"
    return [
        (title, [*items[:MOST_ITEMS], *[rest] * (len(items) > MOST_ITEMS)])
        for title, items in lists.items()
        if items
    ]


def _texts(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(name, as_text(value)) for name, value in values.items()]
