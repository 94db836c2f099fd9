"""`run --regrade`: scoring a log's answers anew, without calling the system."""

from pathlib import Path

from inspect_ai import Task, task_with
from inspect_ai.solver import Solver, solver

from evaltasks.common.errors import UserError
from evaltasks.project.sources import has_changed
from evaltasks.record.run import Run, SystemInfo
from evaltasks.record.samples import question_of
from evaltasks.runner.evaluate import Adapt
from evaltasks.systems.recorded import Replies, replay, replies_in_log


def on_replies_of(run: Run, root: Path) -> Adapt:
    """The task as it is now, on the replies of an earlier run."""
    if not run.rows:
        raise UserError(f"the newest log of {run.task} has no answers to regrade")
    if run.system.sources and has_changed(run.system.sources, root):
        raise UserError(f"the system changed after the newest log of {run.task}; run it anew")

    def adapt(loaded: Task) -> Task:
        asked = {str(sample.id): question_of(sample.input) for sample in loaded.dataset}
        replies = {
            row_id: epochs
            for row_id, epochs in _replies(run).items()
            if run.rows[row_id].question in (None, asked.get(row_id))
        }
        return task_with(loaded, solver=saved_replies(replies, run.system), epochs=run.epochs)

    return adapt


def saved_replies(replies: Replies, system: SystemInfo) -> Solver:
    @solver(name="saved_replies")
    def without_parameters() -> Solver:  # Inspect would copy them into the log's header
        return replay(replies, system)

    return without_parameters()


def _replies(run: Run) -> Replies:
    replies: Replies = {}
    for log in run.logs:
        for row_id, epochs in replies_in_log(log).items():
            replies.setdefault(row_id, []).extend(epochs)
    return replies
