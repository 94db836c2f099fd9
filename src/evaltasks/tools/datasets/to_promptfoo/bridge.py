"""Runs a task's rule checks, and its system, for an exported promptfoo project.

promptfoo would start Python anew for each assertion. `bridge.cjs` starts `serve` once
instead, and they exchange one line of JSON a request.
"""

import json
import os
import sys
from copy import deepcopy
from dataclasses import replace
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
from evaltasks.dataset import cells
from evaltasks.record.samples import failure_of, question_of, targets_of, vars_of
from evaltasks.record.turns import REPLY_KEY
from evaltasks.runner.jobs import NO_MODEL, Job, find_jobs
from evaltasks.scorers.case import case_of, expected_of
from evaltasks.scorers.check import Case
from evaltasks.scorers.judges.measure import RubricCheck
from evaltasks.scorers.wrapper import Measure, measure_of
from evaltasks.systems.lifetime import run_async
from evaltasks.systems.reply import without_reasoning

FORMAT = 1
SETTINGS_FILE = "evaltasks.json"
STAND_IN = "mockllm/model"
"""Lets a task take the branch that it has for a model, with no key at hand."""


def load_task(task: str, args: dict[str, Any], model: str) -> tuple[Job, Task]:
    job, *others = find_jobs(open_project(), [task])
    if others:
        raise UserError(f"it has several tasks; name one, as in {task}@{job.name}", task)
    os.environ["INSPECT_EVAL_MODEL"] = model
    return job, job.overridden(args, None, {}).create()


def rule_checks(task: Task) -> dict[str, Measure]:
    measures = filter(None, map(measure_of, task.scorer or ()))
    return {one.name: one for one in measures if not isinstance(one.check, RubricCheck)}


def input_hash(sample: Sample) -> str:
    """Of all that the system is told."""
    question, metadata = question_of(sample.input), sample.metadata or {}
    rest = [vars_of(metadata), cells.column(metadata, "turns")]
    return digest([question, rest] if any(rest) else question, 12)


def plain_case(sample: Sample, answer: str, reply: dict[str, Any]) -> Case:
    """For an answer that one of promptfoo's own providers gave."""
    metadata = sample.metadata or {}
    expected = expected_of(metadata, targets_of(sample))
    parts = {key: reply.get(key, []) for key in ("retrieved", "context", "tool_calls")}
    question, answer = question_of(sample.input), without_reasoning(answer)
    return Case(question, answer, expected, metadata=metadata, vars=vars_of(metadata), **parts)


def read_settings(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS_FILE
    settings: dict[str, Any] = parse_json(read_text(path), path)
    check_format(settings.get("format"), FORMAT, "promptfoo export", path)
    return settings


class Bridge:
    def __init__(self, task: Task):
        self.task, self.checks = task, rule_checks(task)
        self.samples = {str(one.id or at): one for at, one in enumerate(task.dataset, 1)}
        self.answered: dict[str, Case] = {}
        """With all their turns and states, which promptfoo has no place for."""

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
        answer, reply = request["answer"], request["reply"]
        case = self.answered.get(reply.get("case")) or plain_case(sample, answer, reply)
        outcome = await self.checks[metric](replace(case, answer=without_reasoning(answer)))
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
        metadata = deepcopy(sample.metadata or {})
        state = TaskState(ModelName(NO_MODEL), row_id, 1, given, turns, metadata=metadata)
        state = await self.task.solver(state, _no_model)
        if failure := failure_of(state):
            raise ValueError(f"the system failed: {failure}")
        self.answered[state.uuid] = case_of(state, targets_of(sample))
        reply = {**state.store.get(REPLY_KEY, {}), "case": state.uuid}
        return {"output": state.output.completion, "metadata": {"reply": reply}}


async def _no_model(*args: Any, **kwargs: Any) -> TaskState:
    raise ValueError("the solver asks a model, which only prompt_system can do in an export")


def serve(folder: Path) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the project's code prints must not be taken for a reply
    settings = read_settings(folder)
    os.chdir(folder / settings["root"])
    model = settings.get("model") or (STAND_IN if settings["with_model"] else NO_MODEL)
    _, task = load_task(settings["task"], settings["args"], model)
    run_async(Bridge(task).serve(replies))
