"""Whether a log still says how the files on disk would do."""

from evaltasks.baselines.project import Project
from evaltasks.common.wording import some
from evaltasks.project.checkout import (
    changed_files,
    entry_hash,
    touched_after,
    written_while_running,
)
from evaltasks.project.root import POLICY_FILE, relative_name
from evaltasks.project.sources import changed_on_disk, imported_files, task_file_of
from evaltasks.record.run import Run


def outdated(project: Project, run: Run, tracked_only: bool = False) -> list[str]:
    """Why the run says nothing of the files on disk, if a file that could matter has changed.

    `tracked_only` is for a log from another machine, which has other files that git ignores.
    """
    on_request = project.policy.entry(run.task).on_request
    again = f"Run it again: evaltasks run{f' {run.task}' * on_request}"
    named = [] if tracked_only else [f"the {what}" for what in changed_on_disk(run, project.root)]
    if not named and _entry_changed(project, run):
        named = [f"the task's entry in {POLICY_FILE}"]
    if not named and (changed := _changed(project, run)):
        named = [some(changed)]
        if any(written_while_running(project.root / name, run) for name in changed):
            again += ". If the run itself writes that file, take it out of git first"
    return [f"the newest log is older than {what} on disk. {again}" for what in named]


def _changed(project: Project, run: Run) -> list[str]:
    changed = set(changed_files(run, project.root))
    changed -= {relative_name(file, project.root) for file in project.reports}
    return sorted(changed and changed - _of_other_tasks(project, run))


def _entry_changed(project: Project, run: Run) -> bool:
    entry = project.policy.entry(run.task)
    if run.part and run.part.checkout:
        return run.part.checkout.entry != entry_hash(entry)
    # `inspect eval` does not read the policy, but an edit since then asks for another run.
    differs = any(run.task_args.get(name) != value for name, value in entry.args.items())
    differs = differs or entry.model not in (None, run.system.model)
    return differs and touched_after(project.root / POLICY_FILE, run)


def _of_other_tasks(project: Project, run: Run) -> set[str]:
    """The golden sets and task files that only other tasks have."""
    others = (project.baseline(name) for name in project.required_tasks() if name != run.task)
    theirs = {
        name for one in others if one and one.dataset.sources for name in one.dataset.sources.globs
    }
    task_file = task_file_of(run, project.root)
    own = imported_files(project.root, [task_file] if task_file else [])
    return {name for name in theirs if project.root / name not in own} - {run.dataset.path or ""}
