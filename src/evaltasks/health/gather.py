"""Reading what a project has stored about each task."""

from collections.abc import Iterator
from datetime import UTC, datetime

from inspect_ai.log import EvalLog

from evaltasks.dataset.holdout import Ledger
from evaltasks.dataset.load import source_of
from evaltasks.errors import UserError
from evaltasks.gate.errors import unscored_rows
from evaltasks.health.result import Records, Timed
from evaltasks.record.calibration import calibrations_of
from evaltasks.record.history import history_path, read_history
from evaltasks.record.log import run_of
from evaltasks.record.log_file import header_of
from evaltasks.record.parts import join
from evaltasks.record.run import Run, baseline_name
from evaltasks.record.sources import changed_on_disk
from evaltasks.workspace.log_files import logs_by_task
from evaltasks.workspace.logs import as_the_policy_names_it
from evaltasks.workspace.workspace import Workspace

RECENT_RUNS = 10


def records_of(workspace: Workspace, baseline: Run, recent: list[Timed]) -> Records:
    root, task, path = workspace.root, baseline.task, baseline.dataset.path
    own = [one for one in recent if one.run.task == task]
    released = workspace.baseline(baseline_name(task, "release"))
    holdouts = [one.run for one in own if one.run.holdout and not one.run.stopped_early]
    holdouts += [released] if released else []
    return Records(
        baseline,
        workspace.policy,
        datetime.now(UTC),
        read_history(history_path(workspace.baselines, task)),
        [one for one in own if not one.run.holdout],
        max(holdouts, key=lambda run: run.origin.created, default=None),
        Ledger.of(source_of(path, root), root).uses() if path else [],
        calibrations_of(root, baseline),
        changed_on_disk(baseline, root),
    )


def recent_runs(workspace: Workspace) -> list[Timed]:
    """The last few finished runs of each task, the newest first."""
    listed = logs_by_task([workspace.log_dir])
    runs = [_joined(parts) for files in listed for parts in _batches(files, workspace)]
    finished = (one for one in runs if _measured(one.run, workspace))
    return sorted(finished, key=lambda one: one.run.origin.created, reverse=True)


def _measured(run: Run, workspace: Workspace) -> bool:
    """A run whose service was down says nothing about cost, time or which rows are easy."""
    return not run.faults and not any(unscored_rows(run, [], workspace.policy, rules_only=False))


def _batches(files: list[str], workspace: Workspace) -> Iterator[list[Timed]]:
    batches: dict[str, list[Timed]] = {}
    for file in files:
        try:
            log = header_of(file)
            run = as_the_policy_names_it(workspace, run_of(log, file))
        except UserError as error:
            workspace.notes.append(f"Left out: {error.message}")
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
