"""Asking git."""

import getpass
import os
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.privacy.secrets import Redactor


def git(root: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    return git_bytes(root, *arguments, env=env).decode(errors="replace").strip()


def git_names(root: Path, command: str, *arguments: str) -> list[str]:
    """The file names that a command lists, whatever letters they have."""
    return [os.fsdecode(n) for n in git_bytes(root, command, "-z", *arguments).split(b"\0") if n]


def git_bytes(root: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=root, capture_output=True, env={**os.environ, **(env or {})}
        )
    except OSError as error:
        raise UserError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        cause = Redactor()(done.stderr.decode(errors="replace").strip())
        raise UserError(f"git {arguments[0]} failed: {cause}")
    return done.stdout


def git_or_none(root: Path, *arguments: str) -> str | None:
    """For facts that a project outside git does without."""
    try:
        return git(root, *arguments) or None
    except UserError:
        return None


def person(root: Path) -> str:
    """Who is at the keyboard, for a label or an override."""
    return git_or_none(root, "config", "user.name") or getpass.getuser()


def commit_of(root: Path, ref: str) -> str | None:
    return git_or_none(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")


def file_at(root: Path, commit: str, name: str) -> bytes:
    """The file as a checkout would hold it. `name` starts at `root`."""
    return git_bytes(root, "cat-file", "--filters", f"{commit}:./{name}")


def files_at(root: Path, commit: str, *paths: str) -> list[str]:
    return git_names(root, "ls-tree", "-r", "--name-only", commit, "--", *paths)


def changed_since(root: Path, commit: str, *paths: str) -> list[str]:
    """The tracked files that differ from the commit, named from `root`."""
    return git_names(
        root, "diff", "--name-only", "--relative", "--no-renames", commit, "--", *paths
    )


def untracked(root: Path, *paths: str) -> list[str]:
    return git_names(root, "ls-files", "--others", "--exclude-standard", "--", *paths)


def not_ignored(root: Path, names: Collection[str]) -> list[str]:
    """Outside a repository, all of them."""
    try:
        kinds = ("--cached", "--others", "--exclude-standard")
        return git_names(root, "ls-files", *kinds, "--", *names) if names else []
    except UserError:
        return list(names)
