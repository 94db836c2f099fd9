"""Scoring one task's replies with the base's rows and scorers, pass by pass."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import Sample

from evaltasks.baselines.log_files import BASE_FOLDER, logs_in
from evaltasks.baselines.project import Project
from evaltasks.calls.session import Session
from evaltasks.common.wording import count, some
from evaltasks.gate.result import Measured
from evaltasks.gate.yardstick_edit import FieldEdit
from evaltasks.project.export import link_ignored
from evaltasks.project.sources import task_file_of
from evaltasks.record.join import join
from evaltasks.record.log import read_run
from evaltasks.record.log_file import header_of
from evaltasks.record.pairing import counterparts
from evaltasks.record.part import Part
from evaltasks.record.run import Attempt, Run
from evaltasks.record.stamp import KEY
from evaltasks.record.usage import Usage
from evaltasks.runner.base_yardstick.edits import edited_scorers, needs_the_base, touches_the_task
from evaltasks.runner.base_yardstick.judge import roles_for, unedited_scorers
from evaltasks.runner.base_yardstick.kept import keep, kept
from evaltasks.runner.base_yardstick.matching import (
    Answered,
    Replies,
    Requests,
    in_order_of,
)
from evaltasks.runner.base_yardstick.process import BaseProcess, CannotMeasure, import_path
from evaltasks.runner.base_yardstick.row_edits import edits_by_row, field_edits
from evaltasks.runner.base_yardstick.worker import BaseTask, Scoring, Setup
from evaltasks.runner.saved import SavedRow

Ask = Callable[[list[Sample], Part, int], Run]
"""Asks the change's system some rows, for this many epochs."""


@dataclass(frozen=True)
class Given:
    """What the command line says, which holds for the base's task too."""

    args: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)


class BaseYardstick:
    """It starts the base's process when first needed. `close` ends that."""

    def __init__(
        self, project: Project, session: Session, baseline: Run, commit: str, given: Given
    ) -> None:
        self.commit, self.baseline = commit, baseline
        self.edited_scorers: set[str] = set()
        self._project, self._session, self._given = project, session, given
        self._process: BaseProcess | None = None
        self._task: BaseTask | None = None
        self._scored: list[Run] = []
        self._only_here: set[str] = set()
        self._first: dict[str, Answered] = {}
        self._fields: dict[str, list[FieldEdit]] = {}

    def measure(self, run: Run, parts: Sequence[Run], ask: Ask | None) -> Measured | None:
        """None where the change leaves the yardstick alone. `parts` are read if not given."""
        root, base = self._project.root, self._project.base
        assert base is not None
        if run.holdout and not counterparts(run, self.baseline):
            return None  # every row has been rotated
        if task_file := task_file_of(run, root):
            self.edited_scorers = edited_scorers(base, self.commit, run, task_file)
        sliced = bool(self._project.policy.entry(run.task).slices)
        shrunk = (
            task_file
            and self.may_be_smaller(run)
            and touches_the_task(root, self.commit, self.baseline, task_file)
        )
        if not (self.edited_scorers or shrunk or needs_the_base(run, self.baseline, sliced)):
            return None
        if not ask and (known := kept(root, run, self.baseline)):
            return replace(known, run=self._project.as_gated(known.run))
        self.add_passes(run, parts or list(map(read_run, run.logs)), ask)
        self.keep(run, found := self.measured(run))
        return found

    def may_be_smaller(self, run: Run) -> bool:
        """Whether it ran the smoke tier unasked, where the base may run the full one."""
        return (
            run.dataset.tier == "smoke" != self.baseline.dataset.tier
            and "tier" not in self._given.args
        )

    def keep(self, run: Run, measured: Measured) -> None:
        keep(self._project.root, run, self.baseline, measured)

    def objection(self, error: CannotMeasure) -> str:
        return f"it cannot be measured with the yardstick of {self.commit[:7]}: {error}"

    def rows_lacking_in(self, loaded: Task, run: Run) -> list[Sample]:
        """The base's rows that ask what no row of this task asks, in id order."""
        requests = Requests.of(run)
        own = set(map(requests.key, loaded.dataset))
        theirs = sorted(self.load().samples, key=lambda sample: str(sample.id))
        distinct = {requests.key(sample): sample for sample in theirs}
        return [sample for key, sample in distinct.items() if key not in own]

    def load(self) -> BaseTask:
        """Loading may build files, so it gets the ones that git ignores only if it needs them."""
        if self._task is None:
            with suppress(CannotMeasure):
                self._task = self._start()
            assert self._project.base is not None
            link_ignored(self._project.root, self._project.base.checkout(self.commit))
            self._task = self._task or self._start()
        return self._task

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def measured(self, run: Run) -> Measured:
        """All that was scored so far."""
        whole = join(self._scored)
        whole = replace(whole, task=run.task, system=run.system, code=self.baseline.code)
        return Measured(
            self._project.as_gated(whole), self.commit, self._fields, sorted(self.edited_scorers)
        )

    def add_passes(self, run: Run, parts: Sequence[Run], ask: Ask | None) -> None:
        """Score each pass of these logs. With no `ask`, the base's rows need their logs too."""
        stored = [] if self._scored else _asked_earlier(parts)
        for place in sorted({_pass_of(one) for one in (*parts, *stored)}):
            own = [one for one in parts if _pass_of(one) == place]
            asked = [one for one in stored if _pass_of(one) == place]
            if not any(one.part and one.part.same_answers for one in own):
                part = Part(run.part.batch if run.part else "", place[1], extra_try=place[0])
                self._add_pass(run, part, own, asked, ask)

    def try_again(self, run: Run, part: Part, ids: Collection[str], ask: Ask) -> None:
        """Add an extra try of some of the base's rows."""
        samples = [sample for sample in self.load().samples if str(sample.id) in ids]
        if part.same_answers:
            self._score(run, part, samples, self._first, [])
            return
        asked = [ask(samples, part, 1)]
        replies = Replies(Requests.of(run))
        replies.add(asked)
        self._score(run, part, samples, _found(replies, samples, 1), asked)

    def _add_pass(
        self, run: Run, part: Part, own: list[Run], asked: list[Run], ask: Ask | None
    ) -> None:
        task, is_first = self.load(), not self._scored
        epochs = 1 if part.extra_try else task.epochs
        replies = Replies(requests := Requests.of(run))
        replies.add(own)
        if is_first and not run.holdout:  # old holdout rows have been seen, and tell nothing
            self._only_here = {str(one.id) for one in task.samples if not replies.to(one, epochs)}
        replies.add(asked)
        due = (one for one in task.samples if str(one.id) in self._only_here)
        lacking = [] if part.extra_try else [one for one in due if not replies.to(one, epochs)]
        if lacking and ask:
            distinct = {requests.key(one): one for one in lacking}
            asked = [*asked, ask(list(distinct.values()), part, epochs)]
            replies.add(asked[-1:])
        elif lacking and is_first:
            raise CannotMeasure(
                f"the log lacks {count(len(lacking), 'row')} that the base has "
                f"({some([str(one.id) for one in lacking])}). To ask them: "
                f"evaltasks run --base {self._project.base and self._project.base.ref}"
            )
        found = _found(replies, task.samples, epochs)
        if is_first and not found:
            raise CannotMeasure("the run has no reply to any of its rows")
        if found:
            self._score(run, part, task.samples, found, asked)
        if is_first:
            self._first = found
        if is_first and not run.holdout:
            logs = [log for one in own for log in one.logs]
            self._fields = edits_by_row(task.samples, self._scored[0], run, logs)

    def _score(
        self,
        run: Run,
        part: Part,
        samples: list[Sample],
        found: Mapping[str, Answered],
        asked: list[Run],
    ) -> None:
        assert self._process and self._task
        rows = {
            str(one.id): SavedRow(in_order_of(one, answered.row.sample), answered.row.replies)
            for one in samples
            if (answered := found.get(str(one.id)))
        }
        unedited = {
            n for n, row in rows.items() if not field_edits(row.sample, found[n].row.sample)
        }
        scoring = Scoring(
            rows,
            part,
            f"{folder_beside(run)}/scored",
            self._task.model
            or self._given.model
            or (None if run.system.sources else run.system.model),
            roles_for(self.baseline, run, self._given.roles, self._task.grader),
            self._session.budget.spent,
            () if part.same_answers else unedited,
            unedited_scorers(self.baseline, run, self.edited_scorers),
        )
        scored, self._session.budget.spent = self._process.call(scoring)
        for row in scored.rows.values():
            replies = found[row.id].attempts
            row.attempts = [_with_use(*pair) for pair in zip(row.attempts, replies, strict=False)]
        scored.system, scored.origin = run.system, run.origin
        scored.system_usage = sum((one.system_usage for one in asked), Usage())
        scored.faults += (fault for one in asked for fault in one.faults)
        self._scored.append(scored)

    def _start(self) -> BaseTask:
        project = self._project
        assert project.base is not None
        self.close()
        checkout = project.base.checkout(self.commit)
        self._process = BaseProcess(checkout, project.environment)
        setup = Setup(
            self.baseline.task,
            self._given.args,
            import_path(project.root, checkout),
            project.root,
            project.baselines,
            self._session.policy,
            project.rules_only,
        )
        task: BaseTask = self._process.call(setup)
        return task


def base_yardstick(
    project: Project, session: Session, name: str, given: Given
) -> BaseYardstick | None:
    """That of the baseline with this name. None unless there is a base, and it has the baseline."""
    commit = project.base.commit_measured(name) if project.base else None
    baseline = project.baseline(name) if commit else None
    return BaseYardstick(project, session, baseline, commit, given) if commit and baseline else None


def folder_beside(run: Run) -> str:
    return f"{run.logs[0].rpartition('/')[0] or '.'}/{BASE_FOLDER}"


def _asked_earlier(parts: Sequence[Run]) -> list[Run]:
    """The logs of the rows that these runs asked for the base."""
    first = parts[0]
    if first.part is None:
        return []
    folders = dict.fromkeys(map(folder_beside, parts))
    logs = (log for folder in folders for log in logs_in(folder, recursive=False))
    runs = (read_run(log) for log in logs if _batch_of(log) == first.part.batch)
    same = (first.task, first.part.checkout)
    return [run for run in runs if run.part and (run.task, run.part.checkout) == same]


def _batch_of(log: str) -> object:
    return (header_of(log).eval.metadata or {}).get(KEY, {}).get("batch")


def _pass_of(run: Run) -> tuple[int, int]:
    return (run.part.extra_try, run.part.round) if run.part else (0, 1)


def _found(replies: Replies, samples: list[Sample], epochs: int) -> dict[str, Answered]:
    return {str(one.id): found for one in samples if (found := replies.to(one, epochs))}


def _with_use(scored: Attempt, asked: Attempt) -> Attempt:
    """What only the pass that asked the system knows."""
    return replace(
        scored,
        failure=asked.failure,
        seconds=asked.seconds,
        usd=asked.usd,
        tokens=asked.tokens,
        steps=asked.steps,
        first_token=asked.first_token,
        calls=asked.calls,
        replayed=asked.replayed,
    )
