"""One task in an `evaltasks run`: its logs so far, and their comparison with the baseline."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from uuid import uuid4

from inspect_ai import Epochs, Task, task_with

from evaltasks.baselines.comparisons import objections_of_base, tier_due
from evaltasks.calls.session import using
from evaltasks.common.errors import UserError
from evaltasks.common.wording import count, some
from evaltasks.gate.repeats import Repeat
from evaltasks.gate.result import Comparison
from evaltasks.project.checkout import changed_files
from evaltasks.record.join import join
from evaltasks.record.part import Part
from evaltasks.record.run import Run
from evaltasks.runner.base_yardstick.beforehand import losses, outline_of
from evaltasks.runner.base_yardstick.edits import needs_the_base, touches_the_task
from evaltasks.runner.base_yardstick.measure import BaseYardstick, Given, base_yardstick
from evaltasks.runner.base_yardstick.process import CannotMeasure
from evaltasks.runner.comparing import compare
from evaltasks.runner.early_stop import EarlyStopper
from evaltasks.runner.jobs import Job
from evaltasks.runner.passes import Passes
from evaltasks.runner.regrade import on_replies_of
from evaltasks.runner.rows import only_rows
from evaltasks.runner.saved import saved_rows, with_saved_replies
from evaltasks.runner.shards import Shard


class TaskRun:
    """`start`, `take` or `regrade` gives it its `comparison`, and `repeat` adds to that."""

    def __init__(self, passes: Passes, given: Given) -> None:
        self.passes = passes
        self.comparison = Comparison(passes.job.name, None, None)
        self._project = passes.project
        self._given = given
        self._base = self._base_yardstick()
        self._parts: list[Run] = []
        self._tries = 0
        self._stuck = False

    @property
    def judged(self) -> Run:
        """The run that the verdict is of."""
        measured = self.comparison.measured
        return measured.run if measured else self._run

    @property
    def can_repeat(self) -> bool:
        return bool(self._run.part) and not (self._run.faults or self._stuck)

    def objections_beforehand(self) -> list[str]:
        """What takes an override, and shows before the system is asked anything."""
        project, passes = self._project, self.passes
        assert project.base is not None
        found = objections_of_base(project.base, passes.job.name, passes.baseline_name, False)
        if found or not (self._base and (loaded := self._edited_task)):
            return found
        baseline = self._base.baseline
        with using(passes.session.with_judging(grader=passes.job.roles.get("grader"))):
            outline = outline_of(loaded, baseline)
        tier = passes.tier or tier_due(project, passes.job.name, passes.job.args)
        try:
            if not tier and self._base.may_be_smaller(outline):
                tier = self._base.load().tier
            found = losses(outline, baseline, tier, project.rules_only)
            if not found and needs_the_base(outline, baseline):
                self._base.load()
        except CannotMeasure as error:
            return [self._base.objection(error)]
        return found

    def start(self, early_stop: bool) -> None:
        passes, part = self.passes, Part(self.passes.batch)
        if not (early_stop and passes.baseline):
            self.take([passes.run(part)])
            return
        why_not: str | None = "the change may edit the yardstick"
        if self._edited_task:
            self.take([passes.run(part)])
        else:
            # A seed of its own for each change, so that no row is always the last in line.
            stopper = EarlyStopper(passes.session.policy, passes.baseline, seed=passes.state)
            self.take([passes.run(part, stopper.adapt, stopper.stopped)])
            why_not = stopper.not_possible
        if why_not:
            self.comparison.notes.append(f"It could not stop early: {why_not}.")

    def start_over(self, job: Job, tier: str | None, note: str) -> None:
        """Replace the run so far with one of every row. What it cost still counts."""
        earlier = self._run
        self.close()
        self.passes = replace(self.passes, job=job, tier=tier, batch=uuid4().hex)
        self._base, self._stuck = self._base_yardstick(), False
        self.start(early_stop=False)
        self.comparison.earlier = earlier
        self.comparison.notes.append(note)

    def take(self, parts: list[Run]) -> None:
        """Go on from these logs."""
        self._parts = parts
        self._tries = max((one.part.extra_try for one in parts if one.part), default=0)
        ask, refresh = self.passes.ask, self.passes.refresh
        self.comparison = compare(self._project, join(parts), self._base, parts, ask, refresh)
        if resumed := sum(run.system_usage.saved for run in parts):
            self.comparison.notes.append(
                f"{count(resumed, 'answer')} came from a run that did not finish. "
                "To ask anew: --fresh"
            )

    def regrade(self, parts: list[Run]) -> None:
        """Score the answers of these logs anew."""
        passes, earlier = self.passes, join(parts)
        passes.job, passes.tier = passes.job.at_tier(earlier.dataset.tier), earlier.dataset.tier
        self._base = self._base_yardstick()
        run = passes.run(Part(passes.batch), on_replies_of(earlier, self._project.root))
        self.comparison = compare(self._project, run, self._base, [run], None, passes.refresh)
        if changed := changed_files(earlier, self._project.root):
            self.comparison.notes.append(f"The answers are older than {some(changed)}.")

    def run_shard(self, shard: Shard) -> Run:
        """Its share of the task's rows, and of those that only the base has."""
        part = Part(self.passes.batch, 1, shard.number, shard.of)
        run = self.passes.run(part, shard.narrow)
        if self._base and not (run.faults or run.holdout) and (loaded := self._edited_task):
            with suppress(CannotMeasure):  # the gate will say so
                lacking = self._base.rows_lacking_in(loaded, run)[shard.number - 1 :: shard.of]
                if lacking:
                    asked = self.passes.ask(lacking, part, self._base.load().epochs)
                    run.faults += asked.faults
                    run.system_usage += asked.system_usage
        return run

    def repeat(self, repeat: Repeat, judged: Run) -> None:
        places = [one.part for one in self._parts if one.part]
        if repeat.rows:
            self._tries += 1
            part = Part(places[0].batch, extra_try=self._tries, same_answers=repeat.same_answers)
        else:
            part = Part(places[0].batch, max(place.round for place in places) + 1)
        if self.comparison.measured:
            self._repeat_for_the_base(repeat, part)
        else:
            self._add(self._own_pass(repeat, part, repeat.rows))
        # A task that loads other rows each time would be asked for ever.
        self._stuck |= _attempts(self.judged) == _attempts(judged)

    def finish(self) -> Comparison:
        if self._base and self.comparison.measured:
            self._base.keep(self._run, self.comparison.measured)
        return self.comparison

    def close(self) -> None:
        if self._base:
            self._base.close()

    @property
    def _run(self) -> Run:
        assert self.comparison.run is not None
        return self.comparison.run

    @cached_property
    def _edited_task(self) -> Task | None:
        """The task, loaded, where the change touches a file that it is made of."""
        passes = self.passes
        if self._base and touches_the_task(
            self._project.root, self._base.commit, self._base.baseline, passes.job.file
        ):
            session = passes.session.with_judging(grader=passes.job.roles.get("grader"))
            with suppress(UserError), using(session):  # it may need its model, which a pass has
                return passes.job.create_outside_an_eval()
        return None

    def _base_yardstick(self) -> BaseYardstick | None:
        passes, given = self.passes, self._given
        if passes.tier:
            given = replace(given, args={**given.args, "tier": passes.tier})
        return base_yardstick(self._project, passes.session, passes.baseline_name, given)

    def _own_pass(self, repeat: Repeat, part: Part, rows: tuple[str, ...]) -> Run:
        run = self._run

        def adapt(loaded: Task) -> Task:
            if repeat.same_answers:
                return with_saved_replies(loaded, saved_rows(run.logs, rows), None)
            return task_with(only_rows(loaded, run, rows), epochs=Epochs(1, "mean"))

        return self.passes.run(part, adapt if rows else None)

    def _repeat_for_the_base(self, repeat: Repeat, part: Part) -> None:
        assert self._base is not None
        try:
            if repeat.rows:
                self._base.try_again(self._run, part, repeat.rows, self.passes.ask)
            else:
                self._add(self._own_pass(repeat, part, ()))
                self._base.add_passes(self._run, self._parts[-1:], self.passes.ask)
            self.comparison.measured = self._base.measured(self._run)
        except CannotMeasure as error:
            self.comparison.objections.append(self._base.objection(error))
            self._stuck = True

    def _add(self, part: Run) -> None:
        self._parts.append(part)
        whole = replace(join(self._parts), code=self._run.code)
        self.comparison.run = self._project.as_gated(whole)


def _attempts(run: Run) -> int:
    return sum(len(row.attempts) + len(row.tries) for row in run.rows.values())
