"""One pass of Inspect over one task."""

import functools
import os
from collections.abc import Callable
from typing import Any

from inspect_ai import Task, task, task_with
from inspect_ai.model import Model, get_model

from evaltasks.baselines.log_files import BASE_FOLDER
from evaltasks.calls.inspect_calls import meter_inspects_calls
from evaltasks.calls.models import start_model
from evaltasks.calls.replaying_model import replaying
from evaltasks.calls.session import Interrupted, Session, using
from evaltasks.common.errors import UserError
from evaltasks.common.heap import building
from evaltasks.common.inspect_quirks import is_model_graded, registered_as
from evaltasks.record.carried_figures import count_carried_rows
from evaltasks.record.log import run_of
from evaltasks.record.packing import pack
from evaltasks.record.part import Part
from evaltasks.record.rates import store_rates
from evaltasks.record.run import Run
from evaltasks.record.stamp import KEY
from evaltasks.runner.fast_path import with_fast_path
from evaltasks.runner.inspect_eval import inspect_eval
from evaltasks.runner.jobs import NO_MODEL, Job
from evaltasks.runner.progress import row_counter, with_progress
from evaltasks.runner.task_file import cause_of
from evaltasks.scorers.judges.measure import RubricCheck
from evaltasks.scorers.judges.role import parse_role
from evaltasks.scorers.wrapper import measure_of

DEFAULT_CONCURRENCY = 16
INTERRUPTED = "interrupted. The replies and verdicts so far are kept: run again to go on"

Adapt = Callable[[Task], Task]


def evaluate(
    job: Job, session: Session, log_dir: str, adapt: Adapt | None = None, part: Part | None = None
) -> Run:
    """`adapt` changes the task once it has loaded."""
    concurrency = session.policy.concurrency or DEFAULT_CONCURRENCY

    # Inspect calls this once the model and its roles are set, which a task may ask for.
    @task(name=job.name)
    @functools.wraps(job.factory)
    def prepared(**_: Any) -> Task:
        meter_inspects_calls()
        loaded = job.create()
        loaded = task_with(loaded, name=job.name, max_samples=concurrency * _rows_a_call(loaded))
        if session.judging.off:
            loaded = _without_inspects_judges(loaded)
        label = job.name + (f", repeat {part.round}" if part and part.round > 1 else "")
        label += ", by the base's yardstick" * (BASE_FOLDER in log_dir)
        loaded = _with_replay(adapt(loaded) if adapt else loaded, session)
        count_row = row_counter(loaded, label)
        return with_progress(with_fast_path(loaded, session, count_row), count_row)

    model = job.model or os.environ.get("INSPECT_EVAL_MODEL")
    roles = {k: v for k, v in job.roles.items() if not (session.judging.off and k == "grader")}
    try:
        with using(session):
            logs = inspect_eval(
                prepared,
                task_args=dict(job.args),
                model=_started(model, session) if model else NO_MODEL,
                model_roles={role: _started(text, session) for role, text in roles.items()} or None,
                metadata={KEY: pack(part)} if part else None,
                log_dir=log_dir,
                max_connections=concurrency,
                fail_on_error=False,  # the gate counts failed rows; one must not end the run
                score_display=False,
                log_realtime=False,
                log_header_only=True,
                ctl_server=False,
            )
    except UserError:
        raise
    except Exception as error:  # such as a provider's missing key, in an exception that is private
        raise UserError(f"{job.name} cannot run: {cause_of(error)}") from None
    if not logs or logs[0].status == "cancelled":
        raise Interrupted(INTERRUPTED)
    with building():
        count_carried_rows(logs[0])
        store_rates(logs[0])
        return run_of(logs[0], logs[0].location)


def _started(text: str, session: Session) -> Model | str:
    """With no baseline there is nothing to replay, so a missing key is told at once."""
    if text == NO_MODEL:
        return text
    role = parse_role(text)
    start = start_model if session.verdicts.has_baselines else get_model
    return replaying(start(role.name, config=role.config, memoize=False, **role.model_args))


def _with_replay(loaded: Task, session: Session) -> Task:
    if session.recordings:
        session.recordings.epochs = loaded.epochs or 1
    return task_with(loaded, model=replaying(loaded.model)) if loaded.model else loaded


def _without_inspects_judges(loaded: Task) -> Task:
    rules = [one for one in loaded.scorer or () if not inspects_judge(one)]
    return task_with(loaded, scorer=rules)


def inspects_judge(scorer: object) -> str | None:
    """Its name, if it is `model_graded_qa` or one of its kin."""
    name = info.name.rpartition("/")[2] if (info := registered_as(scorer)) else ""
    return name if is_model_graded(name) else None


def _rows_a_call(loaded: Task) -> int:
    """Rows that are being judged or logged must leave room for others to reach the system."""
    if rubric_checks(loaded):
        return 3
    # Our systems limit their own calls. For any other solver, the rows in flight are the limit.
    info = registered_as(loaded.solver)
    return 2 if info and info.name.startswith("evaltasks/") else 1


def rubric_checks(loaded: Task) -> list[RubricCheck]:
    measures = filter(None, map(measure_of, loaded.scorer or ()))
    return [measure.check for measure in measures if isinstance(measure.check, RubricCheck)]


def number_rows(loaded: Task) -> None:
    """Give rows with no id the ones that Inspect would, before they are reordered or left out."""
    for place, sample in enumerate(loaded.dataset, 1):
        sample.id = place if sample.id is None else sample.id
