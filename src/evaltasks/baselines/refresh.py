"""Taking baselines of the commit that is checked out, and pushing them to their branch."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evaltasks.baselines import branch
from evaltasks.baselines.accept import Compare, accept, as_recorded
from evaltasks.baselines.base import FOLDER, Base
from evaltasks.baselines.file import baseline_path
from evaltasks.baselines.history import Override, sort_history
from evaltasks.baselines.holdout_uses import push_uses
from evaltasks.baselines.logs import runs_or_refuse
from evaltasks.baselines.project import Project, open_project
from evaltasks.common.errors import UserError
from evaltasks.common.wording import some
from evaltasks.gate.result import Acceptance
from evaltasks.project.git import commit_of, git, git_names
from evaltasks.project.root import HOLDOUT_USES_FILE, project_root
from evaltasks.record.run import Run

# Each lost race is another refresh that has landed.
MOST_RACES = 50
MOST_COMMITS_ASKED = 300


@dataclass
class Refresh:
    log_dir: str | None
    override: Override | None
    move_anchor: bool
    overrides_in: Callable[[Path, Sequence[str]], list[Override]]
    """The overrides with which these commits were merged."""
    compare: Compare = as_recorded
    _asked: dict[tuple[str, ...], list[Override]] = field(default_factory=dict)

    def push(self, logs: Sequence[str], tasks: Collection[str]) -> list[Acceptance]:
        branch.fetch(project_root())
        runs: list[Run] = []
        for _ in range(MOST_RACES):
            project = open_project(self.log_dir, "HEAD", overridden=bool(self.override))
            assert project.base is not None
            tip = project.base.branch_tip
            # First, since the holdout has been seen even if its run is refused.
            if not push_uses(project.base) or branch.tip(project.root) != tip:
                continue
            runs = runs or _runs_of_commit(project, project.base, logs, tasks)
            if results := self._try(project, project.base, runs):
                return results
        raise UserError(f"other refreshes keep moving {branch.BRANCH}; run this one again")

    def _try(self, project: Project, base: Base, runs: list[Run]) -> list[Acceptance] | None:
        """After a lost race all is decided anew: the winner may be the nearer baseline."""
        before = _contents(base.baselines)
        results = [
            accept(
                project,
                run,
                self.override,
                self.move_anchor,
                self._merged(project, base, run),
                self.compare,
            )
            for run in runs
        ]
        taken = {result.path for result in results if result.path}
        if not taken:
            return results
        files = {}
        for path, content in _contents(base.baselines).items():
            if path.parent != base.baselines and content != before.get(path):
                sort_history(path)
                files[path.relative_to(base.baselines).as_posix()] = path
            elif path in taken:
                files[branch.entry_path(base.commit, path.name)] = path
            elif content != before.get(path):  # a release moved this entry's anchor
                files[branch.entry_path(base.entries.get(path.name, base.commit), path.name)] = path
        message = f"Measure {some([r.task for r in results if r.path])} at {base.commit}"
        if not branch.push(base.root, base.branch_tip, files, message):
            return None
        for result in results:
            if result.path:
                entry = branch.entry_path(base.commit, result.path.name)
                result.path = Path(f"{branch.BRANCH}:{entry}")
        return results

    def _merged(self, project: Project, base: Base, run: Run) -> list[Override]:
        """Since the last entry, not just in this commit: their own refresh may never have run."""
        if run.holdout:
            return []  # they are in the history of the task itself
        old = project.baseline(run.baseline_name)
        since = base.entries.get(baseline_path(base.baselines, run.baseline_name).name)
        if not since and old and old.origin.commit:
            since = commit_of(base.root, old.origin.commit)
        span = [f"-{MOST_COMMITS_ASKED}", f"{since}..HEAD"] if since else ["-1", "HEAD"]
        commits = git(base.root, "rev-list", "--first-parent", "--reverse", *span).split()
        key = tuple(commits)
        if key not in self._asked:
            self._asked[key] = self.overrides_in(base.root, commits)
        return self._asked[key]


def _runs_of_commit(
    project: Project, base: Base, logs: Sequence[str], tasks: Collection[str]
) -> list[Run]:
    """An entry names a commit, so it must be that commit which was measured."""
    measured = (".", f":!{FOLDER}", f":!*{HOLDOUT_USES_FILE}")
    if dirty := git_names(base.root, "diff", "--name-only", "HEAD", "--", *measured):
        raise UserError(
            f"--push names the commit that it measured, and {some(dirty)} differs from it"
        )
    runs = runs_or_refuse(project, logs, tasks or (() if logs else project.required_tasks()))
    for run in runs:
        if not base.commit.startswith(run.origin.commit or ""):
            raise UserError(
                f"the log of {run.task} measured {run.origin.commit}, and {base.commit[:7]} is "
                "checked out. Run it again: evaltasks run --base HEAD"
            )
    return [replace(run, origin=replace(run.origin, commit=base.commit)) for run in runs]


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*.jsonl")}
