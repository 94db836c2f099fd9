"""The runs whose answers are labelled."""

from collections.abc import Collection, Sequence

from evaltasks.baselines.logs import find_runs, newest_parts, runs_or_refuse
from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError
from evaltasks.record.join import join
from evaltasks.record.run import Run


def saved_runs(project: Project, logs: Sequence[str], tasks: Collection[str]) -> list[Run]:
    """Unlike the gate, this takes several runs of one task, and a log that the code has outrun."""
    if logs:
        runs = [run for log in dict.fromkeys(logs) for run in find_runs(project, [log], tasks)]
    else:
        newest = sorted(map(join, newest_parts(project)), key=lambda run: run.task)
        runs = [run for run in newest if not tasks or run.task in tasks]
    if len(logs) > 1 and any(run.faults for run in runs):  # they may be the parts of one run
        joined = find_runs(project, logs, tasks)
        runs = runs if any(run.faults for run in joined) else joined
    if not runs or set(tasks) - {run.task for run in runs}:
        runs = runs_or_refuse(project, logs, tasks)
    for run in runs:
        if not run.rows:
            raise UserError(run.faults[0] if run.faults else "it has no rows", run.logs[0])
    return runs
