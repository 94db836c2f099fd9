"""The project root, and the names that resolve against it."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

lazy from filelock import FileLock

from evaltasks.common.errors import UserError
from evaltasks.common.files.text import write_atomic
from evaltasks.common.wording import did_you_mean

POLICY_FILE = "evaltasks.yaml"
HOLDOUT_USES_FILE = "holdout-uses.jsonl"
"""A run of the holdout adds to it, which changes nothing that is measured."""


def project_root() -> Path:
    """The nearest folder with a policy file.

    Inspect changes to a task's folder while it loads the task, so call this then, not later.
    """
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / POLICY_FILE).is_file():
            return folder
    return here.parent if here.name == "tasks" else here


def relative_name(path: Path, root: Path) -> str:
    """A name for the file that holds in every checkout."""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def local_folder(root: Path) -> Path:
    """Where caches and locks live. It keeps itself out of git."""
    folder = root / ".evaltasks"
    if not (folder / ".gitignore").exists():
        write_atomic(folder / ".gitignore", "*\n")
    return folder


@contextmanager
def locked(root: Path, name: str) -> Iterator[None]:
    """Keep other processes out of a read-change-write of the project's files."""
    with FileLock(local_folder(root) / f"{name}.lock"):
        yield


def put_on_import_path(root: Path) -> None:
    """Let the project's modules be imported, from its root or its `src`."""
    for folder in (root / "src", root):
        if folder.is_dir() and str(folder) not in sys.path:
            sys.path.insert(0, str(folder))


def not_installed(error: ModuleNotFoundError) -> str:
    return (
        f"no module {error.name!r} in the project, its src/ or {sys.executable}. "
        "Install the project's packages there (in the action: `install: .`)"
    )


def import_function(target: str, root: Path) -> Callable[..., Any]:
    """Resolve `package.module:function` against the project root."""
    module_name, _, attribute = target.partition(":")
    if not module_name or not attribute:
        raise UserError(f"{target!r} should have the form module:function")
    put_on_import_path(root)
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise UserError(
            f"cannot import {target}: {not_installed(error)}, "
            "or name its own interpreter: python_system(..., python=PATH)"
        ) from None
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot import {target}: {type(error).__name__}: {error}") from None
    try:
        function = reduce(getattr, attribute.split("."), module)
    except AttributeError:
        hint = did_you_mean(attribute, vars(module))
        raise UserError(f"{module_name} has no function {attribute}{hint}") from None
    if not callable(function):
        raise UserError(f"{target} is not a function")
    return function


def project_scorer(target: str, **arguments: Any) -> Any:
    """One of the project's own scorers, which a task file cannot import by itself."""
    return import_function(target, project_root())(**arguments)
