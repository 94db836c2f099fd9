"""A task as a promptfoo project: its rows, prompt, models and rule checks."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import inspect_ai
import yaml
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalPlanStep
from inspect_ai.util import registry_info

from evaltasks.baselines.project import open_project
from evaltasks.calls.budget import RunFault
from evaltasks.calls.prompt_file import PromptSettings, read_prompt_file
from evaltasks.calls.session import session_finder
from evaltasks.common.errors import UserError, short_path
from evaltasks.common.files.jsonl import json_text
from evaltasks.common.files.text import read_text, write_atomic
from evaltasks.common.wording import one_line, some
from evaltasks.dataset.row import Expected
from evaltasks.dataset.turns import turns_of
from evaltasks.record.chat import last_question, plain_chat
from evaltasks.record.samples import vars_of
from evaltasks.record.stamp import KEY
from evaltasks.runner.jobs import NO_MODEL, find_jobs
from evaltasks.scorers.check import Case
from evaltasks.scorers.wrapper import measure_of
from evaltasks.systems.function import ProjectFunction
from evaltasks.systems.lifetime import run_async
from evaltasks.systems.placeholders import BUILT_IN, as_text, check_placeholders, placeholders
from evaltasks.systems.reply import parse_reply
from evaltasks.systems.request import Input, Request
from evaltasks.tools.datasets.left_out import LeftOut
from evaltasks.tools.datasets.to_promptfoo import bridge
from evaltasks.tools.datasets.to_promptfoo.prompt import (
    PROVIDERS,
    nunjucks,
    prompt_values,
    provider,
    quoted,
)

NOTICE = "# Written by `evaltasks dataset export`. Edit the task, and export it again.\n"


@dataclass(frozen=True)
class Exported:
    task: str
    folder: str
    rows: int
    prompt: str | None
    providers: list[str]
    checks: list[str]
    not_carried: LeftOut


@dataclass(frozen=True)
class _Prompt:
    name: str
    settings: PromptSettings
    template: str
    retriever: ProjectFunction | None


def export(name: str, folder: Path, models: Sequence[str], args: dict[str, Any]) -> Exported:
    _require_ours(folder)
    project, left = open_project(), LeftOut()
    models = models or [job.model for job in find_jobs(project, [name]) if job.model]
    job, task = bridge.load_task(name, args, bridge.STAND_IN if models else NO_MODEL)
    if any((sample.metadata or {}).get("split") == "holdout" for sample in task.dataset):
        raise UserError("the holdout is not exported: only the release tier runs it")
    prompt = _prompt_of(task, project.root)
    providers = _providers(prompt, models, job.name, left)
    checks = bridge.rule_checks(task)
    for scorer in task.scorer or ():
        if not (measure := measure_of(scorer)):
            left.add(f"the scorer {registry_info(scorer).name}, which runs only inside Inspect")
        elif measure.name not in checks:
            left.add(f"the judge {measure.name}")
    config = {
        "description": job.name,
        "prompts": ["file://prompt.j2" if prompt else "{{ row.question | load }}"],
        "providers": providers,
        "tests": "file://tests.json",
    }
    settings = {
        "format": bridge.FORMAT,
        "root": Path(os.path.relpath(project.root, folder)).as_posix(),
        "task": job.name
        if ".py" not in name
        else f"{os.path.relpath(job.file, project.root)}@{job.function}",
        "args": args,
        "with_model": bool(models),
        "model": models[0] if models and not prompt else None,
        "python": sys.executable,
    }
    tests = run_async(_tests(task, prompt, left))
    files = {
        bridge.SETTINGS_FILE: json_text(settings),
        "tests.json": json_text(tests),
        "bridge.cjs": read_text(Path(__file__).with_name("bridge.cjs")),
        **({"prompt.j2": nunjucks(prompt.template)} if prompt else {}),
        "promptfooconfig.yaml": NOTICE + yaml.safe_dump(config, sort_keys=False),
    }
    for file, text in files.items():
        write_atomic(folder / file, text)
    labels, where = [one["label"] for one in providers], short_path(folder)
    shown = prompt.name if prompt else None
    return Exported(job.name, where, len(tests), shown, labels, list(checks), left)


def _require_ours(folder: Path) -> None:
    if (folder / bridge.SETTINGS_FILE).exists():
        bridge.read_settings(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise UserError("has files that are not an earlier export's; name a new folder", folder)


def _prompt_of(task: Task, root: Path) -> _Prompt | None:
    steps = _steps(task)
    names = [step.solver.rpartition("/")[2] for step in steps]
    if names != ["prompt_system"]:
        if "prompt_system" in names or not steps[-1].solver.startswith(f"{KEY}/"):
            raise UserError(f"an export needs one of evaltasks' systems alone, not {some(names)}")
        return None
    path, retriever = steps[0].params["path"], steps[0].params.get("retriever")
    if retriever and ":" not in retriever:
        raise UserError('an export needs the retriever by its name, as "module:function"')
    settings, template = read_prompt_file(root / path, PromptSettings)
    return _Prompt(
        path, settings, template, ProjectFunction(retriever, root) if retriever else None
    )


def _steps(task: Task) -> list[EvalPlanStep]:
    """Inspect tells a solver's arguments only in a log. No sample is run."""
    with TemporaryDirectory() as logs:
        quiet: dict[str, Any] = {"display": "none", "log_realtime": False, "ctl_server": False}
        (log,) = inspect_ai.eval(task, bridge.STAND_IN, log_dir=logs, run_samples=False, **quiet)
    if log.error:
        raise UserError(f"Inspect could not start the task: {one_line(log.error.message, 200)}")
    return log.plan.steps


def _providers(
    prompt: _Prompt | None, models: Sequence[str], task: str, left: LeftOut
) -> list[dict[str, Any]]:
    if prompt is None:
        for model in models[1:]:
            left.add(f"the model {model}: a system that is no plain prompt takes only the first")
        return [{"id": "file://bridge.cjs", "label": task}]
    for setting in ("model_digest", "reasoning_effort", "reasoning_tokens"):
        if getattr(prompt.settings, setting):
            left.add(f"the prompt's {setting.replace('_', '-')}")
    providers = []
    for model in models or filter(None, [prompt.settings.model]):
        if found := provider(model, prompt.settings):
            providers.append(found)
        else:
            left.add(f"the model {model}, whose name in promptfoo is not known")
    if not providers:
        raise UserError(f"the prompt needs --model PROVIDER/MODEL, from {', '.join(PROVIDERS)}")
    return providers


async def _tests(task: Task, prompt: _Prompt | None, left: LeftOut) -> list[dict[str, Any]]:
    tests, checks = [], bridge.rule_checks(task)
    for at, sample in enumerate(task.dataset, 1):
        if prompt and not _is_plain_text(sample):
            left.add("a row with an image, a file or tool turns", f"row {sample.id or at}")
            continue
        # Inside an object, promptfoo takes no text for a template.
        row = {"id": str(sample.id or at), "hash": bridge.input_hash(sample)}
        row |= await _values(sample, prompt)
        unanswered = _unanswered(sample)
        asserts = [
            {"type": "javascript", "value": "file://bridge.cjs:check", "metric": name}
            | {"config": {"metric": name}}
            for name, measure in checks.items()
            if (await measure(unanswered, "not asked yet")).applicable
        ]
        metadata = {"id": row["id"], "tags": (sample.metadata or {}).get("tags", [])}
        test = {"description": row["id"], "vars": {"row": row}, "assert": asserts}
        tests.append({**test, "metadata": metadata})
    return tests


def _is_plain_text(sample: Sample) -> bool:
    return isinstance(sample.input, str) or all(
        message.role != "tool"
        and not getattr(message, "tool_calls", None)
        and all(part.type == "text" for part in message.content_list)
        for message in sample.input
    )


def _unanswered(sample: Sample) -> Case:
    """Tells which checks apply to the row, or to one of its turns."""
    case = bridge.plain_case(sample, "", {})
    with suppress(ValueError):  # the row's run says so
        later = [turn.expected or Expected() for turn in turns_of(sample.metadata or {})]
        case.turns = [Case("", "", expected) for expected in later]
    return case


async def _values(sample: Sample, prompt: _Prompt | None) -> dict[str, Any]:
    turns, metadata = sample.input, sample.metadata or {}
    given: Input = turns if isinstance(turns, str) else plain_chat(turns)
    question, variables = last_question(given), vars_of(metadata)
    if prompt is None:
        return {"question": quoted(question or as_text(variables))}
    try:
        wanted = placeholders(prompt.template) - {"question", "context", *BUILT_IN}
        check_placeholders(wanted, variables, metadata)
    except RunFault as fault:
        raise UserError(str(fault), prompt.name) from None
    found = {}
    if prompt.retriever:
        request = Request(str(sample.id), 1, given, session_finder()(), variables)
        found = await prompt.retriever(question, request)
    reply = parse_reply(
        {**(found if isinstance(found, dict) else {"context": found}), "answer": ""}
    )
    retrieved = reply.model_dump(include={"retrieved", "context"})
    values = prompt_values(prompt.template, given, reply.context, variables)
    return {**values, "reply": quoted(retrieved)}
