"""Taking a run as the new baseline."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from evaltasks.baselines.file import baseline_path, read_baseline, write_baseline
from evaltasks.baselines.history import (
    FORMAT,
    HistoryEntry,
    Override,
    append_history,
    history_path,
    read_history,
)
from evaltasks.baselines.project import Project
from evaltasks.common.policy import Policy
from evaltasks.gate.comparable import lost_metrics, redefined
from evaltasks.gate.errors import unmeasured
from evaltasks.gate.evidence import shared_rows
from evaltasks.gate.result import Acceptance, Comparison, TaskResult
from evaltasks.gate.use import with_use_to_keep
from evaltasks.gate.verdict import gate
from evaltasks.project.git import git_or_none
from evaltasks.project.root import locked
from evaltasks.record.run import Origin, Run
from evaltasks.stats.sign_flip import TIE


def accept(
    project: Project,
    run: Run,
    override: Override | None = None,
    move_anchor: bool = False,
    merged: Callable[[], list[Override]] = list,
) -> Acceptance:
    """`merged` gives the overrides of changes since the old baseline, and is asked only at need."""
    path = baseline_path(project.baselines, run.baseline_name)
    history = history_path(project.baselines, run.baseline_name)
    with locked(project.root, "baselines"):
        old = read_baseline(path) if path.exists() else None
        past = read_history(history)  # a damaged history must stop us before anything is written
        found, result = _examine(run, old, project.policy)
        objections = found.losses + found.regressions
        # A reason given for one task's regression is no override of the tasks that passed.
        if found.errors or not (objections or (result and result.verdict != "pass")):
            reasons = []
        else:
            reasons = [override] if override else merged() if _fully_run(run, old) else []
        if found.errors or (objections and not reasons):
            return found
        found.anchor_moved = move_anchor or bool(reasons)
        new = _as_baseline(run, None if found.anchor_moved else old, project)
        entry = _history_entry(new, found, result)
        doubts = _reasons(result, "inconclusive") if result else []
        entry.override = _unrecorded(reasons, past, objections or doubts)
        append_history(history, entry)  # first, so that a kill cannot lose an override
        write_baseline(path, new)
        if run.holdout:
            _anchor_at_release(baseline_path(project.baselines, run.task))
    found.path = path
    return found


def _examine(run: Run, old: Run | None, policy: Policy) -> tuple[Acceptance, TaskResult | None]:
    means = {name: mean for name in run.measured if (mean := run.mean(name)) is not None}
    found = Acceptance(run.baseline_name, len(run.rows), means)
    found.not_run = run.not_run
    found.errors += unmeasured(run.waiving(run.not_run), [], policy)
    if run.stopped_early:
        found.errors.append("it stopped early, so it lacks rows. Run it without --early-stop")
    if found.errors or old is None:
        return found, None
    found.losses += _losses(run, old)
    comparable = _comparable_part(run, old)
    if not any(map(comparable.has_scores, comparable.metrics)):
        return found, None
    result = gate([Comparison(run.task, run.waiving(run.not_run), comparable)], policy).tasks[0]
    found.errors += result.errors
    found.regressions = _reasons(result, "regressed")
    return found, result


def _reasons(result: TaskResult, verdict: str) -> list[str]:
    metrics = (metric for metric in result.metrics if metric.verdict == verdict)
    return [f"{metric.name}: {reason}" for metric in metrics for reason in metric.reasons]


def _fully_run(run: Run, old: Run | None) -> bool:
    """A pull request's override says nothing of the holdout, or of a refresh that left out rows
    or a judge.
    """
    skipped = run.metrics.keys() - set(run.measured)
    whole = old and run.dataset.tier in ("full", old.dataset.tier)
    return bool(old and whole and not run.holdout and skipped.isdisjoint(old.metrics))


def _unrecorded(
    reasons: list[Override], past: list[HistoryEntry], accepted: list[str]
) -> Override | None:
    """A later commit's refresh may have landed first, and recorded the same override."""
    known = {source for entry in past if entry.override for source in entry.override.sources}
    if not (new := [one for one in reasons if known.isdisjoint(one.sources)]):
        return None
    by = ", ".join(dict.fromkeys(one.by for one in new))
    sources = [source for one in new for source in one.sources]
    return Override(by, "; ".join(one.reason for one in new), accepted, sources)


def _losses(run: Run, old: Run) -> Iterator[str]:
    if run.dataset.tier == "smoke" != old.dataset.tier:
        yield "this is a smoke run, and the baseline is of the full tier"
    elif run.dataset.path is None and (missing := len(old.rows.keys() - run.rows.keys())):
        yield f"{missing:,} of the baseline's {len(old.rows):,} rows are missing from this run"
    yield from lost_metrics(run, old)


def _comparable_part(run: Run, old: Run) -> Run:
    """Two merges, each sound, can change both dataset and system before main is measured again."""
    changed = redefined(run, old)
    metrics = {
        name: info
        for name, info in old.metrics.items()
        if name in run.measured and name not in changed and run.has_scores(name)
    }
    rows = {was.id: was for was, _ in shared_rows(run, old)}
    if changed:
        rows = {id_: row.without(changed) for id_, row in rows.items()}
    return replace(old, rows=rows, metrics=metrics, dataset=run.dataset)


def _as_baseline(run: Run, anchored: Run | None, project: Project) -> Run:
    run = with_use_to_keep(run, project.policy.entry(run.task))
    anchors = dict(_anchor_scores(run, anchored)) if anchored else {}
    rows = {row.id: replace(row, anchor=anchors.get(row.id, {})) for row in run.rows.values()}
    origin = _origin(run, project.root)
    anchor = anchored.anchor or anchored.origin if anchored else origin
    return replace(run, rows=rows, origin=origin, anchor=anchor)


def _anchor_scores(run: Run, old: Run) -> Iterator[tuple[str, dict[str, float]]]:
    metrics = (set(run.measured) & old.metrics.keys()) - set(redefined(run, old))
    for was, now in shared_rows(run, old):
        firsts = {name: was.anchor.get(name, was.score(name)) for name in sorted(metrics)}
        yield (
            now.id,
            {
                name: first
                for name, first in firsts.items()
                if first is not None
                and ((score := now.score(name)) is None or abs(score - first) > TIE)
            },
        )


def _origin(run: Run, root: Path) -> Origin:
    """Inspect notes the commit only in a repository that has a remote."""
    commit = run.origin.commit or git_or_none(root, "rev-parse", "HEAD")
    return Origin(run.origin.created, commit, git_or_none(root, "branch", "--show-current"))


def _history_entry(run: Run, found: Acceptance, result: TaskResult | None) -> HistoryEntry:
    return HistoryEntry(
        FORMAT,
        run.origin.created,
        run.dataset.hash,
        len(run.rows),
        found.metrics,
        commit=run.origin.commit,
        model=run.system.model,
        prompt_hash=run.system.prompt_hash,
        system=run.system.fingerprint,
        verdict=result.verdict if result else None,
        anchor_moved=found.anchor_moved,
        usage=run.usage,
    )


def _anchor_at_release(path: Path) -> None:
    if path.exists():
        baseline = read_baseline(path)
        for row in baseline.rows.values():
            row.anchor = {}
        write_baseline(path, replace(baseline, anchor=baseline.origin))
