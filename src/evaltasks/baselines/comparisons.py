"""Putting runs beside their baselines."""

from collections.abc import Collection, Sequence

from evaltasks.baselines.calibration import calibrations_of
from evaltasks.baselines.logs import find_runs, names_files, no_logs
from evaltasks.baselines.project import Project
from evaltasks.common.wording import some
from evaltasks.gate.agreement import agreement_errors, agreement_notes
from evaltasks.gate.result import Comparison
from evaltasks.record.run import Run


def comparisons_of_logs(
    project: Project, logs: Sequence[str], tasks: Collection[str] = ()
) -> list[Comparison]:
    """Unless logs or tasks are named, a required task with no log is there too, as an error."""
    runs = find_runs(project, logs, tasks)
    found = [comparison_of(project, run) for run in runs]
    ran = {run.task for run in runs}
    absent = [name for name in tasks or project.required_tasks() if name not in ran]
    if tasks or not names_files(logs):
        found += [Comparison(name, None, None) for name in absent]
    elif absent:
        project.notes.append(f"Not gated, because no log of it was named: {some(absent)}.")
    if not found:
        raise no_logs(project, logs)
    return found


def comparison_of(project: Project, run: Run) -> Comparison:
    run = project.as_gated(run)
    calibrations = calibrations_of(project.root, run)
    errors = list(agreement_errors(run, calibrations, project.policy))
    # What an error says of a judge needs no note as well.
    notes = [
        note
        for note in agreement_notes(run, calibrations)
        if not any(error.endswith(note) for error in errors)
    ]
    return Comparison(run.task, run, project.baseline(run.baseline_name), errors, notes)
