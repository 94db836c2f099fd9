"""The runs to compare: read from their logs, and named by what sets them apart."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaltasks.baselines.log_files import files_named
from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask
from evaltasks.record.join import join
from evaltasks.record.log import run_of
from evaltasks.record.log_file import header_of
from evaltasks.record.run import Run

MAX_RUNS = 26


@dataclass
class Entrant:
    run: Run
    args: dict[str, Any]
    """The task's arguments."""
    name: str = ""


def read_entrants(logs: Sequence[str]) -> list[Entrant]:
    """One for each log, in the order given; the shards and repeats of a run make one."""
    parts: dict[object, list[Entrant]] = {}
    for location in dict.fromkeys(file for name in logs for file in _files(name)):
        header = header_of(location)
        run = run_of(header, location)
        whole = (run.task, run.part.batch, run.system) if run.part else location
        parts.setdefault(whole, []).append(Entrant(run, header.eval.task_args))
        if len(parts) > MAX_RUNS:
            raise UserError(f"more than {MAX_RUNS} runs are named; name those to choose between")
    if len(parts) < 2:
        raise UserError(
            f"it takes two runs to compare, and there is {'one' if parts else 'none'}. "
            "Name more logs, or make them: evaltasks compare --run"
        )
    entrants = [Entrant(join([one.run for one in of]), of[0].args) for of in parts.values()]
    name_entrants(entrants)
    return entrants


def name_entrants(entrants: Sequence[Entrant]) -> None:
    """A trait joins the names when it tells apart runs that those before it did not."""
    names: list[tuple[str, ...]] = [() for _ in entrants]
    for trait in _traits(entrants):
        longer = [(*name, trait(one)) for name, one in zip(names, entrants, strict=True)]
        if len(set(longer)) > len(set(names)):
            names = longer
    # A run that was not given an argument has the task's own value.
    texts = [one_line(mask(" ".join(part or "default" for part in name)), 70) for name in names]
    times = Counter(texts)
    for number, (entrant, text) in enumerate(zip(entrants, texts, strict=True), 1):
        alone = text and times[text] == 1
        entrant.name = text if alone else f"{text} run {number}".strip()


def _traits(entrants: Sequence[Entrant]) -> list[Callable[[Entrant], str]]:
    def argument(name: str) -> Callable[[Entrant], str]:
        def spelled(entrant: Entrant) -> str:
            value = entrant.args.get(name, "")
            return value if isinstance(value, str) else f"{name}={value}"

        return spelled

    def model(entrant: Entrant) -> str:
        return entrant.run.system.model or ""

    return [
        lambda one: one.run.task,
        *map(argument, dict.fromkeys(name for one in entrants for name in one.args)),
        lambda one: model(one).rpartition("/")[2],
        model,
        lambda one: one.run.system.name,
        lambda one: (one.run.origin.commit or "")[:7],
        lambda one: one.run.origin.created[:19].replace("T", " "),
    ]


def _files(name: str) -> list[str]:
    """By their full paths, so that a log which is named twice counts once."""
    if "://" not in name and not Path(name).exists():
        raise UserError("no such log", name)
    return files_named(name if "://" in name else str(Path(name).resolve()))
