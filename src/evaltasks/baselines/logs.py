"""Finding runs: the logs that are named, or the newest of each task."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from inspect_ai import list_tasks

from evaltasks.baselines.file import baseline_path
from evaltasks.baselines.log_files import files_named, is_folder, logs_by_task, logs_in
from evaltasks.baselines.outdated import outdated
from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError, short_path
from evaltasks.common.wording import some
from evaltasks.record.join import join
from evaltasks.record.log import read_run
from evaltasks.record.run import Run


def find_runs(project: Project, logs: Sequence[str], tasks: Collection[str] = ()) -> list[Run]:
    """One run for each task. `logs` are files or folders; with none, the project's log folder."""
    logs, tasks = logs_and_tasks(project, logs, tasks)
    if names_files(logs):
        files = [file for name in logs for file in files_named(name)]
        found: dict[str, list[Run]] = {}
        for file in dict.fromkeys(files):
            run = _read(project, file)
            found.setdefault(run.baseline_name, []).append(run)
        runs = [join(parts) for parts in found.values()]
    else:
        runs = [join(parts) for parts in newest_parts(project, logs)]
        if not runs and "://" in (logs[0] if logs else project.log_dir):
            raise no_logs(project, logs)  # a mistyped bucket lists as an empty one
        if not logs:
            runs = [run for run in runs if _still_counts(project, run, run.task in tasks)]
        for run in runs if logs else ():
            if run.part and run.part.checkout:
                run.faults = run.faults or outdated(project, run, tracked_only=True)
    return sorted((run for run in runs if not tasks or run.task in tasks), key=lambda run: run.task)


def logs_and_tasks(
    project: Project, names: Sequence[str], tasks: Collection[str]
) -> tuple[list[str], list[str]]:
    """Tell a command's arguments apart: a task file, or a bare word that is no log, names tasks."""
    logs: list[str] = []
    named = [*tasks]
    for name in names:
        if name.partition("@")[0].endswith(".py"):
            named += _tasks_in_file(name)
        else:
            (logs if _names_logs(project, name) else named).append(name)
    return logs, named


def _tasks_in_file(spec: str) -> list[str]:
    """By the names under which `evaltasks run` logs them."""
    file, _, function = spec.partition("@")
    path = Path(file).resolve()
    if not path.is_file():
        raise UserError("no such file", file)
    found = (
        [function] if function else [t.name for t in list_tasks(path.name, root_dir=path.parent)]
    )
    if not found:
        raise UserError("there is no @task in it", file)
    return found


def _names_logs(project: Project, name: str) -> bool:
    if name in project.policy.tasks or baseline_path(project.baselines, name).exists():
        return False  # a package often has its task's name
    if not re.fullmatch(r"[\w-]+", name):
        return True
    return Path(name).is_file() or (Path(name).is_dir() and bool(logs_in(name)))


def runs_or_refuse(project: Project, logs: Sequence[str], tasks: Collection[str] = ()) -> list[Run]:
    logs, tasks = logs_and_tasks(project, logs, tasks)
    runs = find_runs(project, logs, tasks)
    if absent := sorted(set(tasks) - {run.task for run in runs}):
        raise UserError(f"there is no log of {some(absent)}. Make one: evaltasks run")
    if not runs:
        raise no_logs(project, logs)
    return runs


def no_logs(project: Project, logs: Sequence[str]) -> UserError:
    folder = logs[0] if logs else project.log_dir
    where = folder if "://" in folder else short_path(Path(folder))
    return UserError("there is no log to read. Make one: evaltasks run", where)


def names_files(logs: Sequence[str]) -> bool:
    return not all(map(is_folder, logs))


def newest_parts(project: Project, folders: Sequence[str] = ()) -> list[list[Run]]:
    """For each task, the logs of its newest run: one, or its shards and repeats."""
    # Below the project's own log folder lie the logs of comparisons and regrades.
    newest: dict[str, list[Run]] = {}
    for files in logs_by_task(folders or [project.log_dir], recursive=bool(folders)):
        parts = _of_one_batch(_read(project, file) for file in files)
        rival = newest.setdefault(parts[0].task, parts)
        newest[parts[0].task] = max(rival, parts, key=lambda runs: runs[0].origin.created)
    return list(newest.values())


def _of_one_batch(newest_first: Iterator[Run]) -> list[Run]:
    first = next(newest_first)
    if (part := first.part) is None or part.is_first:
        return [first]
    return [first, *takewhile(lambda run: run.part and run.part.batch == part.batch, newest_first)]


def _read(project: Project, location: str) -> Run:
    return as_the_policy_names_it(project, read_run(location))


def as_the_policy_names_it(project: Project, run: Run) -> Run:
    """A log of `inspect eval` has the name of its function, and the policy may use another."""
    entries = project.policy.tasks
    if run.task not in entries and run.task_file and project.baseline(run.baseline_name) is None:
        file = Path(run.task_file).resolve()
        named = [name for name, e in entries.items() if e.file and project.root / e.file == file]
        run.task = named[0] if len(named) == 1 else run.task
    return run


def _still_counts(project: Project, run: Run, named: bool) -> bool:
    """An outdated log is a fault, unless nobody asked for its task."""
    run.faults = run.faults or outdated(project, run)
    on_request = project.policy.entry(run.task).on_request
    return named or not (on_request and run.faults)
