"""`evaltasks run` from Python: in a script, a test or a notebook."""

import asyncio
import multiprocessing
import sys
from collections.abc import Mapping
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, get_args

from click import unstyle

from evaltasks.common.errors import UserError
from evaltasks.common.policy import Tier
from evaltasks.gate.metric_result import Verdict
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.project.modules import fresh_modules
from evaltasks.project.root import project_root
from evaltasks.report.gate import notebook, terminal
from evaltasks.runner.run import RunOptions, run_and_gate
from evaltasks.runner.task_file import forget_task_files


class RunResult(str):
    """The verdict of a run. It prints as the report, and is true when the change may merge.

    It is a string because pytest cuts any other message of an assertion short.
    """

    verdict: Verdict
    passed: bool
    """Whether the command would exit with 0."""
    tasks: list[TaskResult]
    _result: GateResult

    @classmethod
    def of(cls, result: GateResult) -> Self:
        made = cls(unstyle(terminal.render(result)))
        made.verdict, made.passed, made.tasks = result.verdict, result.passed, result.tasks
        made._result = result
        return made

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return notebook.render(self._result)


def run(
    *tasks: str | Path,
    tier: Tier | None = None,
    model: str | None = None,
    grader: str | None = None,
    roles: Mapping[str, str] | None = None,
    args: Mapping[str, Any] | None = None,
    base: str | None = None,
    override: str | None = None,
    rules_only: bool = False,
    early_stop: bool = False,
    escalate: bool = False,
    for_baseline: bool = False,
    regrade: bool = False,
    fresh: bool = False,
    concurrency: int | None = None,
    log_dir: str | Path | None = None,
) -> RunResult:
    """Evaluate tasks and gate them, as `evaltasks run` does in the current folder.

    Each option is the command's. `grader` is the judge's model, `roles` are any model roles, and
    `args` are the task's arguments.

    Args:
        tasks: Names from the policy or `tasks/`, or task files. With none, all that are required.

    Raises:
        UserError: The project or an option is wrong, so that nothing could be run.
    """
    if not all(isinstance(task, str | Path) for task in tasks):
        raise UserError('run takes the names of tasks or their files, such as run("policy_qa")')
    if tier not in (None, *get_args(Tier)):
        raise UserError(f"unknown tier {tier!r}; use smoke, full or release")
    if concurrency is not None and concurrency < 1:
        raise UserError("concurrency should be 1 or more")
    if early_stop and regrade:
        raise UserError("early_stop and regrade cannot be used together")
    options = RunOptions(
        tasks=[str(task) for task in tasks],
        tier=tier,
        model=model,
        roles={**(roles or {}), **({"grader": grader} if grader else {})},
        args=args or {},
        base=base,
        override=(override or "").strip() or None,
        rules_only=rules_only,
        early_stop=early_stop,
        escalate=escalate,
        for_baseline=for_baseline,
        regrade=regrade,
        fresh=fresh,
        concurrency=concurrency,
        log_dir=str(log_dir) if log_dir else None,
    )
    with fresh_modules(project_root()):
        forget_task_files()
        if (executor := _executor()) is None:
            return RunResult.of(run_and_gate(options))
        with executor:
            return RunResult.of(executor.submit(run_and_gate, options).result())


def _executor() -> Executor | None:
    """Where to run, unless it is here. Inspect starts an event loop of its own."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    if hasattr(shell, "kernel"):
        # In a kernel, Inspect would demand ipywidgets and patch the notebook's event loop.
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return None
    return ThreadPoolExecutor(1)
