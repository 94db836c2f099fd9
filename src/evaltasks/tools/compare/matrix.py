"""Making the logs of a matrix: each model with each value of the task's arguments."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import anyio
from inspect_ai.model import get_model

from evaltasks.baselines.log_files import logs_in
from evaltasks.baselines.project import Project
from evaltasks.calls.journal import environment_hash
from evaltasks.calls.ollama import checked_digest
from evaltasks.calls.session import Session, using
from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.wording import one_line, some
from evaltasks.project.root import relative_name
from evaltasks.project.sources import changed_on_disk, snapshot
from evaltasks.record.log import read_run
from evaltasks.record.run import Run
from evaltasks.record.samples import question_of, vars_of
from evaltasks.runner.evaluate import evaluate
from evaltasks.runner.jobs import Job, find_jobs
from evaltasks.runner.progress import clear_progress
from evaltasks.scorers.judges.ask import ROLE
from evaltasks.scorers.wrapper import measure_of
from evaltasks.systems.lifetime import one_event_loop
from evaltasks.tools.compare.entrants import MAX_RUNS
from evaltasks.tools.compare.refusals import unfit


@dataclass(frozen=True)
class Matrix:
    tasks: Sequence[str] = ()
    models: Sequence[str] = ()
    args: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Each argument of the task, with the values to try."""
    roles: Mapping[str, str] = field(default_factory=dict)
    tier: str | None = None


@one_event_loop()
def run_matrix(project: Project, matrix: Matrix, session: Session) -> list[str]:
    """The log of each cell. They all share the session's budget."""
    cells = _cells(project, matrix)
    # `gate` does not look into subfolders, so it will not take a cell for the newest run.
    folders = [f"{project.log_dir}/compare/{_key(cell, session)}" for cell in cells]
    session.journal.start_writing()
    logs = []
    for number, (cell, folder) in enumerate(zip(cells, folders, strict=True), 1):
        name = f"cell {number} of {len(cells)} ({_describe(cell, matrix)})"
        run = _finished(folder, session) if session.journal.resume else None
        print(f"{name}: finished earlier" if run else name, file=sys.stderr)
        if run is None:
            run = evaluate(cell, replace(session, scope=folder), folder)
            clear_progress()
            if cause := unfit(run, session.policy):
                raise UserError(f"{name}: {cause}")
            session.journal.finish()
        logs += run.logs
    return logs


def _cells(project: Project, matrix: Matrix) -> list[Job]:
    jobs = find_jobs(project, matrix.tasks)
    if len(jobs) > 1 and not matrix.tasks:
        raise UserError(f"name the task to run: {some([job.name for job in jobs])}")
    models: Sequence[str | None] = list(dict.fromkeys(matrix.models)) or [None]
    # A model's cells run one after another, so that a local server loads it once.
    cells = [
        job.overridden(dict(zip(matrix.args, values, strict=True)), model, matrix.roles)
        for job, model, *values in product(jobs, models, *matrix.args.values())
    ]
    if len(cells) < 2:
        raise UserError(
            "one cell is nothing to compare. Repeat --model, or a task argument: "
            "-T prompt=v1 -T prompt=v2"
        )
    if len(cells) > MAX_RUNS:
        raise UserError(f"the matrix has {len(cells)} cells, and the limit is {MAX_RUNS}")
    return [cell.at_tier(matrix.tier) for cell in cells]


def _describe(cell: Job, matrix: Matrix) -> str:
    given = [f"{name}={cell.args[name]}" for name in matrix.args]
    return one_line(", ".join(filter(None, [cell.name, *given, cell.model])), 200)


def _key(cell: Job, session: Session) -> str:
    """Hashes what is known of a cell before it runs. Its log knows the rest."""
    with using(session.with_judging(grader=cell.roles.get(ROLE))):
        task = cell.create_outside_an_eval()
        scoring = [m.info().definition for m in filter(None, map(measure_of, task.scorer or ()))]
    rows = [
        (row.id, question_of(row.input), row.target, *vars_of(row.metadata or {}).items())
        for row in task.dataset
    ]
    code = snapshot(session.root, modules=[relative_name(cell.file, session.root)]).hash
    roles = {} if session.judging.off else dict(cell.roles)
    model = cell.model or os.environ.get("INSPECT_EVAL_MODEL")
    return digest(
        [cell.name, dict(cell.args), model, roles, scoring, rows, code, environment_hash()], 12
    )


def _finished(folder: str, session: Session) -> Run | None:
    """The cell's newest log, if running it again would ask the same system the same things."""
    with suppress(UserError):  # a log that was cut off is not a finished one
        for location in logs_in(folder)[-1:]:
            run = read_run(location)
            if not unfit(run, session.policy) and _is_current(run, session):
                return run
    return None


def _is_current(run: Run, session: Session) -> bool:
    system = run.system
    if system.fingerprint is None or changed_on_disk(run, session.root):
        return False
    if system.model_digest is None:
        return True
    served = anyio.run(checked_digest, get_model(system.model), None, session)
    # With its server down, the log is still the best that is known of the model.
    return served is None or served.startswith(system.model_digest)
