"""The golden set that a task's name stands for."""

from contextlib import suppress
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.dataset.columns import Fields
from evaltasks.dataset.hub import on_hub
from evaltasks.dataset.load import Source, source_of
from evaltasks.project.policy_file import load_policy
from evaltasks.tools.datasets.related_files import family_of, newest_sets
lazy from evaltasks.baselines.project import open_project
lazy from evaltasks.dataset.golden import opened
lazy from evaltasks.runner.jobs import find_jobs
lazy from evaltasks.runner.task_file import tasks_in


def set_of(name_or_path: str) -> tuple[Source, Fields]:
    """A task gives its set and the `fields` that it reads it by. A path gives itself."""
    if not names_a_task(name_or_path):
        return source_of(name_or_path, Path.cwd()), {}

    job, *others = find_jobs(open_project(), [name_or_path])
    if others:
        raise UserError(f"it has several tasks; write {name_or_path}@{job.function}", job.file)
    before = len(opened)
    try:
        location = job.create_outside_an_eval().dataset.location
    except UserError:
        # A set that does not load, or is not there yet, is what a command may be about to mend.
        if len(opened) == before:
            raise
        return opened[-1]
    for source, fields in reversed(opened):
        if str(source) == location:
            return source, fields
    raise UserError(f"{job.name} does not take its rows from golden(); name the file", job.file)


def sets_of_project(root: Path) -> list[tuple[Source, Fields]]:
    """The tasks' sets and those in `datasets/`, each in its newest version."""
    found: dict[object, tuple[Source, Fields]] = {
        family_of(path): (path, {}) for path in newest_sets(root)
    }
    for name in _task_names(root):
        # That a task does not load is for a run to say. A check needs none of its packages.
        with suppress(UserError):
            source, fields = set_of(name)
            if isinstance(source, Path):
                newest, known = found.get(family_of(source), (source, {}))
                found[family_of(source)] = newest, {**known, **fields}
    if not found:
        raise UserError("there is no set such as datasets/NAME/v1.jsonl; name the file to check")
    return list(found.values())


def _task_names(root: Path) -> list[str]:
    names = list(load_policy(root).tasks)
    if not (root / "tasks").is_dir():
        return names

    return list(dict.fromkeys([*names, *tasks_in(root / "tasks")]))


def names_a_task(given: str) -> bool:
    """A task file, or a bare name that no file has."""
    if on_hub(given):
        return False
    path = Path(given.partition("@")[0])
    return path.suffix == ".py" or not (path.suffix or path.name != given or path.is_file())
