"""The commit that a change is held against, with its policy and baselines."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from evaltasks.baselines import branch
from evaltasks.baselines.file import baseline_files, baseline_path
from evaltasks.common.errors import UserError
from evaltasks.common.files.text import write_atomic
from evaltasks.common.hashing import digest
from evaltasks.common.policy import Policy
from evaltasks.project.checkout import may_matter
from evaltasks.project.export import check_out
from evaltasks.project.git import (
    changed_since,
    commit_of,
    file_at,
    files_at,
    git,
    git_names,
    git_or_none,
    untracked,
)
from evaltasks.project.policy_file import load_policy
from evaltasks.project.root import POLICY_FILE

FOLDER = "baselines"
WHOLE_HISTORY = "fetch the whole history (git fetch --unshallow; in a workflow, fetch-depth: 0)"


class Base:
    def __init__(self, root: Path, ref: str) -> None:
        self.root, self.ref = root, ref
        self.commit = _fork_point(root, ref)
        self._scratch = TemporaryDirectory(prefix="evaltasks-base-")
        self.baselines = Path(self._scratch.name) / FOLDER
        self.baselines.mkdir()
        self.own_policy = load_policy(root)
        self.policy: Policy | None = None
        """None when the change is the one that adds the gate."""
        self.broken_policy: str | None = None
        """Why the base's policy cannot be read. The change's own then stands in."""
        try:
            self.policy = self._policy_at(self.commit)
        except UserError as error:
            self.policy, self.broken_policy = self.own_policy, error.cause
        self._checkouts: dict[str, Path] = {}
        self.branch_tip = branch.tip(root)
        self.entries: dict[str, str] = {}
        """For each file that came from the baselines branch, the commit that it measured."""
        self.borrowed: list[str] = []
        """The files that only this checkout has: there is nothing on the base to protect."""
        self._export()

    @property
    def name(self) -> str:
        return f"{self.ref} ({self.commit[:7]})"

    def edited(self, path: str, but: Collection[str] = ()) -> bool:
        """Whether the checkout differs from the base there, leaving out files with these names."""
        changed = changed_since(self.root, self.commit, path) + untracked(self.root, path)
        return any(Path(name).name not in but for name in changed)

    @cached_property
    def changes_what_is_run(self) -> bool:
        changed = changed_since(self.root, self.commit) + untracked(self.root)
        return POLICY_FILE in changed or any(map(may_matter, changed))

    def moved_from(self, name: str) -> str | None:
        """Where the base has this project, unless the baseline was moved along as it was."""
        if self.policy is not None:
            return None
        deleted = ("diff", "--name-only", "--no-relative", "--no-renames", "--diff-filter=D")
        own = baseline_path(self.root / FOLDER, name)
        blob = own.exists() and git(self.root, "hash-object", str(own))
        for policy in git_names(
            self.root, *deleted, self.commit, "--", f":(top,glob)**/{POLICY_FILE}"
        ):
            folder = policy.removesuffix(POLICY_FILE)
            if blob != git_or_none(
                self.root, "rev-parse", f"{self.commit}:{folder}{FOLDER}/{own.name}"
            ):
                return folder or "the repository's root"
        return None

    def has(self, task: str) -> bool:
        return self.policy is not None and self._defines(task, self.policy, self.commit)

    def has_baseline(self, name: str) -> bool:
        """Its own, or one that the change commits."""
        return baseline_path(self.baselines, name).exists()

    def measured(self, task: str) -> bool:
        path = baseline_path(self.baselines, task)
        return path.exists() and path.name not in self.borrowed

    def should_have_measured(self, task: str) -> bool:
        """A task that the base neither lists nor measured, while it measured others, is new."""
        listed = self.policy is not None and task in self.policy.tasks
        others = any(path.name not in self.borrowed for path in baseline_files(self.baselines))
        return listed or (self.has(task) and not others)

    def lost(self, task: str) -> bool:
        """Whether the base has the task, or a baseline of it, and this checkout does not."""
        file = baseline_path(self.root / FOLDER, task)
        deleted = self.measured(task) and file.name not in self.entries and not file.exists()
        return (self.has(task) or deleted) and not self._defines(
            task, self.own_policy, "--untracked"
        )

    def commit_measured(self, name: str) -> str | None:
        """The commit whose yardstick gave this baseline. None unless the base has the baseline.

        It is the base itself, but for the time between a merge and its refresh.
        """
        file = baseline_path(self.baselines, name).name
        if not self.measured(name):
            return None
        return self.entries.get(file) or git(
            self.root, "rev-list", "-1", self.commit, "--", f":(literal){FOLDER}/{file}"
        )

    def file(self, name: str) -> Path:
        """A copy of one of the base's files. It does not exist where the base has none."""
        copy = Path(self._scratch.name) / "files" / digest(name) / Path(name).name
        if not Path(name).is_absolute() and files_at(self.root, self.commit, name):
            write_atomic(copy, file_at(self.root, self.commit, name))
        return copy

    def checkout(self, commit: str) -> Path:
        """The project's files as a commit has them."""
        if commit not in self._checkouts:
            folder = Path(self._scratch.name).resolve() / commit
            self._checkouts[commit] = check_out(self.root, commit, folder)
        return self._checkouts[commit]

    def _export(self) -> None:
        files = {
            name.removeprefix(f"{FOLDER}/"): (self.commit, name)
            for name in files_at(self.root, self.commit, FOLDER)
        }
        if tip := self.branch_tip:
            nearest = branch.nearest_entries(self.root, tip, self.commit)
            self.entries = {file: at for file, at in nearest.items() if not self._retired(file, at)}
            files |= {file: (tip, branch.entry_path(at, file)) for file, at in self.entries.items()}
            files |= {name: (tip, name) for name in files_at(self.root, tip, "history")}
        for file, (commit, name) in files.items():
            write_atomic(self.baselines / file, file_at(self.root, commit, name))
        for own in (self.root / FOLDER).glob("*.jsonl"):
            if own.name not in files:
                self.borrowed.append(own.name)
                write_atomic(self.baselines / own.name, own.read_bytes())

    def _retired(self, file: str, measured: str) -> bool:
        """The branch forgets nothing, so it still has the entries of a task that main removed."""
        task = file.removesuffix(".jsonl").removesuffix(".release")
        if measured == self.commit or self._defines(task, self.policy, self.commit):
            return False
        try:
            return self._defines(task, self._policy_at(measured), measured)
        except UserError:
            return False

    def _defines(self, task: str, policy: Policy | None, where: str) -> bool:
        """By the text, since another commit's task files must not be run."""
        if policy and task in policy.tasks:
            return True
        name = re.sub(r"[^\w-]", ".", task)
        pattern = f"^def {name} *\\(|@task *\\( *name *= *.{name}[\"']"
        return bool(git_or_none(self.root, "grep", "-lE", "-e", pattern, where, "--", "tasks"))

    def _policy_at(self, commit: str) -> Policy | None:
        if not files_at(self.root, commit, POLICY_FILE):
            return None
        folder = Path(self._scratch.name)
        write_atomic(folder / POLICY_FILE, file_at(self.root, commit, POLICY_FILE))
        return load_policy(folder)


def _fork_point(root: Path, ref: str) -> str:
    """Not the tip of `ref`: what others merged since is neither this change's fault nor merit."""
    if not (state := git_or_none(root, "rev-parse", "--is-shallow-repository")):
        raise UserError("--base needs a git repository, and this folder is in none")
    if state == "true":
        raise UserError(f"--base cannot find the baselines in a shallow clone: {WHOLE_HISTORY}")
    if not (commit := commit_of(root, ref)):
        raise UserError(f"--base: git knows no commit {ref!r}. Check the name, or fetch it")
    if not (shared := git_or_none(root, "merge-base", commit, "HEAD")):
        raise UserError(
            f"--base: {ref} shares no commit with this branch; name the branch that it merges into"
        )
    return shared
