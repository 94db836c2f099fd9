"""Records a use of the holdout when Inspect starts a task on it, whichever command asked.

Loading the rows is no use: an estimate does that too.
"""

from inspect_ai.hooks import Hooks, TaskStart, hooks

from evaltasks.dataset.holdout import HoldoutUse, Ledger
from evaltasks.project.git import person
from evaltasks.record.stamp import KEY

_watched: dict[str | None, tuple[Ledger, set[str]]] = {}


def watch(name: str, ledger: Ledger, ids: set[str]) -> None:
    ledger.require_writable()
    _watched[name] = ledger, ids


@hooks(name="holdout_uses", description="Records each run of a holdout beside its golden set.")
class HoldoutUses(Hooks):
    async def on_task_start(self, data: TaskStart) -> None:
        spec = data.spec
        started = set(map(str, spec.dataset.sample_ids or ()))
        if spec.dataset.name in _watched:
            holdouts = [_watched[spec.dataset.name]]
        else:  # the task may have put the samples into a dataset of its own
            holdouts = [(ledger, ids) for ledger, ids in _watched.values() if started <= ids]
        for ledger, ids in holdouts:
            if rows := sorted(ids & started):
                run = (spec.metadata or {}).get(KEY, {}).get("batch", data.eval_id)
                commit = spec.revision.commit if spec.revision else None
                by = person(ledger.root)
                ledger.add(
                    HoldoutUse(spec.created, ledger.dataset, spec.task, run, by, commit, rows)
                )
