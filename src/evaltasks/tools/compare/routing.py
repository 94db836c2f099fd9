"""The checks that send an answer on to a slower model, run as production would run them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import anyio

from evaltasks.baselines.project import Project
from evaltasks.calls.workers import for_each
from evaltasks.common.errors import UserError
from evaltasks.common.wording import did_you_mean, some
from evaltasks.dataset.row import Expected
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage
from evaltasks.runner.jobs import find_jobs
from evaltasks.runner.task_file import cause_of
from evaltasks.scorers.check import Case, Outcome
from evaltasks.scorers.facts import invented_numbers
from evaltasks.scorers.judges.scorers import faithfulness, relevance
from evaltasks.scorers.leaks import pii_leak
from evaltasks.scorers.refusals import refusal
from evaltasks.scorers.wrapper import Measure, measure_of
from evaltasks.tools.compare.entrants import Entrant
from evaltasks.tools.compare.saved import saved_cases

FALLBACK = "invented_numbers"
ALWAYS_THERE = (invented_numbers, refusal, pii_leak, faithfulness, relevance)

Key = tuple[str, int]
"""A row's id and the place of one of its attempts."""


@dataclass
class Routing:
    checks: list[str]
    escalated: set[Key]
    seconds: float | None = 0.0
    """What checking one answer takes. Like `usd`, None when no call was seen."""
    usd: float | None = 0.0


class Unusable(UserError):
    """The check cannot route."""


def route(entrant: Entrant, names: Sequence[str], project: Project) -> Routing:
    """Call this inside `using`. With no names: the task's rules that need no reference.

    The logged scores will not do: `invented_numbers`, for one, saw the reference.
    """
    run, own = entrant.run, _task_measures(entrant, project)
    known = _by_name([scorer() for scorer in ALWAYS_THERE]) | own
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f"; there are {some(known, 12)}"
            raise UserError(f"--check: there is no check {name}{hint}")
    cases = {
        (row_id, at): _as_in_production(case)
        for row_id, of_row in saved_cases(run).items()
        for at, case in enumerate(of_row)
        if not run.rows[row_id].attempts[at].failure
    }
    failed = {(r.id, at) for r in run.rows.values() for at in range(len(r.attempts))} - cases.keys()
    routing = Routing([], failed)
    for name in names or [name for name, one in own.items() if not one.info().judged]:
        try:
            add_check(routing, known[name], cases, run)
        except Unusable:
            if names:
                raise
    if not routing.checks:
        add_check(routing, known[FALLBACK], cases, run)
    return routing


def _as_in_production(case: Case) -> Case:
    """With its variables and turns, and nothing else of the row's."""
    turns = [_as_in_production(turn) for turn in case.turns]
    return replace(case, expected=Expected(), metadata={}, turns=turns)


def _task_measures(entrant: Entrant, project: Project) -> dict[str, Measure]:
    """Only the project's own task files are loaded, whatever file a log names."""
    run = entrant.run
    file = (project.root / (run.task_file or "")).resolve()
    in_project = file.is_file() and file.is_relative_to(project.root)
    for name in [run.task, *[f"{file}@{run.task}"] * in_project]:
        try:
            (job,) = find_jobs(project, [name])
        except UserError:
            continue
        task = job.overridden(entrant.args, None, {}).create_outside_an_eval()
        return _by_name(task.scorer or ())
    return {}


def _by_name(scorers: Sequence[object]) -> dict[str, Measure]:
    return {measure.name: measure for measure in filter(None, map(measure_of, scorers))}


def add_check(routing: Routing, measure: Measure, cases: dict[Key, Case], run: Run) -> None:
    name, info = measure.name, measure.info()
    if info.not_run:
        raise Unusable(f"{name} cannot route: {info.not_run}")
    outcomes = anyio.run(for_each, list(cases.values()), lambda case: _outcome(measure, case))
    if fault := next((one.fault for one in outcomes if one.fault), None):
        raise UserError(f"{name} stopped: {fault}")
    values = {one.value for one in outcomes if one.applicable} - {None}
    logged = {run.rows[row_id].attempts[at].scores.get(name) for row_id, at in cases} - {None}
    # A check that told the answers apart with the reference, and no longer does, needs it.
    if not values or (len(values) == 1 and logged - values):
        why = f" ({outcomes[0].explanation})" if outcomes and not values and not run.holdout else ""
        raise Unusable(f"{name} cannot route: it fails without what the row expects{why}")
    routing.checks.append(name)
    best = measure.range[measure.better == "higher"]
    # An answer that could not be checked has not passed.
    routing.escalated |= {
        key
        for key, one in zip(cases, outcomes, strict=True)
        if one.applicable and one.value != best
    }
    if info.judged:
        used = sum((one.usage for one in outcomes if one.usage), run.judge_usage.get(name, Usage()))
        _charge(routing, used)


async def _outcome(measure: Measure, case: Case) -> Outcome:
    try:
        return await measure(case)
    except Exception as error:  # a project's own check may take the reference for granted
        return Outcome(None, cause_of(error))


def _charge(routing: Routing, used: Usage) -> None:
    if not used.calls or routing.seconds is None:
        routing.seconds = routing.usd = None
        return
    routing.seconds += used.seconds / used.calls
    known = routing.usd is not None and not used.unpriced
    routing.usd = (routing.usd or 0) + used.usd / used.calls if known else None
