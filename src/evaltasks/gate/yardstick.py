"""Choosing what is held against what, so that no change chooses its own yardstick."""

from dataclasses import dataclass, field, replace

from evaltasks.common.wording import count
from evaltasks.gate.comparable import answers_changed, rescored, unedited_part
from evaltasks.gate.result import Comparison
from evaltasks.gate.yardstick_diff import Difference, difference
from evaltasks.gate.yardstick_edit import YardstickEdit
from evaltasks.gate.yardstick_losses import lost_metrics, lost_rows, smaller_tier
from evaltasks.gate.yardstick_report import describe_edit
from evaltasks.record.run import Run

BOTH_CHANGED = (
    "the yardstick was edited ({}) and the answers changed, so the edit could hide a worse system"
)
USE_A_BASE = ". To measure it with the old yardstick: evaltasks run --base REF, such as main"


@dataclass
class Sides:
    """A run and a baseline by one yardstick, with the same row under the same id."""

    run: Run
    baseline: Run
    edit: YardstickEdit | None = None
    objections: list[str] = field(default_factory=list)
    """What takes an override, whatever the scores."""
    notes: list[str] = field(default_factory=list)
    added: set[str] = field(default_factory=set)
    """The rows that the change adds."""


def against_itself(run: Run) -> Run:
    """A baseline by which a run need only be measured whole, and reach its floors."""
    return replace(run, metrics={name: run.metrics[name] for name in run.measured})


def sides_of(comparison: Comparison, run: Run, baseline: Run) -> Sides:
    measured = comparison.measured.run if comparison.measured else None
    before, judged = measured or baseline, measured or run
    edit = difference(before, run)
    left = difference(baseline, measured) if measured else edit
    if comparison.measured and not edit.recoded and _scores_differ(edit):
        edit.recoded = comparison.measured.suspects
    lost = lost_metrics(run, baseline)
    for name, cause in lost_metrics(measured, baseline).items() if measured else ():
        lost.setdefault(name, f"by the base's yardstick, {cause}")
    objections = [
        *smaller_tier(run, comparison.asked_tier or (measured.dataset.tier if measured else None)),
        *lost_rows(before, edit),
        *lost.values(),
    ]
    if not measured and comparison.base:
        judged = _as_the_base_has_them(run, edit)
        before = baseline if edit.alters else replace(judged, metrics=baseline.metrics)
    fields = comparison.measured.fields if comparison.measured else {}
    shown = describe_edit(before, run, edit, fields)
    shown.policy = comparison.policy_edits
    if run.holdout:  # it is held on the rows that two releases share
        left = replace(left, edited=[], removed=[])
    if not left.alters:
        comparable = unedited_part(baseline, judged, left)
    elif not answers_changed(left):
        comparable = rescored(baseline, judged, left)
    else:
        comparable = unedited_part(baseline, judged, left)
        what = ", ".join(describe_edit(baseline, judged, left, {}).summary())
        if not comparison.base_unusable:
            objections.append(BOTH_CHANGED.format(what) + USE_A_BASE * (not comparison.under_base))
    gone = [name for name in lost if name not in judged.measured or not judged.has_scores(name)]
    sides = Sides(
        judged, _without(comparable, gone), shown if shown.summary() else None, objections
    )
    sides.added = {row.id for row in edit.added}
    if baseline.dataset.tier == "smoke" and (unheld := len(judged.rows) - len(comparable.rows)):
        sides.notes.append(
            f"The baseline is a smoke run, so {count(unheld, 'row')} had nothing to be held "
            "against. Take a full one: evaltasks baseline"
        )
    return sides


def _scores_differ(edit: Difference) -> bool:
    """Whether the same reply to the same row scores otherwise, by a metric of the same settings."""
    return any(
        score != now.attempts[0].scores.get(name, score)
        for was, now in edit.same
        for name, score in was.attempts[0].scores.items()
        if name not in edit.redefined
    )


def _as_the_base_has_them(run: Run, edit: Difference) -> Run:
    """The run without the rows that it adds, and with the tags that the others had."""
    retagged = {now.id: was.tags for was, now in edit.same if was.tags != now.tags}
    if not (retagged or edit.added) or not edit.same:
        return run
    added = {row.id for row in edit.added}
    rows = {
        row_id: replace(row, tags=retagged[row_id]) if row_id in retagged else row
        for row_id, row in run.rows.items()
        if row_id not in added
    }
    return replace(run, rows=rows)


def _without(baseline: Run, metrics: list[str]) -> Run:
    if not metrics:
        return baseline
    rows = {row_id: row.without(metrics) for row_id, row in baseline.rows.items()}
    kept = {name: info for name, info in baseline.metrics.items() if name not in metrics}
    return replace(baseline, rows=rows, metrics=kept)
