"""Another commit's files, in a folder of their own."""

from contextlib import suppress
from pathlib import Path

from evaltasks.project.git import git, git_names

NOT_LINKED = {"__pycache__", ".evaltasks", "logs"}


def check_out(root: Path, commit: str, folder: Path) -> Path:
    """Write the commit's files, leaving the repository as it is. Returns the project's folder."""
    env = {"GIT_INDEX_FILE": f"{folder}.index"}
    git(root, "read-tree", commit, env=env)
    git(top_of(root), "checkout-index", "--all", f"--prefix={folder}/", env=env)
    return folder / git(root, "rev-parse", "--show-prefix")


def top_of(root: Path) -> Path:
    return Path(git(root, "rev-parse", "--show-toplevel"))


def link_ignored(root: Path, checkout: Path) -> None:
    """Lend a checkout what git does not keep, such as downloaded data or a built index."""
    ignored = ("--others", "--ignored", "--exclude-standard", "--directory")
    for name in git_names(root, "ls-files", *ignored):
        if NOT_LINKED.isdisjoint(Path(name).parts) and not (checkout / name).exists():
            with suppress(OSError):  # Windows allows links only to some users
                (checkout / name).parent.mkdir(parents=True, exist_ok=True)
                (checkout / name).symlink_to(root / name)
