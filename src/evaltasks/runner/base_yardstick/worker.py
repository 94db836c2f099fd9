"""The process that runs the base's task file, in a checkout of the base.

It has the same library as the command that started it, and the base's own modules.
"""

import functools
import os
import pickle
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from inspect import signature
from pathlib import Path
from typing import Any

from inspect_ai import Epochs, Task, task_with
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Scorer, Target
from inspect_ai.solver import Solver, TaskState, generate

import evaltasks
from evaltasks.baselines.project import Project
from evaltasks.calls.session import Judging, new_session, using
from evaltasks.common.errors import UserError
from evaltasks.common.inspect_quirks import registered_as
from evaltasks.common.policy import Policy, Tier
from evaltasks.project.policy_file import load_policy
from evaltasks.project.root import put_on_import_path
from evaltasks.record.part import Part
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage
from evaltasks.runner.evaluate import evaluate, number_rows
from evaltasks.runner.jobs import NO_MODEL, Job, find_jobs
from evaltasks.runner.rows import dataset_of
from evaltasks.runner.saved import SavedRow, reply_to, with_saved_replies
from evaltasks.runner.task_file import cause_of
from evaltasks.scorers.wrapper import measure_of


@dataclass
class Setup:
    """What the command knows, and the base's files do not."""

    task: str
    args: Mapping[str, Any]
    import_path: list[str]
    root: Path
    """The change's, whose cache holds the verdicts that were paid for."""
    baselines: Path
    policy: Policy
    rules_only: bool


@dataclass
class BaseTask:
    samples: list[Sample]
    epochs: int
    grader: str | None
    model: str | None
    tier: Tier


@dataclass
class Scoring:
    rows: dict[str, SavedRow]
    part: Part
    log_dir: str
    model: str | None
    roles: Mapping[str, str]
    spent: Usage
    unedited_rows: Collection[str]
    unedited_scorers: Collection[str]
    """On those rows, these scorers would only say again what the change's own run has."""


class Worker:
    def __init__(self, setup: Setup) -> None:
        checkout = Path.cwd()
        sys.path[:] = setup.import_path
        put_on_import_path(checkout)
        _without_systems()
        judging = Judging(off=setup.rules_only, reported=True)
        self._session = new_session(setup.root, setup.policy, judging, setup.baselines, False)
        project = Project(checkout, load_policy(checkout), setup.baselines, "")
        job = find_jobs(project, [setup.task])[0]
        known = signature(job.factory).parameters
        self._job = job.overridden({k: v for k, v in setup.args.items() if k in known}, None, {})

    def load(self) -> BaseTask:
        with using(self._session):
            loaded = self._job.create_outside_an_eval()
        number_rows(loaded)
        grader = self._job.roles.get("grader")
        self._needs_a_model = not all(map(measure_of, loaded.scorer or ()))
        tier = dataset_of(loaded).tier
        return BaseTask(list(loaded.dataset), loaded.epochs or 1, grader, self._job.model, tier)

    def score(self, asked: Scoring) -> tuple[Run, Usage]:
        """The run, and all that has been spent by now."""
        job: Job = self._job.overridden({}, None, asked.roles)
        job = replace(job, model=asked.model if self._needs_a_model else NO_MODEL)
        self._session.budget.spent = asked.spent
        adapt = functools.partial(_adapted, asked=asked)
        run = evaluate(job, self._session, asked.log_dir, adapt, asked.part)
        return run, self._session.budget.spent


def _adapted(loaded: Task, asked: Scoring) -> Task:
    scorers = [_sparing(one, asked) for one in loaded.scorer or ()]
    rescored = any(_name(one) not in asked.unedited_scorers for one in loaded.scorer or ())
    rescored = rescored or len(asked.unedited_rows) < len(asked.rows)
    if loaded.sandbox and rescored and not all(map(measure_of, loaded.scorer or ())):
        raise UserError("its scorers may look into the sandbox, which is gone by now")
    once = Epochs(1, "mean") if asked.part.extra_try else None
    return with_saved_replies(task_with(loaded, scorer=scorers, sandbox=None), asked.rows, once)


def _sparing(scorer: Scorer, asked: Scoring) -> Scorer:
    """Our judges have a cache. Any other scorer may call a model, and is not asked twice."""
    name = _name(scorer)
    if measure_of(scorer) or name not in asked.unedited_scorers:
        return scorer

    @functools.wraps(scorer)
    async def score(state: TaskState, target: Target) -> Any:
        known = reply_to(state, asked.rows).scores.get(name)
        unedited = str(state.sample_id) in asked.unedited_rows
        return known if known and unedited else await scorer(state, target)

    return score


def _name(scorer: Scorer) -> str:
    return info.name.rpartition("/")[2] if (info := registered_as(scorer)) else ""


def _without_systems() -> None:
    """The base's system is never asked, and may need what the change has removed."""

    def no_system(*_: object, **__: object) -> Solver:
        return generate()

    for name in dir(evaltasks):
        if name.endswith("_system") or name in ("recorded", "conversation"):
            setattr(sys.modules[getattr(evaltasks, name).__module__], name, no_system)
            vars(evaltasks).pop(name, None)


def serve() -> None:
    """Answer the command's calls, until it closes our input."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # the project's code may print
    worker = None
    while calls.peek(1):
        asked = pickle.load(calls)
        answer: object
        try:
            if isinstance(asked, Setup):
                worker = Worker(asked)
                answer = worker.load()
            else:
                assert worker is not None
                answer = worker.score(asked)
        except Exception as error:
            answer = error.message if isinstance(error, UserError) else cause_of(error)
        pickle.dump(answer, answers)
        answers.flush()
