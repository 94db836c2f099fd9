"""Taking a run as the new baseline."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from evaltasks.baselines.anchor import with_anchor
from evaltasks.baselines.base import FOLDER
from evaltasks.baselines.comparisons import comparison_of
from evaltasks.baselines.file import baseline_path, read_baseline, write_baseline
from evaltasks.baselines.history import (
    HistoryEntry,
    Override,
    append_history,
    history_path,
    read_history,
)
from evaltasks.baselines.history_entry import history_entry
from evaltasks.baselines.project import Project
from evaltasks.gate.errors import unmeasured
from evaltasks.gate.result import Acceptance, Comparison, TaskResult
from evaltasks.gate.use import with_use_to_keep
from evaltasks.gate.verdict import gate
from evaltasks.gate.yardstick_losses import lost_metrics
from evaltasks.project.git import git_or_none
from evaltasks.project.root import locked
from evaltasks.record.run import Origin, Run

Compare = Callable[[Project, Run], Comparison]
as_recorded: Compare = partial(comparison_of, for_baseline=True)
"""Compares the two records as they are, and scores nothing anew."""


def accept(
    project: Project,
    run: Run,
    override: Override | None = None,
    move_anchor: bool = False,
    merged: list[Override] | None = None,
    compare: Compare = as_recorded,
) -> Acceptance:
    """Write the run as the baseline, unless the gate blocks it and nobody has said why it may.

    A refresh gives `merged`, the overrides of the changes since the old baseline. It writes to the
    project's copy of the baselines branch.
    """
    folder = project.root / FOLDER if merged is None else project.baselines
    path, history = (
        baseline_path(folder, run.baseline_name),
        history_path(folder, run.baseline_name),
    )
    found = _measured(run, project)
    if found.errors:
        return found
    with locked(project.root, "baselines"):
        project.forget_baselines()
        past = read_history(history)  # a damaged history must stop us before anything is written
        given = compare(project, run)
        gated = gate([_without_absent_judges(given)], project.policy, project.own_policy)
        result, old = gated.tasks[0], given.baseline
        doubts = _reasons(result, "inconclusive")
        found.losses = list(dict.fromkeys(_losses(run, old, result)))
        # A refresh that kept only the runs that pass would select lucky baselines.
        blocks = gated.inconclusive_blocks and merged is None
        found.regressions = _reasons(result, "regressed") + doubts * blocks
        objections = found.losses + found.regressions
        if objections and not (override or (merged and _fully_run(run, old))):
            return found
        # A reason given for one task's regression is no override of the tasks that passed.
        reasons = [override] if override and (objections or doubts or merged is not None) else []
        reasons += merged or ()
        entry_override = _unrecorded(reasons, past, objections or doubts)
        found.anchor_moved = move_anchor or bool(reasons and old and _fell(result))
        new = _as_baseline(given, found.anchor_moved, project)
        rules = project.own_policy.entry(run.task)
        entry = history_entry(new, old, rules, result if old else None, found.anchor_moved)
        entry.override = entry_override
        if result.edit:  # the gate also knows of edited code, and pairs rows that have no id
            entry.edits = result.edit.summary()
        append_history(history, entry)  # first, so that a kill cannot lose an override
        write_baseline(path, new)
        if run.holdout:
            _anchor_at_release(baseline_path(folder, run.task))
        project.forget_baselines()
    found.path = path
    return found


def _measured(run: Run, project: Project) -> Acceptance:
    """With errors, if the run is not whole."""
    means = {name: mean for name in run.measured if (mean := run.mean(name)) is not None}
    found = Acceptance(run.baseline_name, len(run.rows), means, not_run=run.not_run)
    found.errors += unmeasured(run.waiving(run.not_run), [], project.own_policy)
    if run.stopped_early:
        found.errors.append("it stopped early, so it lacks rows. Run it without --early-stop")
    return found


def _without_absent_judges(given: Comparison) -> Comparison:
    """They are a loss only where the old baseline had them, and must not hide a regression."""
    assert given.run is not None
    absent, measured = given.run.not_run, given.measured
    measured = measured and replace(measured, run=measured.run.waiving(absent))
    return replace(given, run=given.run.waiving(absent), measured=measured)


def _losses(run: Run, old: Run | None, result: TaskResult) -> Iterator[str]:
    if old and run.dataset.tier == "smoke" != old.dataset.tier:
        yield "this is a smoke run, and the baseline is of the full tier"
    if old:
        yield from lost_metrics(run, old).values()
    if not result.first_run:
        yield from result.errors


def _reasons(result: TaskResult, verdict: str) -> list[str]:
    metrics = (metric for metric in result.metrics if metric.verdict == verdict)
    return [f"{metric.name}: {reason}" for metric in metrics for reason in metric.reasons]


def _fell(result: TaskResult) -> bool:
    """Whether an override may be for a worse system, and not only for an edit of the yardstick."""
    fallen = (m for m in result.metrics if m.verdict != "pass" or m.worse > m.better)
    return any(fallen) or not (result.metrics or result.edit)


def _fully_run(run: Run, old: Run | None) -> bool:
    """A pull request's override says nothing of the holdout, or of a refresh that left out rows
    or a judge.
    """
    if run.holdout or old is None:
        return not run.holdout
    asked_for_less = run.dataset.tier == "smoke" != old.dataset.tier and (
        run.part is None or run.part.tier == "smoke"
    )
    return not asked_for_less and run.not_run.keys().isdisjoint(old.metrics)


def _unrecorded(
    reasons: list[Override], past: list[HistoryEntry], accepted: list[str]
) -> Override | None:
    """A later commit's refresh may have landed first, and recorded the same override."""
    known = {source for entry in past if entry.override for source in entry.override.sources}
    if not (new := [one for one in reasons if known.isdisjoint(one.sources)]):
        return None
    by = ", ".join(dict.fromkeys(one.by for one in new))
    sources = [source for one in new for source in one.sources]
    return Override(by, "; ".join(dict.fromkeys(one.reason for one in new)), accepted, sources)


def _as_baseline(given: Comparison, is_anchor: bool, project: Project) -> Run:
    assert given.run is not None
    run = with_use_to_keep(given.run, project.own_policy.entry(given.task))
    origin, old = _origin(run, project.root), given.baseline
    if is_anchor or old is None:
        return replace(run, origin=origin, anchor=origin)
    run = with_anchor(run, old, given.measured.run if given.measured else None)
    return replace(run, origin=origin, anchor=old.anchor or old.origin)


def _origin(run: Run, root: Path) -> Origin:
    """Inspect notes the commit only in a repository that has a remote."""
    commit = run.origin.commit or git_or_none(root, "rev-parse", "HEAD")
    return Origin(run.origin.created, commit, git_or_none(root, "branch", "--show-current"))


def _anchor_at_release(path: Path) -> None:
    if path.exists():
        baseline = read_baseline(path)
        for row in baseline.rows.values():
            row.anchor = {}
        write_baseline(path, replace(baseline, anchor=baseline.origin))
