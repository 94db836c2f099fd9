"""The branch that holds the baselines when main takes no direct push.

    entries/<commit of main>/<task>.jsonl
    history/<task>.jsonl

Every entry stays in the tree, so refreshes may land in any order.
"""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from evaltasks.common.errors import UserError
from evaltasks.project.git import commit_of, files_at, git

REMOTE = "origin"
BRANCH = "eval-baselines"
TRACKING = f"refs/remotes/{REMOTE}/{BRANCH}"
AUTHOR = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "evaltasks"), ("EMAIL", "evaltasks@localhost"))
}


def entry_path(commit: str, file: str) -> str:
    return f"entries/{commit}/{file}"


def tip(root: Path) -> str | None:
    return commit_of(root, TRACKING)


def nearest_entries(root: Path, branch: str, commit: str) -> dict[str, str]:
    """For each baseline's file name, the nearest commit at or before `commit` that has an entry."""
    ancestors = git(root, "rev-list", "--date-order", commit).split()
    distance = {ancestor: place for place, ancestor in enumerate(ancestors)}
    entries = (name.split("/")[1:] for name in files_at(root, branch, "entries"))
    found = [(distance[one[0]], one[-1], one[0]) for one in entries if one[0] in distance]
    return {file: measured for _, file, measured in sorted(found, reverse=True)}


def fetch(root: Path) -> str | None:
    """The remote's tip, or None before the first refresh."""
    if not git(root, "ls-remote", REMOTE, f"refs/heads/{BRANCH}"):
        git(root, "update-ref", "-d", TRACKING)
        return None
    git(root, "fetch", "--no-tags", REMOTE, f"+refs/heads/{BRANCH}:{TRACKING}")
    return tip(root)


def push(root: Path, parent: str | None, files: Mapping[str, Path], message: str) -> bool:
    """Add one commit, leaving the checkout alone. False when another refresh got there first."""
    commit = _commit(root, parent, files, message)
    try:
        git(root, "push", "--no-verify", REMOTE, f"{commit}:refs/heads/{BRANCH}")
    except UserError:
        if fetch(root) == parent:
            raise
        return False
    git(root, "update-ref", TRACKING, commit)
    return True


def _commit(root: Path, parent: str | None, files: Mapping[str, Path], message: str) -> str:
    top = Path(git(root, "rev-parse", "--show-toplevel"))
    prefix = git(root, "rev-parse", "--show-prefix")  # projects of one repository share the branch
    with TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index", **AUTHOR}
        git(top, "read-tree", parent or "--empty", env=env)
        for name, file in files.items():
            blob = git(top, "hash-object", "-w", "--no-filters", str(file))
            git(top, "update-index", "--add", "--cacheinfo", "100644", blob, prefix + name, env=env)
        tree = git(top, "write-tree", env=env)
        return git(
            top, "commit-tree", tree, *(["-p", parent] if parent else []), "-m", message, env=env
        )
