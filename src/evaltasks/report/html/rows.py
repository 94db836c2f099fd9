"""The rows of runs side by side. They go into the page as data, and rows.js draws one pageful."""

import json
from collections.abc import Iterable

from evaltasks.report.html.markup import Html, tag
from evaltasks.report.html.row_data import RowData
from evaltasks.report.model import SideBySide

SHOW = {
    "all": "all rows",
    "worse": "got worse",
    "better": "got better",
    "changed": "answer changed",
}


def side_by_side(block: SideBySide) -> Html:
    """The first run starts on the left and the last on the right, whose rows are those shown."""
    names, rows = list(block.runs), RowData(block)
    metrics, data = rows.metrics, {"runs": names, **rows.data()}
    # No `<` is left, so that no answer can end the element.
    written = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    slices = sorted({name for row in rows.rows for name in rows.slices(row)})
    sides = list(enumerate(names))
    controls = [
        _select("Left", "left", sides, 0, hidden=len(names) < 3),
        _select("Right", "right", sides, len(names) - 1, hidden=len(names) < 3),
        _select("Show", "show", SHOW.items(), "worse" if block.worst else "all"),
        _select("Metric", "metric", [("", "any"), *enumerate(metrics)], ""),
        _select("Slice", "slice", [("", "any"), *enumerate(slices)], "", hidden=not slices),
        tag("label", "Search", tag("input", type="search", name="search")),
        tag("button", "Previous", type="button", name="previous"),
        tag("button", "Next", type="button", name="next"),
    ]
    return tag(
        "section",
        tag("h2", "Rows"),
        tag("div", controls, class_="controls"),
        tag("p", "The rows need JavaScript.", class_="quiet", role="status"),
        tag("p", rows.note, class_="quiet") if rows.note else None,
        tag("div", class_="list"),
        tag("script", Html(written), type="application/json"),
        class_="rows",
    )


def _select(
    label: str,
    name: str,
    choices: Iterable[tuple[int | str, str]],
    chosen: int | str,
    hidden: bool = False,
) -> Html:
    options = (
        tag("option", text, value=str(value), selected="" if value == chosen else None)
        for value, text in choices
    )
    select = tag("select", options, name=name, aria_label=label)
    return tag("label", label, select, hidden="" if hidden else None)
