"""The passes of one run over one task. Each is a log that knows its place in the run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from inspect_ai import Epochs, Task, task_with
from inspect_ai.dataset import MemoryDataset, Sample

from evaltasks.baselines.log_files import BASE_FOLDER
from evaltasks.baselines.project import Project
from evaltasks.calls.session import Session
from evaltasks.common.hashing import digest
from evaltasks.project.checkout import checkout_of
from evaltasks.record.part import Checkout, Part
from evaltasks.record.run import Run, baseline_name
from evaltasks.runner.evaluate import Adapt, evaluate
from evaltasks.runner.jobs import Job


@dataclass
class Passes:
    project: Project
    session: Session
    job: Job
    batch: str
    state: str
    """Hashes the commit and its edits. A run resumes only one that had the same."""
    tier: str | None
    """The one that the command asked for."""
    replay: bool = True
    refresh: bool = False

    @property
    def baseline_name(self) -> str:
        return baseline_name(self.job.name, self.job.args.get("tier", "full"))

    @property
    def baseline(self) -> Run | None:
        return self.project.baseline(self.baseline_name)

    @cached_property
    def checkout(self) -> Checkout:
        entry = self.project.policy.entry(self.job.name)
        return checkout_of(self.project.root, self.job.file, entry, self.project.reports)

    def run(
        self, part: Part, adapt: Adapt | None = None, settled: Callable[[], bool] = bool
    ) -> Run:
        """The task, scored by its own yardstick."""
        return self._evaluate(part, adapt, self.project.log_dir, settled)

    def ask(self, samples: list[Sample], part: Part, epochs: int) -> Run:
        """The task's system on rows that only the base has. Nothing scores them here."""

        def adapt(loaded: Task) -> Task:
            dataset = MemoryDataset([one.model_copy(deep=True) for one in samples], BASE_FOLDER)
            loaded = task_with(loaded, dataset=dataset, scorer=None, metrics=None)
            return task_with(loaded, epochs=Epochs(epochs, "mean"), early_stopping=None)

        return self._evaluate(part, adapt, f"{self.project.log_dir}/{BASE_FOLDER}")

    def _evaluate(
        self, part: Part, adapt: Adapt | None, log_dir: str, settled: Callable[[], bool] = bool
    ) -> Run:
        job, part = self.job, replace(part, tier=self.tier, checkout=self.checkout)
        scope = digest(
            [self.state, job.name, job.args, part.round, part.extra_try, log_dir, self.replay]
        )
        session = replace(self.session, scope=scope).with_judging(settled=settled)
        if self.replay and not part.extra_try:  # a replayed try would be no new evidence
            session = session.replaying(self.baseline, part.round, self.refresh)
        return evaluate(job, session, log_dir, adapt, part)
