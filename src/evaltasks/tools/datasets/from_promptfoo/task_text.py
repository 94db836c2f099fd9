"""The task file and the prompt files that an import writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from evaltasks.tools.datasets.from_promptfoo.providers import (
    Echo,
    Model,
    Saved,
    Script,
    Service,
    System,
)

TASK = '''\
"""evaltasks run {name}

Imported from promptfoo.{advice}
"""

{imports}from inspect_ai import Task, task

from evaltasks import {names}
{above}

@task
def {name}(tier: str = "full"{prompt}) -> Task:
    return Task(
        dataset=golden({dataset}, tier=tier),
        solver={solver},
        scorer=[{scorers}],
    )
'''
ECHO = '''

def answer(prompt="", /, **variables):
    """promptfoo's echo provider. Call your own system here."""
    return prompt if isinstance(prompt, str) else json.dumps(prompt, indent=2, ensure_ascii=False)
'''
SCRIPT = '''
PROVIDER = Path(__file__).parents[1] / {file}
CONFIG = {config}
sys.path.append(str(PROVIDER.parent))
call_api = runpy.run_path(str(PROVIDER))[{function}]


def answer(prompt="", /, **variables):
    """Calls the provider as promptfoo does."""
    text = prompt if isinstance(prompt, str) else json.dumps(prompt, indent=2, ensure_ascii=False)
    reply = call_api(text, {{"config": CONFIG}}, {{"vars": {variables}}})
    reply = asyncio.run(reply) if asyncio.iscoroutine(reply) else reply
    if reply.get("error"):
        raise SystemFailure(str(reply["error"]))
    return {{"answer": reply["output"], "cost": reply.get("cost")}}
'''


@dataclass(frozen=True)
class Parts:
    """Paths are from the project's root."""

    name: str
    dataset: str
    system: System
    prompts: int
    rules: bool
    judged: bool
    judge: Model | None
    input_variable: bool
    """The tests have a variable named `input`, which a row cannot keep under that name."""

    def prompt_name(self, number: object) -> str:
        return f"prompts/{self.name}.v{number}.md"

    @property
    def replies_name(self) -> str:
        return self.dataset.removesuffix(".jsonl") + ".replies.jsonl"


def task_text(parts: Parts) -> str:
    system, judge = parts.system, parts.judge
    solver, above, modules = _solver(parts)
    environment = {
        name: value
        for model in (system, judge)
        if isinstance(model, Model)
        for name, value in model.environment.items()
    }
    for name, value in environment.items():
        above += f"\nos.environ.setdefault({_code(name)}, {_code(value)})\n"
    modules = sorted([*modules, *["os"] * bool(environment)])
    imports = "".join(f"import {module}\n" for module in modules)
    imports += "from pathlib import Path\n" * isinstance(system, Script)
    judged = f"criteria({_arguments({'model': judge.name, **judge.settings}) if judge else ''})"
    scorers = ["assertions()"] * (parts.rules or not parts.judged) + [judged] * parts.judged
    names = [text.partition("(")[0] for text in ("golden", solver, *scorers)]
    return TASK.format(
        name=parts.name,
        advice="".join(f"\n{line}" for line in _advice(parts)),
        imports=imports and f"{imports}\n",
        names=", ".join(["SystemFailure"] * isinstance(system, Script) + sorted(names)),
        above=above,
        prompt=', prompt: str = "v1"' * (parts.prompts > 1),
        dataset=_code(parts.dataset),
        solver=solver,
        scorers=", ".join(scorers),
    )


def options_needed(parts: Parts) -> list[str]:
    """What the command line has to add."""
    no_model = isinstance(parts.system, Model) and not parts.system.name
    no_judge = parts.judged and not parts.judge
    return ["--model PROVIDER/MODEL"] * no_model + ["--model-role grader=PROVIDER/MODEL"] * no_judge


def prompt_text(template: str, model: Model) -> str:
    settings = {"model": model.name, **model.settings} if model.name else {}
    front = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) if settings else ""
    return f"---\n{front}---\n{template}\n" if front or template[:3] == "---" else f"{template}\n"


def _advice(parts: Parts) -> Sequence[str]:
    needed = options_needed(parts)
    others = ["For another of its prompts: -T prompt=v2"] * (parts.prompts > 1)
    return [f"It needs: {' '.join(needed)}"] * bool(needed) + others


def _solver(parts: Parts) -> tuple[str, str, list[str]]:
    """The solver, the code that it needs above the task, and the modules that this imports."""
    match parts.system:
        case Model() if parts.prompts > 1:
            return f'prompt_system(f"prompts/{parts.name}.{{prompt}}.md")', "", []
        case Model():
            return f"prompt_system({_code(parts.prompt_name(1))})", "", []
        case Service(arguments):
            lines = (f"            {key}={_code(value)},\n" for key, value in arguments.items())
            return f"http_system(\n{''.join(lines)}        )", "", []
        case Script(file, function, config):
            above = SCRIPT.format(
                file=_code(file),
                function=_code(function),
                config=_code(config),
                variables='{"input": prompt, **variables}' if parts.input_variable else "variables",
            )
            solver = f"python_system(answer, sources=[{_code(file)}])"
            return solver, above, ["asyncio", "json", "runpy", "sys"]
        case Echo():
            return "python_system(answer)", ECHO, ["json"]
        case Saved():
            return f"recorded({_code(parts.replies_name)})", "", []


def _arguments(given: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_code(value)}" for name, value in given.items())


def _code(value: Any) -> str:
    """A Python literal, so that no text of a config becomes code."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_code(key)}: {_code(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_code, value))}]"
    text = repr(value if isinstance(value, str | int | float | None) else str(value))
    return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text
