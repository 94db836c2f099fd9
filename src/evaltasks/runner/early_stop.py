"""Inspect's early stopping, driven by the gate."""

from typing import Any

from inspect_ai import Task, task_with
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalSpec
from inspect_ai.scorer import SampleScore
from inspect_ai.util import EarlyStop

from evaltasks.common.policy import Policy
from evaltasks.gate.bounds import Group
from evaltasks.gate.settling import Settling, unit_order
from evaltasks.record.builder import RunBuilder, scored_from
from evaltasks.record.log_metrics import LogMetrics
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.record.stamp import (
    KEY,
)
from evaltasks.runner.evaluate import number_rows
from evaltasks.runner.rows import row_of
from evaltasks.scorers.wrapper import measure_of


class EarlyStopper:
    def __init__(self, policy: Policy, baseline: Run, seed: str) -> None:
        self._refusal: str | None = None
        self._policy, self._baseline, self._seed = policy, baseline, seed
        self._rows: dict[str, RowRecord] = {}
        self._order: list[Group] = []
        self._settling: Settling | None = None
        self._builder = RunBuilder(Run(baseline.task), LogMetrics())
        self._unscheduled = 0
        self._stopped = False

    @property
    def not_possible(self) -> str | None:
        """Why it ran every row."""
        waited = None if self._stopped or not self._settling else self._settling.unsettled
        return self._refusal or waited

    def stopped(self) -> bool:
        return self._stopped

    def adapt(self, loaded: Task) -> Task:
        if not all(map(measure_of, loaded.scorer or ())):
            self._refusal = "a scorer is not built on check_scorer, so its range is unknown"
        elif (loaded.epochs or 1) > 1 or loaded.early_stopping:
            self._refusal = "the task has several epochs, or stops early by itself"
        elif any(info.kind != "score" for info in self._baseline.metrics.values()):
            self._refusal = "the task has a metric of its own, which takes every row"
        elif self._baseline.dataset.path is None:
            self._refusal = "its rows do not come from golden, so they cannot be told complete"
        if self._refusal:
            return loaded
        number_rows(loaded)
        samples = {str(sample.id): sample for sample in loaded.dataset}
        self._rows = {row_id: row_of(sample) for row_id, sample in samples.items()}
        self._order = unit_order(list(self._rows.values()), self._baseline, self._seed)
        ordered = [samples[row.id] for unit in self._order for row in unit]
        dataset = MemoryDataset(
            ordered, loaded.dataset.name, loaded.dataset.location, shuffled=True
        )
        return task_with(loaded, dataset=dataset, early_stopping=self)

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        self._unscheduled = len(samples)
        return KEY

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        self._unscheduled -= 1
        # One failure or leak would undo a pass, so only the judges stop for that.
        regressed = self._settling and self._settling.verdict == "regressed"
        return EarlyStop(id=id, epoch=epoch) if regressed else None

    async def complete_sample(
        self, id: str | int, epoch: int, scores: dict[str, SampleScore]
    ) -> None:
        # Once every row is under way there is little to save, and a whole run can be a baseline.
        if self._stopped or self._refusal or not self._unscheduled:
            return
        sample = scored_from(str(id), ((name, one.score) for name, one in scores.items()))
        attempt = self._builder.add(sample) if sample else Attempt(failure="it was not scored")
        self._settling = self._settling or self._begin(self._builder.run)
        if not self._settling:
            return
        self._rows[str(id)].attempts.append(attempt)
        self._settling.advance()
        self._stopped = self._settling.verdict is not None

    async def complete_task(self) -> dict[str, Any]:
        if not (self._stopped and self._settling):
            return {}
        return {"reason": self._settling.reason, "verdict": self._settling.verdict}

    def _begin(self, so_far: Run) -> Settling | None:
        """The first row tells which metrics run, and under which judges."""
        running = {name: so_far.metrics[name] for name in so_far.measured}
        if not running:
            return None
        known = self._baseline.metrics
        if any(
            known.get(name, info).definition != info.definition for name, info in running.items()
        ):
            self._refusal = "a judge or metric changed since the baseline"
            return None
        settling = Settling(self._order, self._baseline, running, self._policy)
        if not any(info.judged for info in running.values()):
            settling.no_pass = "a pass takes every row's answer, and there is no judge to spare"
        return settling
