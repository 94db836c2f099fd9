"""The rows of runs side by side. They go into the page as data, and rows.js draws one pageful."""

import json
from collections.abc import Iterable, Mapping

from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.report.html.markup import Html, tag

MAX_ANSWER, MAX_REASON = 20_000, 500
SHOW = {
    "all": "all rows",
    "worse": "got worse",
    "better": "got better",
    "changed": "answer changed",
}


def side_by_side(runs: Mapping[str, Run], show: str = "all") -> Html:
    """The first run starts on the left and the last on the right, whose rows are those shown."""
    names, records = list(runs), list(runs.values())
    metrics = list(dict.fromkeys(name for run in records for name in run.measured))
    rows = sorted(records[-1].rows.values(), key=lambda row: row.id)
    data = {"runs": names, "metrics": metrics, "rows": [_row(r, records, metrics) for r in rows]}
    # No `<` is left, so that no answer can end the element.
    written = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    tags = sorted({name for row in rows for name in row.tags})
    sides = list(enumerate(names))
    controls = [
        _select("Left", "left", sides, 0, hidden=len(names) < 3),
        _select("Right", "right", sides, len(names) - 1, hidden=len(names) < 3),
        _select("Show", "show", SHOW.items(), show),
        _select("Metric", "metric", [("", "any"), *enumerate(metrics)], ""),
        _select("Tag", "tag", [("", "any"), *enumerate(tags)], "", hidden=not tags),
        tag("label", "Search", tag("input", type="search", name="search")),
        tag("button", "Previous", type="button", name="previous"),
        tag("button", "Next", type="button", name="next"),
    ]
    return tag(
        "section",
        tag("h2", "Rows"),
        tag("div", controls, class_="controls"),
        tag("p", "The rows need JavaScript.", class_="quiet", role="status"),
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


def _row(row: RowRecord, runs: list[Run], metrics: list[str]) -> dict[str, object]:
    others = [run.rows.get(row.id) for run in runs]
    return {
        "id": row.id,
        "question": _cut(row.question, MAX_ANSWER),
        "tags": row.tags,
        "critical": row.critical,
        # A row that was edited is another row.
        "sides": [_side(one, metrics) if one and one.hash == row.hash else None for one in others],
    }


def _side(row: RowRecord, metrics: list[str]) -> dict[str, object]:
    return {
        "scores": [_rounded(row.score(name)) for name in metrics],
        "applies": [any(name in one.scores for one in row.attempts) for name in metrics],
        "epochs": [_epoch(one, metrics) for one in row.attempts],
    }


def _epoch(attempt: Attempt, metrics: list[str]) -> dict[str, object]:
    scores = [attempt.scores.get(name) for name in metrics]
    reasons = [
        attempt.why.get(name) or (verdict.reason if (verdict := attempt.verdicts.get(name)) else "")
        for name in metrics
    ]
    return {
        "answer": _cut(attempt.answer, MAX_ANSWER),
        "hash": attempt.answer_hash,
        "failure": attempt.failure,
        "scores": list(map(_rounded, scores)),
        "why": [
            "" if score == 1 else _cut(why, MAX_REASON)
            for score, why in zip(scores, reasons, strict=True)
        ],
    }


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 6)


def _cut(text: str | None, most: int) -> str | None:
    if text is None or len(text) <= most:
        return text
    return f"{text[:most]} [and {len(text) - most:,} more characters, in the log]"
