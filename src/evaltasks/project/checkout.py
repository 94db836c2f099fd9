"""Which tracked files have changed since a run was made."""

import re
from datetime import datetime
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.policy import TaskEntry
from evaltasks.project.git import changed_since, commit_of, git_names
from evaltasks.project.root import HOLDOUT_USES_FILE, POLICY_FILE, relative_name
from evaltasks.project.sources import file_hash, imported_files, task_file_of
from evaltasks.record.part import Checkout
from evaltasks.record.run import Run

# What our own commands write, and what only people and CI read.
NOT_MEASURED = re.compile(
    rf"(logs|baselines|\.github|\.ci)/.*|{re.escape(POLICY_FILE)}|(README|CHANGELOG|LICENSE)[\w.]*|"
    rf"(.*/)?({re.escape(HOLDOUT_USES_FILE)}|calibration\.json|labels[\w.-]*\.jsonl|\.git[\w.-]+)"
)
LOG_TIME_RESOLUTION = 1.0


def may_matter(name: str) -> bool:
    """Whether a run's result could hang on this file."""
    return not NOT_MEASURED.fullmatch(name)


def entry_hash(entry: TaskEntry) -> str:
    return digest([entry.file, entry.args, entry.model, entry.grader], 12)


def checkout_of(root: Path, task_file: Path, entry: TaskEntry, reports: list[Path]) -> Checkout:
    commit = commit_of(root, "HEAD")
    edited = filter(may_matter, changed_since(root, commit)) if commit else ()
    hashes = {name: _hash(root / name) for name in edited}
    written = [relative_name(file, root) for file in reports]
    return Checkout(relative_name(task_file, root), entry_hash(entry), commit, hashes, written)


def changed_files(run: Run, root: Path) -> list[str]:
    """The tracked files that could matter, and are no longer as the run found them."""
    checkout = run.part.checkout if run.part else None
    commit = checkout.commit if checkout else run.origin.commit
    try:
        tracked = set(filter(may_matter, git_names(root, "ls-files")))
    except UserError:  # outside git, only the task's own code is known
        task_file = task_file_of(run, root)
        tracked = {
            relative_name(f, root) for f in imported_files(root, [task_file] if task_file else [])
        }
    known = commit_of(root, commit) if commit else None
    differing = set(filter(may_matter, changed_since(root, known))) if known else tracked
    if not (checkout and known):
        # Inspect keeps no hashes of edited files, so their times have to tell.
        return sorted(name for name in differing if touched_after(root / name, run))
    at_commit = set(git_names(root, "ls-tree", "-r", "--name-only", known))
    changed = {name for name, was in checkout.edited.items() if _hash(root / name) != was}
    for name in differing - checkout.edited.keys():
        # A file may have been there before git was told of it.
        if name in at_commit or touched_after(root / name, run):
            changed.add(name)
    return sorted(changed.difference(checkout.reports))


def _hash(path: Path) -> str:
    return file_hash(path)[:12] if path.is_file() else ""


def written_while_running(path: Path, run: Run) -> bool:
    ended = (Path(log).stat().st_mtime for log in run.logs if Path(log).is_file())
    began = datetime.fromisoformat(run.origin.created).timestamp()
    return path.is_file() and began < path.stat().st_mtime < max(ended, default=0)


def touched_after(path: Path, run: Run) -> bool:
    """Whether the file was written, or deleted, once the run had begun."""
    began = datetime.fromisoformat(run.origin.created).timestamp() + LOG_TIME_RESOLUTION
    ended = [Path(log).stat().st_mtime for log in run.logs if Path(log).is_file()]
    nearest = next(
        one for one in (path, *path.parents) if one.exists()
    )  # a deletion marks a folder
    return nearest.stat().st_mtime > min([began, *ended])
