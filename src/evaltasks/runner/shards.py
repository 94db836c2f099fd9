"""One machine's part of a run."""

import os
from dataclasses import dataclass

from inspect_ai import Task, task_with

from evaltasks.common.errors import UserError
from evaltasks.common.policy import BudgetCaps
from evaltasks.runner.evaluate import number_rows

CI_RUN_IDS = ("GITHUB_RUN_ID", "CI_PIPELINE_ID")


@dataclass(frozen=True)
class Shard:
    number: int
    of: int

    def share_of(self, caps: BudgetCaps) -> BudgetCaps:
        """The shares add up to no more than the whole."""
        whole = caps.model_dump()
        parts = {k: v and (v / self.of if k == "usd" else v // self.of) for k, v in whole.items()}
        return caps.model_copy(update=parts)

    def narrow(self, loaded: Task) -> Task:
        """Every Nth row in id order, which is the same on every machine."""
        dataset = loaded.dataset
        if len(dataset) < self.of:
            raise UserError(f"{loaded.name} has {len(dataset)} rows, too few for {self.of} shards")
        number_rows(loaded)
        ids = set(sorted(str(sample.id) for sample in dataset)[self.number - 1 :: self.of])
        return task_with(loaded, dataset=dataset.filter(lambda sample: str(sample.id) in ids))


def ci_run() -> str:
    """What the shards of one run have in common besides their commit."""
    return "".join(os.environ.get(name, "") for name in CI_RUN_IDS)
