"""Importing a task file."""

import importlib.util
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from inspect_ai import Task, list_tasks

from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.heap import freeze_libraries
from evaltasks.common.inspect_quirks import outside_any_package, registered_as
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.project.root import project_root, put_on_import_path

INSPECT_MARKUP = re.compile(r"\[/?(bold|blue|red|green|italic)\]|ERROR: ")


def task_function(file: Path, name: str) -> Callable[..., Task]:
    found = vars(_module(file))
    function: Callable[..., Task] = (
        next((value for value in found.values() if _task_name(value) == name), None) or found[name]
    )
    return function


def forget_task_files() -> None:
    """Have the next run import them anew."""
    _module.cache_clear()


def tasks_in(path: Path) -> dict[str, Path]:
    if not path.exists():
        return {}
    with loading(path):
        found = list_tasks(path.name, absolute=True, root_dir=path.parent)
    return {info.name: Path(info.file) for info in found}


def _task_name(value: object) -> str | None:
    info = registered_as(value)
    return info.name if info and info.type == "task" else None


@cache
def _module(file: Path) -> Any:
    freeze_libraries()
    put_on_import_path(project_root())  # or that would hang on which task was loaded first
    spec = importlib.util.spec_from_file_location(f"task_file_{digest(str(file), 8)}", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with loading(file):
        spec.loader.exec_module(module)
    outside_any_package(module)
    return module


@contextmanager
def loading(file: Path) -> Iterator[None]:
    """From the file's folder, as under `inspect eval`, with a fault in it named by its line."""
    sys.path.append(str(file.parent))
    try:
        with chdir(file.parent):
            yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        place = f"line {lines[-1]}" if lines else None
        raise UserError(cause_of(error), file, place) from None
    finally:
        sys.path.remove(str(file.parent))


def cause_of(error: BaseException) -> str:
    return one_line(mask_error(INSPECT_MARKUP.sub("", f"{type(error).__name__}: {error}")), 400)
