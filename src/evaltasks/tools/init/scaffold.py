"""Writing the starter, around whatever is already there."""

from dataclasses import dataclass, field
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.text import read_text, write_atomic
from evaltasks.project.git import git_or_none
from evaltasks.tools.init.source import Source, installed_source
from evaltasks.tools.init.workflow import github_files

STARTER = Path(__file__).parent / "starter"


@dataclass
class Scaffold:
    folder: Path
    source: Source
    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    inside_repository: str | None = None
    """The folder's path from the top of a git repository, when it is not the top."""


def write_starter(folder: Path) -> Scaffold:
    done = Scaffold(folder, installed_source())
    files = _starter_files() | github_files(done.source)
    ignore = folder / ".gitignore"
    if ignore.is_file() and ignore.read_bytes() != files[".gitignore"].encode():
        files["logs/.gitignore"] = "# Logs hold whole answers, unmasked.\n*.eval\n"
    for name in files:
        _check_the_way(folder / name)
    for name, text in files.items():
        path = folder / name
        if path.exists() or path.is_symlink():
            done.kept.append(name)
        else:
            write_atomic(path, text)
            done.written.append(name)
    done.inside_repository = git_or_none(folder, "rev-parse", "--show-prefix")
    return done


def _starter_files() -> dict[str, str]:
    paths = (p for p in sorted(STARTER.rglob("*")) if p.is_file() and p.suffix != ".pyc")
    files = {path.relative_to(STARTER).as_posix(): read_text(path) for path in paths}
    # Under its own name, it would apply to this package.
    files[".gitignore"] = files.pop("gitignore")
    return files


def _check_the_way(path: Path) -> None:
    for parent in path.parents:
        if parent.exists() and not parent.is_dir():
            cause = (
                "the starter needs a folder here, so nothing was written. Try: evaltasks init evals"
            )
            raise UserError(cause, parent)
