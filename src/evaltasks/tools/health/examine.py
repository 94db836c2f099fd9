"""Every check, on every task."""

from collections.abc import Collection, Iterator, Sequence

from evaltasks.baselines.base_notes import notes_without_base
from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError
from evaltasks.common.wording import did_you_mean
from evaltasks.gate.verdict import gate
from evaltasks.project.root import POLICY_FILE
from evaltasks.tools.health.contamination import check_contamination
from evaltasks.tools.health.expense import check_cost, check_time
from evaltasks.tools.health.gather import recent_runs, records_of
from evaltasks.tools.health.holdout import check_gap, check_uses
from evaltasks.tools.health.merges import check_merges
from evaltasks.tools.health.noise import (
    check_flips,
    check_smallest_drop,
    harmless_change,
    repeats_of,
)
from evaltasks.tools.health.result import Check, Health, Records, TaskHealth
from evaltasks.tools.health.saturation import check_saturation
from evaltasks.tools.health.staleness import check_baseline, check_calibration

TAKE_ONE = "Take one: evaltasks run, then evaltasks baseline"


def health_of(project: Project, tasks: Collection[str] = ()) -> Health:
    if project.base is None:
        project.notes += notes_without_base(project.root)
    required = project.required_tasks()
    known = dict.fromkeys([*required, *project.policy.tasks])
    baselines = {name: run for name in known if (run := project.baseline(name))}
    if not baselines and not (project.root / POLICY_FILE).exists():
        raise UserError(f"there is no {POLICY_FILE} here or above. To start: evaltasks init")
    if not baselines:
        raise UserError(" ".join([f"there is no baseline to check. {TAKE_ONE}.", *project.notes]))
    for name in tasks:
        if name not in baselines:
            raise UserError(f"{name} has no baseline{did_you_mean(name, baselines)}. {TAKE_ONE}")
    recent = recent_runs(project)
    records = {name: records_of(project, one, recent) for name, one in baselines.items()}
    # The required tasks are gated together, and so share one alpha.
    together = [[one for name, one in records.items() if name in required]]
    alone = [[one] for name, one in records.items() if name not in required]
    found = [task for group in together + alone for task in examine(group)]
    missing = Check("baseline", "attention", "there is none, so nothing is checked", TAKE_ONE)
    found += [TaskHealth(name, [missing]) for name in required if name not in baselines]
    return Health([task for task in found if not tasks or task.task in tasks], project.notes)


def examine(tasks: Sequence[Records]) -> Iterator[TaskHealth]:
    """Of tasks that one gate takes together."""
    if not tasks:
        return
    repeats = [repeats_of(records) for records in tasks]
    changes = [harmless_change(r.baseline, one) for r, one in zip(tasks, repeats, strict=True)]
    results = gate(changes, tasks[0].policy).tasks
    for records, repeated, gated in zip(tasks, repeats, results, strict=True):
        checks = [
            *check_merges(records),
            *check_baseline(records),
            *check_calibration(records),
            *check_flips(records, repeated),
            *check_smallest_drop(records, repeated, gated),
            *check_saturation(records),
            *check_contamination(records),
            *check_gap(records),
            *check_uses(records),
            *check_cost(records),
            *check_time(records),
        ]
        yield TaskHealth(records.baseline.task, checks)
