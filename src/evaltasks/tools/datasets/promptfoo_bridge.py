"""Runs a task's rule checks, and its system, for an exported promptfoo project.

promptfoo would start Python anew for each assertion. `bridge.cjs` starts this module once
instead, and they exchange one line of JSON a request.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any, TextIO

import anyio
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ChatMessageUser, ModelName
from inspect_ai.solver import TaskState

from evaltasks.baselines.project import open_project
from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import parse_json
from evaltasks.common.files.text import read_text
from evaltasks.common.files.versions import check_format
from evaltasks.common.hashing import digest
from evaltasks.record.samples import question_of, targets_of
from evaltasks.record.stamp import reply_facts
from evaltasks.runner.jobs import NO_MODEL, Job, find_jobs
from evaltasks.scorers.case import expected_of
from evaltasks.scorers.check import Case
from evaltasks.scorers.judges.measure import RubricCheck
from evaltasks.scorers.wrapper import Measure, measure_of
from evaltasks.systems.reply import without_reasoning
from evaltasks.systems.solver import REPLY_KEY

FORMAT = 1
SETTINGS_FILE = "evaltasks.json"
STAND_IN = "mockllm/model"
"""Lets a task take the branch that it has for a model, with no key at hand."""


def load_task(task: str, args: dict[str, Any], with_model: bool) -> tuple[Job, Task]:
    job, *others = find_jobs(open_project(), [task])
    if others:
        raise UserError(f"it has several tasks; name one, as in {task}@{job.name}", task)
    os.environ["INSPECT_EVAL_MODEL"] = STAND_IN if with_model else NO_MODEL
    return job, job.overridden(args, None, {}).create()


def rule_checks(task: Task) -> dict[str, Measure]:
    measures = filter(None, map(measure_of, task.scorer or ()))
    return {one.name: one for one in measures if not isinstance(one.check, RubricCheck)}


def input_hash(sample: Sample) -> str:
    return digest(question_of(sample.input), 12)


def case_of(sample: Sample, answer: str, reply: dict[str, Any]) -> Case:
    metadata = sample.metadata or {}
    expected = expected_of(metadata, targets_of(sample))
    parts = {key: reply.get(key, []) for key in ("retrieved", "context", "tool_calls")}
    question = question_of(sample.input)
    return Case(question, without_reasoning(answer), expected, metadata=metadata, **parts)


def read_settings(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS_FILE
    settings: dict[str, Any] = parse_json(read_text(path), path)
    check_format(settings.get("format"), FORMAT, "promptfoo export", path)
    return settings


class Bridge:
    def __init__(self, task: Task):
        self.task, self.checks = task, rule_checks(task)
        self.samples = {str(one.id or at): one for at, one in enumerate(task.dataset, 1)}

    async def serve(self, replies: TextIO) -> None:
        async def reply_to(request: dict[str, Any]) -> None:
            try:
                reply = await self._result(request)
            except Exception as error:  # a project's own check may raise anything
                reply = {"error": str(error)}
            print(json.dumps({"number": request["number"], **reply}), file=replies, flush=True)

        async with anyio.create_task_group() as group:
            async for line in anyio.wrap_file(sys.stdin.buffer):
                group.start_soon(reply_to, json.loads(line))

    async def _result(self, request: dict[str, Any]) -> dict[str, Any]:
        sample, metric = self.samples.get(request["id"]), request.get("metric")
        if (
            not sample
            or input_hash(sample) != request["hash"]
            or metric not in (None, *self.checks)
        ):
            raise ValueError("the task has changed since the export; export it again")
        if metric is None:
            return await self._answer(request["id"], sample)
        outcome = await self.checks[metric](case_of(sample, request["answer"], request["reply"]))
        passed = outcome.value == 1 or not outcome.applicable
        return {
            "pass": passed,
            "score": outcome.value or int(passed),
            "reason": outcome.explanation,
        }

    async def _answer(self, row_id: str, sample: Sample) -> dict[str, Any]:
        given = sample.input
        turns: list[ChatMessage] = (
            [*given] if isinstance(given, list) else [ChatMessageUser(content=given)]
        )
        state = TaskState(ModelName(NO_MODEL), row_id, 1, given, turns)
        state = await self.task.solver(state, _no_model)
        stored: dict[str, Any] = dict(state.store.items())
        if failure := reply_facts(stored).failure:
            raise ValueError(f"the system failed: {failure}")
        reply = stored.get(REPLY_KEY, {})
        return {"output": state.output.completion, "metadata": {"reply": reply}}


async def _no_model(*args: Any, **kwargs: Any) -> TaskState:
    raise ValueError("the solver asks a model, which only prompt_system can do in an export")


def main(folder: Path) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the project's code prints must not be taken for a reply
    settings = read_settings(folder)
    os.chdir(folder / settings["root"])
    _, task = load_task(settings["task"], settings["args"], settings["with_model"])
    anyio.run(Bridge(task).serve, replies)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except UserError as error:
        sys.exit(error.message)
