"""Which tasks to run, and how."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from inspect_ai import Task

from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError
from evaltasks.common.policy import TaskEntry
from evaltasks.common.wording import did_you_mean, some
from evaltasks.project.root import POLICY_FILE
from evaltasks.runner.task_file import loading, task_function, tasks_in

NO_MODEL = "none/none"


@dataclass(frozen=True)
class Job:
    """A task, with all that the policy and the command line say about how to run it."""

    name: str
    file: Path
    function: str
    args: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)

    def overridden(
        self, args: Mapping[str, Any], model: str | None, roles: Mapping[str, str]
    ) -> Job:
        args, roles = {**self.args, **args}, {**self.roles, **roles}
        return replace(self, args=args, model=model or self.model, roles=roles)

    def at_tier(self, tier: str | None) -> Job:
        """A task with no tiers is its own smoke run, but it has no holdout."""
        if tier and "tier" in inspect.signature(self.factory).parameters:
            return replace(self, args={**self.args, "tier": tier})
        if tier == "release":
            raise UserError(f"{self.function} needs a `tier` argument to pass to golden", self.file)
        return self

    @property
    def factory(self) -> Callable[..., Task]:
        """The `@task` function."""
        return task_function(self.file, self.function)

    def create(self) -> Task:
        """Inside an eval, or where the task needs no model to load."""
        factory = self.factory
        try:
            inspect.signature(factory).bind(**self.args)
        except TypeError as error:
            raise UserError(f"{self.function}: {error}", self.file) from None
        with loading(self.file):
            return factory(**self.args)

    def create_outside_an_eval(self) -> Task:
        """For its dataset and scorers. It loads with no model, so it needs no key."""
        before = os.environ.get("INSPECT_EVAL_MODEL")
        os.environ["INSPECT_EVAL_MODEL"] = NO_MODEL
        try:
            return self.create()
        finally:
            if before is None:
                del os.environ["INSPECT_EVAL_MODEL"]
            else:
                os.environ["INSPECT_EVAL_MODEL"] = before


def find_jobs(project: Project, names: Sequence[str]) -> list[Job]:
    """The tasks or task files named; else those that the gate requires; else all in `tasks/`."""
    entries = project.policy.tasks
    names = names or project.required_tasks() or _unlisted(project)
    if not (names or project.removed_tasks):
        raise UserError(f"there is no task in {POLICY_FILE} or tasks/. To start: evaltasks init")
    jobs = []
    for name in dict.fromkeys(names):
        if name.partition("@")[0].endswith(".py"):
            jobs += _in_file(project, name)
        else:
            jobs.append(_job(project, name, entries.get(name) or TaskEntry()))
    return jobs


def _job(project: Project, name: str, entry: TaskEntry) -> Job:
    file, _, function = (entry.file or "tasks").partition("@")
    if entry.file and not (project.root / file).is_file():
        raise UserError(f"tasks.{name}.file: there is no {file}", POLICY_FILE)
    found = tasks_in(project.root / file)
    only_one = entry.file and len(found) == 1 and not function
    function = function or (next(iter(found)) if only_one else name)
    if function not in found:
        hint = did_you_mean(function, [*found, *project.policy.tasks])
        hint = hint or (
            f" (it has {some(found)}; write {file}@NAME)" if entry.file and found else ""
        )
        if not entry.file and project.baseline(name):
            hint += f". If it was renamed or removed, delete its baseline, {name}.jsonl"
        raise UserError(f"there is no task {function} in {POLICY_FILE} or {file}{hint}")
    roles = {"grader": entry.grader} if entry.grader else {}
    return Job(name, found[function], function, entry.args, entry.model, roles)


def _in_file(project: Project, spec: str) -> list[Job]:
    file, _, function = spec.partition("@")
    path = Path(file).resolve()
    if not (found := [function] if function else list(tasks_in(path))):
        raise UserError("there is no @task in it" if path.exists() else "no such file", path)
    entries = [(name, project.policy.entry(name)) for name in found]
    return [
        _job(project, name, entry.model_copy(update={"file": f"{path}@{name}"}))
        for name, entry in entries
    ]


def _unlisted(project: Project) -> list[str]:
    return [] if project.policy.tasks else list(tasks_in(project.root / "tasks"))
