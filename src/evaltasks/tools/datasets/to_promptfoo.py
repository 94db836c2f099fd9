"""A task as a promptfoo project: its rows, prompt, models and rule checks."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
import inspect_ai
import yaml
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalPlanStep
from inspect_ai.util import registry_info

from evaltasks.baselines.project import open_project
from evaltasks.calls.prompt_file import PromptSettings, read_prompt_file
from evaltasks.common.errors import UserError, short_path
from evaltasks.common.files.jsonl import json_text
from evaltasks.common.files.text import read_text, write_atomic
from evaltasks.common.wording import one_line, some
from evaltasks.record.stamp import KEY
from evaltasks.runner.jobs import find_jobs
from evaltasks.scorers.wrapper import measure_of
from evaltasks.systems.function import ProjectFunction
from evaltasks.systems.reply import parse_reply
from evaltasks.systems.request import Input
from evaltasks.tools.datasets import promptfoo_bridge as bridge
from evaltasks.tools.datasets.left_out import LeftOut
from evaltasks.tools.datasets.promptfoo_prompt import (
    PROVIDERS,
    nunjucks,
    prompt_values,
    provider,
    question_in,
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
    job, task = bridge.load_task(name, args, with_model=bool(models))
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
        "python": sys.executable,
    }
    files = {
        bridge.SETTINGS_FILE: json_text(settings),
        "tests.json": json_text(anyio.run(_tests, task, prompt)),
        "bridge.cjs": read_text(Path(__file__).with_name("bridge.cjs")),
        **({"prompt.j2": nunjucks(prompt.template)} if prompt else {}),
        "promptfooconfig.yaml": NOTICE + yaml.safe_dump(config, sort_keys=False),
    }
    for file, text in files.items():
        write_atomic(folder / file, text)
    labels, where = [one["label"] for one in providers], short_path(folder)
    shown = prompt.name if prompt else None
    return Exported(job.name, where, len(task.dataset), shown, labels, list(checks), left)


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
        for model in models:
            left.add(f"the model {model}, since the task's system is no prompt")
        return [{"id": "file://bridge.cjs", "label": task}]
    if prompt.settings.model_digest:
        left.add("the prompt's model-digest")
    providers = []
    for model in models or filter(None, [prompt.settings.model]):
        if found := provider(model, prompt.settings):
            providers.append(found)
        else:
            left.add(f"the model {model}, whose name in promptfoo is not known")
    if not providers:
        raise UserError(f"the prompt needs --model PROVIDER/MODEL, from {', '.join(PROVIDERS)}")
    return providers


async def _tests(task: Task, prompt: _Prompt | None) -> list[dict[str, Any]]:
    tests, checks = [], bridge.rule_checks(task)
    for at, sample in enumerate(task.dataset, 1):
        # Inside an object, promptfoo takes no text for a template.
        row = {"id": str(sample.id or at), "hash": bridge.input_hash(sample)}
        row |= await _values(sample, prompt)
        unanswered = bridge.case_of(sample, "", {})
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


async def _values(sample: Sample, prompt: _Prompt | None) -> dict[str, Any]:
    turns = sample.input
    given: Input = (
        turns if isinstance(turns, str) else [{"role": t.role, "content": t.text} for t in turns]
    )
    if prompt is None:
        return {"question": quoted(question_in(given))}
    found = await prompt.retriever(question_in(given)) if prompt.retriever else {}
    reply = parse_reply(
        {**(found if isinstance(found, dict) else {"context": found}), "answer": ""}
    )
    retrieved = reply.model_dump(include={"retrieved", "context"})
    return {**prompt_values(prompt.template, given, reply.context), "reply": quoted(retrieved)}
