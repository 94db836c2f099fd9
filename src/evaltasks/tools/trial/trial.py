"""Running the chosen rows of one task."""

from dataclasses import dataclass, replace

from inspect_ai import Task, task_with
from inspect_ai.dataset import MemoryDataset

from evaltasks.baselines.logs import newest_parts
from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError
from evaltasks.common.wording import some
from evaltasks.record.join import join
from evaltasks.record.log import FROM_A_TRIAL
from evaltasks.record.run import Run
from evaltasks.record.stamp import TRIAL_KEY
from evaltasks.runner.evaluate import evaluate, number_rows
from evaltasks.runner.jobs import Job
from evaltasks.runner.progress import clear_progress
from evaltasks.runner.run import RunOptions, jobs_of, session_of
from evaltasks.tools.trial.selection import Selection, failing_rows

FOLDER = "try"


@dataclass
class Trial:
    run: Run
    baseline: Run | None
    ids: list[str]
    """Of all the rows that fit, in order. The run has the first of them."""


def try_rows(options: RunOptions, selection: Selection) -> Trial:
    project = options.project()
    job = _one_job(project, options)
    baseline = project.baseline(job.name)
    failing = _failing(project, job, baseline) if selection.failing else []
    ids: list[str] = []

    def narrow(loaded: Task) -> Task:
        number_rows(loaded)
        if not (samples := selection.of(list(loaded.dataset), failing)):
            raise UserError(f"no row of {job.name} outside the holdout fits that")
        ids.extend(str(one.id) for one in samples)
        rows = MemoryDataset(
            samples[: selection.most], loaded.dataset.name, loaded.dataset.location
        )
        metadata = {**(loaded.metadata or {}), TRIAL_KEY: True}
        return task_with(loaded, dataset=rows, metadata=metadata, epochs=1)

    session = replace(session_of(project, options), scope=FOLDER)
    session = session if options.fresh else session.replaying(baseline)
    run = evaluate(job, session, f"{project.log_dir}/{FOLDER}", narrow)
    clear_progress()
    run.faults = [fault for fault in run.faults if fault != FROM_A_TRIAL]
    return Trial(run, baseline, ids)


def _one_job(project: Project, options: RunOptions) -> Job:
    job, *others = jobs_of(project, options)
    if others:
        raise UserError(f"name the task to try: {some([one.name for one in (job, *others)], 10)}")
    if job.args.get("tier") == "release":
        raise UserError("the holdout stays locked: whoever reads its rows can tune to them")
    return job


def _failing(project: Project, job: Job, baseline: Run | None) -> list[str]:
    """By the newest log, or else by the baseline."""
    logged = (join(parts) for parts in newest_parts(project) if parts[0].task == job.name)
    if not (run := next((one for one in logged if one.rows and not one.holdout), baseline)):
        raise UserError("--failing needs a log or a baseline. Make one: evaltasks run")
    return failing_rows(run, baseline, project.policy.entry(job.name))
