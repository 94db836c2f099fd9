"""What `evaltasks try` prints."""

import json
import textwrap
from collections.abc import Collection, Iterator

from evaltasks.common.wording import amount, count
from evaltasks.record.details import Details, details_of
from evaltasks.record.run import Attempt, RowRecord
from evaltasks.report.model import Block, Headline, Notes, Report, Section, Table
from evaltasks.report.phrases import not_run, sentence, spending
from evaltasks.tools.trial.trial import Trial

WIDTH = 86


def report_of(trial: Trial, shown: Collection[str] = ()) -> Report:
    """`shown` may hold `context` and `tool-calls`."""
    run, details = trial.run, details_of(trial.run) if trial.run.rows else {}
    before = trial.baseline.rows if trial.baseline else {}
    rows = [run.rows[row_id] for row_id in trial.ids if row_id in run.rows]
    of_all = f" of the {len(trial.ids):,} that fit" * (len(trial.ids) > len(rows))
    notes = [*map(sentence, run.faults), *not_run(run.not_run)]
    notes += ["There is no baseline to show beside them."] * (not before)
    notes += ["For more rows: --limit N"] * bool(of_all and not run.faults)
    return [
        Headline("TRIED", f"{run.task}, {count(len(rows), 'row')}{of_all}"),
        *(_row(row, before.get(row.id), details[row.id][0], shown) for row in rows),
        Notes([*notes, f"Model use: {spending(run.usage)}.", "For a verdict: evaltasks run"]),
    ]


def _row(row: RowRecord, was: RowRecord | None, details: Details, shown: Collection[str]) -> Block:
    now = row.attempts[0]
    texts = [("question", row.question), ("vars", _json(row.vars)), *details.turns]
    texts.append(("reference", details.reference))
    if was and was.hash not in (row.hash, row.hash.partition(".")[0]):
        texts.append(("edited", "The baseline's row asked or expected something else."))
    if was and any(map(now.same_reply, was.attempts)):
        texts.append(("as before", _said(now)))
    else:
        texts += [("was", _said(was.attempts[0]) if was else ""), ("now", _said(now))]
    texts += _on_request(details, shown)
    scores = [
        (name, _score(was, name), _score(row, name), now.why.get(name, "")) for name in now.scores
    ]
    lines = [(label * (not at), line) for label, text in texts for at, line in _lines(text)]
    blocks = [Table((), lines, "<<"), Table(("metric", "baseline", "now", "why"), scores, "<>><")]
    return Section(row.id + " (critical)" * row.critical, blocks)


def _on_request(details: Details, shown: Collection[str]) -> Iterator[tuple[str, str]]:
    if "context" in shown:
        yield "retrieved", ", ".join(details.retrieved) or "(nothing)"
        yield from (("context", text) for text in details.context)
    if "tool-calls" in shown:
        yield from (("tool call", line) for line in details.tool_calls or ["(none)"])
        yield "state", _json(details.state)


def _lines(text: str | None) -> Iterator[tuple[int, str]]:
    """The whole text, since a fault may be anywhere in it."""
    parts = (textwrap.wrap(line, WIDTH) for line in (text or "").splitlines())
    return enumerate(line for lines in parts for line in lines)


def _said(attempt: Attempt) -> str:
    return f"(failed: {attempt.failure})" if attempt.failure else attempt.answer or "(no text)"


def _score(row: RowRecord | None, metric: str) -> str:
    return "-" if not row or (score := row.score(metric)) is None else amount(score)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) if value else ""
