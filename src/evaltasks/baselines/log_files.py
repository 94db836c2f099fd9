"""Listing log files, on disk or in any storage that Inspect knows. None is opened here."""

import re
from collections.abc import Iterable
from pathlib import Path

from inspect_ai.log import EvalLogInfo, list_eval_logs

from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line

BASE_FOLDER = "base-yardstick"
"""Beside a run's logs: those that measured it with the base's yardstick."""
NO_RUNS = {BASE_FOLDER, "try"}
STARTED = re.compile(r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d")


def is_folder(name: str) -> bool:
    return not name.endswith((".eval", ".json")) if "://" in name else Path(name).is_dir()


def files_named(name: str) -> list[str]:
    """The log itself, or each log in and below a folder."""
    if "://" not in name and not Path(name).exists():
        raise UserError("no such log or folder", name)
    return logs_in(name) if is_folder(name) else [name]


def logs_in(folder: str, recursive: bool = True) -> list[str]:
    """Oldest first."""
    return [_location(info) for info in sorted(_list(folder, recursive), key=_age)]


def logs_by_task(folders: Iterable[str], recursive: bool = False) -> list[list[str]]:
    """The logs of each task function, newest first."""
    listed = [info for folder in folders for info in _list(folder, recursive)]
    by_task: dict[str, list[str]] = {}
    for info in sorted(listed, key=_age, reverse=True):
        by_task.setdefault(info.task or info.name, []).append(_location(info))
    return list(by_task.values())


def _list(folder: str, recursive: bool) -> list[EvalLogInfo]:
    try:
        found = list_eval_logs(folder, recursive=recursive)
    except Exception as error:  # each kind of storage has errors of its own
        raise UserError(f"cannot list the logs: {one_line(str(error), 200)}", folder) from None
    named = folder.rstrip("/") if "://" in folder else Path(folder).resolve().as_posix()
    below = ((info, _location(info).removeprefix(named).split("/")[:-1]) for info in found)
    return [info for info, folders in below if not recursive or NO_RUNS.isdisjoint(folders[-2:])]


def _location(info: EvalLogInfo) -> str:
    return info.name.removeprefix("file://")


def _age(info: EvalLogInfo) -> tuple[str, float]:
    """The start is in the name, which a copy or a download leaves as it was."""
    started = STARTED.match(info.name.rpartition("/")[2])
    return (started[0] if started else "", info.mtime or 0)
