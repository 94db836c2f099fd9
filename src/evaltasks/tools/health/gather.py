"""Reading what a project has stored about each task."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from inspect_ai.log import EvalLog

from evaltasks.baselines.calibration import calibrations_of
from evaltasks.baselines.history import history_path, read_history
from evaltasks.baselines.holdout_uses import ledger_on_branch
from evaltasks.baselines.log_files import logs_by_task
from evaltasks.baselines.logs import as_the_policy_names_it
from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError
from evaltasks.dataset.holdout import HoldoutUse, Ledger
from evaltasks.dataset.load import source_of
from evaltasks.gate.errors import unscored_rows
from evaltasks.project.sources import changed_on_disk
from evaltasks.record.join import join
from evaltasks.record.log import run_of
from evaltasks.record.log_file import header_of
from evaltasks.record.run import Run, baseline_name
from evaltasks.tools.health.result import Records, Timed

RECENT_RUNS = 10


def records_of(project: Project, baseline: Run, recent: list[Timed]) -> Records:
    root, task, path = project.root, baseline.task, baseline.dataset.path
    own = [one for one in recent if one.run.task == task]
    released = project.baseline(baseline_name(task, "release"))
    holdouts = [one.run for one in own if one.run.holdout and not one.run.stopped_early]
    holdouts += [released] if released else []
    return Records(
        baseline,
        project.policy,
        datetime.now(UTC),
        read_history(history_path(project.baselines, task)),
        [one for one in own if not one.run.holdout],
        max(holdouts, key=lambda run: run.origin.created, default=None),
        _uses(project, Ledger.of(source_of(path, root), root)) if path else [],
        calibrations_of(root, baseline),
        changed_on_disk(baseline, root),
    )


def _uses(project: Project, ledger: Ledger) -> list[HoldoutUse]:
    """Those that were committed, and those that CI pushed to the baselines' branch."""
    if not project.base:
        return ledger.uses()
    return ledger.uses() + replace(ledger, path=ledger_on_branch(project.base, ledger.path)).uses()


def recent_runs(project: Project) -> list[Timed]:
    """The last few finished runs of each task, the newest first."""
    listed = logs_by_task([project.log_dir])
    runs = [_joined(parts) for files in listed for parts in _batches(files, project)]
    finished = (one for one in runs if _measured(one.run, project))
    return sorted(finished, key=lambda one: one.run.origin.created, reverse=True)


def _measured(run: Run, project: Project) -> bool:
    """A run whose service was down says nothing about cost, time or which rows are easy."""
    return not run.faults and not any(unscored_rows(run, [], project.policy))


def _batches(files: list[str], project: Project) -> Iterator[list[Timed]]:
    batches: dict[str, list[Timed]] = {}
    for file in files:
        try:
            log = header_of(file)
            run = as_the_policy_names_it(project, run_of(log, file))
        except UserError as error:
            project.notes.append(f"Left out: {error.message}")
            continue
        batch = run.part.batch if run.part else file
        if batch not in batches and len(batches) == RECENT_RUNS:
            break
        batches.setdefault(batch, []).append(Timed(run, 0 if run.faults else _seconds(log)))
    yield from batches.values()


def _seconds(log: EvalLog) -> float:
    start, end = map(datetime.fromisoformat, (log.stats.started_at, log.stats.completed_at))
    return (end - start).total_seconds()


def _joined(parts: list[Timed]) -> Timed:
    """Shards run side by side, and repeats one after another."""
    rounds: dict[int, float] = {}
    for part in parts:
        number = part.run.part.round if part.run.part else 1
        rounds[number] = max(rounds.get(number, 0), part.seconds)
    return Timed(join([part.run for part in parts]), sum(rounds.values()))
