"""The gate's verdict on a project, with the tasks that a change removes."""

from evaltasks.baselines.base import Base
from evaltasks.baselines.base_notes import notes_on_base, notes_without_base
from evaltasks.baselines.project import Project
from evaltasks.gate.result import Comparison, GateResult
from evaltasks.gate.verdict import gate

REMOVED = "this change removes the task"


def gate_project(
    project: Project, comparisons: list[Comparison], override: str | None = None
) -> GateResult:
    removed = project.removed_tasks
    held = [one for one in comparisons if one.task not in removed]
    held += [Comparison(name, None, None, objections=[REMOVED]) for name in removed]
    result = gate(held, project.policy, project.own_policy)
    result.override = override
    result.notes += (
        notes_on_base(project.base) if project.base else notes_without_base(project.root)
    )
    result.notes += project.notes
    if result.passed and any(task.edit and task.edit.scores for task in result.tasks):
        result.notes += _when_the_edit_counts(project.base)
    return result


def _when_the_edit_counts(base: Base | None) -> list[str]:
    if base and base.entries:
        return []  # the refresh after the merge takes it
    command = "evaltasks baseline" + (f" --base {base.ref}" if base else "")
    return [f"The edit of the yardstick counts once it has a new baseline: {command}"]
