"""Putting runs beside their baselines."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from evaltasks.baselines.base import Base
from evaltasks.baselines.base_notes import how_to_take_one, notes_on_entry, yardstick_is_ahead
from evaltasks.baselines.base_policy import policy_edits
from evaltasks.baselines.branch import BRANCH
from evaltasks.baselines.calibration import calibrations_of, calibrations_on_base
from evaltasks.baselines.logs import find_runs, logs_and_tasks, names_files, no_logs
from evaltasks.baselines.project import Project
from evaltasks.common.policy import Policy
from evaltasks.common.wording import some
from evaltasks.gate.agreement import agreement_errors, agreement_notes
from evaltasks.gate.result import Comparison, Measured
from evaltasks.gate.yardstick_losses import never_measured
from evaltasks.project.root import POLICY_FILE
from evaltasks.project.scorer_sources import with_code
from evaltasks.record.pairing import counterparts
from evaltasks.record.run import Run


def runs_to_gate(
    project: Project, logs: Sequence[str], tasks: Collection[str] = ()
) -> dict[str, Run | None]:
    """Unless logs or tasks are named, a required task with no log is there too, with None."""
    logs, tasks = logs_and_tasks(project, logs, tasks)
    runs = find_runs(project, logs, tasks)
    found: dict[str, Run | None] = {run.baseline_name: run for run in runs}
    ran = {run.task for run in runs}
    absent = [name for name in tasks or project.required_tasks() if name not in ran]
    if tasks or not names_files(logs):
        found |= dict.fromkeys(absent)
    elif absent:
        project.notes.append(f"Not gated, because no log of it was named: {some(absent)}.")
    if not found:
        raise no_logs(project, logs)
    return found


def comparison_of(
    project: Project, run: Run, measured: Measured | None = None, for_baseline: bool = False
) -> Comparison:
    """With `for_baseline` the run is about to become the baseline, so an old one is no news."""
    run = project.as_gated(with_code(run, project.root))
    found = Comparison(run.task, run, project.baseline(run.baseline_name), measured=measured)
    found.asked_tier = (run.part.tier if run.part else None) or tier_due(
        project, run.task, run.task_args
    )
    if base := project.base:
        _add_the_base(found, run, base, for_baseline)
        found.objections += _unguarded(found, run, base, project.policy)
    if found.baseline and run.holdout and not (run.faults or counterparts(run, found.baseline)):
        found.new = True
        found.notes.append(
            "It shares no row with the last release, so it is held only to its floors and ceilings."
        )
    _add_agreement(found, run, project)
    return found


def tier_due(project: Project, task: str, args: Mapping[str, Any]) -> str | None:
    """The tier among a task's arguments, or the base's where it is the change's policy's."""
    passed = args.get("tier")
    base = project.base.policy if project.base else None
    if base and passed == project.policy.entry(task).args.get("tier"):
        passed = base.entry(task).args.get("tier")
    return passed if isinstance(passed, str) else None


def objections_of_base(base: Base, task: str, baseline_name: str, for_baseline: bool) -> list[str]:
    """What takes an override, and is known before the task runs."""
    if base.broken_policy:
        return [f"the {POLICY_FILE} of {base.name} cannot be read: {base.broken_policy}"]
    first_release = baseline_name != task and base.measured(task)
    if base.has_baseline(baseline_name) or for_baseline or first_release:
        return []
    if not base.should_have_measured(task):
        return []
    return [
        f"there is no baseline of it for {base.name}. If {BRANCH} has one, fetch that branch; "
        "else commit one with this change, or take it on main: evaltasks baseline --push"
    ]


def _add_the_base(found: Comparison, run: Run, base: Base, for_baseline: bool) -> None:
    found.base, found.under_base = base.commit_measured(run.baseline_name), True
    found.objections += objections_of_base(base, run.task, run.baseline_name, for_baseline)
    if base.policy:
        found.policy_edits = policy_edits(base.policy, base.own_policy, run.task)
    if found.baseline:
        found.notes += () if for_baseline else notes_on_entry(base, run, found.baseline)
        return
    found.new = True
    if not found.objections:
        what = "No earlier release was measured" if run.holdout else "It is new to the gate"
        found.notes.append(f"{what}, so it is held only to its floors and ceilings.")


def _unguarded(found: Comparison, run: Run, base: Base, policy: Policy) -> Iterator[str]:
    """What the base has and its baseline does not, so that this change could break it unseen."""
    if run.faults or not base.changes_what_is_run:
        return
    if old := base.moved_from(run.baseline_name):
        yield f"this change moves the project from {old}, and not its baseline as it was"
    elif (
        found.baseline
        and yardstick_is_ahead(base, run, found.baseline)
        and (unseen := dict.fromkeys(never_measured(run, found.baseline, policy)))
    ):
        yield (
            f"the baseline of {base.name} lacks {' and '.join(unseen)}, whose scores could hide "
            f"a drop. It needs a new one: {how_to_take_one(base)}"
        )


def _add_agreement(found: Comparison, run: Run, project: Project) -> None:
    own = calibrations_of(project.root, run)
    errors = list(agreement_errors(run, own, project.own_policy))
    if project.base:
        errors += _disagreement_on_base(found, run, project, project.base)
    found.errors += dict.fromkeys(errors)
    # What an error says of a judge needs no note as well.
    notes = agreement_notes(run, own)
    found.notes += (note for note in notes if not any(error.endswith(note) for error in errors))


def _disagreement_on_base(
    found: Comparison, run: Run, project: Project, base: Base
) -> Iterator[str]:
    judged = found.measured.run if found.measured else run
    return agreement_errors(judged, calibrations_on_base(base, judged), project.policy)
