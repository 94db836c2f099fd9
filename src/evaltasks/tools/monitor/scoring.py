"""A task's scorers on the traces of a run. Only this and `measuring` import Inspect."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import anyio

from evaltasks.baselines.project import open_project
from evaltasks.calls.session import Judging, Session, new_session, using
from evaltasks.calls.workers import for_each
from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.wording import count, one_line, some
from evaltasks.privacy.masking import mask
from evaltasks.record.metric import MetricInfo, scale_of
from evaltasks.runner.jobs import find_jobs
from evaltasks.scorers.check import Case, Outcome
from evaltasks.scorers.wrapper import Measure, measure_of
from evaltasks.stats.intervals import share_interval
from evaltasks.tools.monitor.measuring import case_of, needs, outcome_of
from evaltasks.tools.monitor.trace import Trace
from evaltasks.tools.monitor.watches import WatchedMetric

JUDGES_AT_ONCE = 8

Outcomes = dict[str, dict[str, Outcome]]
"""By trace and metric. What is missing can be tried again in a later run."""


class _Gap(NamedTuple):
    metric: str
    text: str
    too_wide: bool


class Scoring:
    def __init__(
        self, name: str, scorers: list[object], dataset: Path | None, session: Session, rate: float
    ) -> None:
        self.dataset, self.session = dataset, session
        self._name, self._rate = name, rate
        self.notes: list[str] = []
        self._rules: list[Measure] = []
        self._judges: list[Measure] = []
        self.metrics: dict[str, WatchedMetric] = {}
        self.not_run: list[str] = []
        measures = list(filter(None, map(measure_of, scorers)))
        if others := len(scorers) - len(measures):
            self.notes.append(f"left out {count(others, 'scorer')} that can run only in an eval")
        for measure in measures:
            self._take(measure)
        self._known: Container[str] = ()
        # By metric, and by whether the trace is new.
        self._tried: Counter[tuple[str, bool]] = Counter()
        self._unscored: Counter[tuple[str, bool]] = Counter()
        self._why: dict[str, str] = {}
        self._fault: str | None = None
        self._offered = 0

    def score(
        self, traces: list[Trace], known: Container[str], is_due: Callable[[Trace, str], bool]
    ) -> Outcomes:
        self._known = known
        outcomes: Outcomes = {trace.id: {} for trace in traces}
        anyio.run(self._score, traces, is_due, outcomes)
        return outcomes

    def faults(self, watched: Mapping[str, object]) -> Iterator[str]:
        if self._fault:
            yield f"not all of the sample was judged: {self._fault}"
        yield from (gap.text for gap in self._gaps() if gap.too_wide)
        sampled_out = self._judges and self._offered * self._rate < 20
        if not sampled_out and not any(name in watched for name in self.metrics):
            yield (
                f"no scorer of {self._name} has scored a trace: each needs a reference, or "
                "something else that the traces lack. Add one that does not, or leave out --task"
            )

    def remarks(self, watched: Mapping[str, object]) -> Iterator[str]:
        yield from self.notes
        yield from (gap.text for gap in self._gaps() if not gap.too_wide)
        if names := [name for name in self.metrics if name not in watched]:
            yield f"nothing to check so far for {some(names, 10)}"

    def unwatched(self) -> set[str]:
        """The metrics that this run did not score, or left too many traces without."""
        stopped = [judge.name for judge in self._judges] if self._fault else []
        return {*self.not_run, *stopped, *(gap.metric for gap in self._gaps() if gap.too_wide)}

    def _gaps(self) -> Iterator[_Gap]:
        """Each metric's unscored traces, held against the least that their true share may be.

        A run can be small, so one miss must not fail it. And old traces must not hide new misses.
        """
        for name, why in self._why.items():
            new = self._unscored[name, True], self._tried[name, True]
            every = new[0] + self._unscored[name, False], new[1] + self._tried[name, False]
            share, missed, tried = max(
                (share_interval(missed / tried, tried)[0], missed, tried)
                for missed, tried in (new, every)
                if missed
            )
            size = f"{missed:,} of {count(tried, 'trace')}"
            text = f"{name} could not score {size}: {one_line(mask(why), 200)}"
            yield _Gap(name, text, share > self.session.policy.max_unscored)

    def _take(self, measure: Measure) -> None:
        info = measure.info()
        if needs(measure) == "reference":
            self.notes.append(f"{measure.name} is left out: it needs a reference")
        elif info.not_run:
            self.not_run.append(measure.name)
            self.notes.append(f"{measure.name} is not run: {info.not_run}")
        else:
            rule = self.session.policy.entry(self._name).metrics.get(measure.name)
            scale = scale_of(MetricInfo(better=measure.better, range=measure.range), rule)
            self.metrics[measure.name] = WatchedMetric(scale, info.definition, info.version)
            (self._judges if info.judged else self._rules).append(measure)

    async def _score(
        self, traces: list[Trace], is_due: Callable[[Trace, str], bool], outcomes: Outcomes
    ) -> None:
        asks: list[tuple[Measure, Trace, Case]] = []
        for trace in traces:
            if not trace.has_reply:
                continue
            self._offered += 1
            case = case_of(trace)
            for rule in self._due(self._rules, trace, is_due):
                await self._measure(rule, trace, case, outcomes)
            if self._judges and is_sampled(trace.id, self._rate):
                asks += [(judge, trace, case) for judge in self._due(self._judges, trace, is_due)]

        async def ask_judge(ask: tuple[Measure, Trace, Case]) -> None:
            if not self._fault:
                await self._measure(*ask, outcomes)

        await for_each(asks, ask_judge, self.session.policy.concurrency or JUDGES_AT_ONCE)

    def _due(
        self, measures: list[Measure], trace: Trace, is_due: Callable[[Trace, str], bool]
    ) -> Iterator[Measure]:
        for measure in measures:
            if is_due(trace, measure.name):
                yield measure
            else:
                self._tried[measure.name, False] += 1

    async def _measure(
        self, measure: Measure, trace: Trace, case: Case, outcomes: Outcomes
    ) -> None:
        name = measure.name
        if not (outcome := await outcome_of(measure, self.metrics[name].scale, trace, case)):
            return
        if outcome.fault:
            self._fault = outcome.fault
            return
        is_new = trace.id not in self._known
        self._tried[name, is_new] += outcome.applicable
        if outcome.applicable and outcome.value is None:
            self._unscored[name, is_new] += 1
            self._why[name] = outcome.explanation
            if not (outcome.usage and outcome.usage.tokens):
                return  # no judge replied, so a later run may try again
        outcomes[trace.id][name] = outcome


def is_sampled(trace_id: str, rate: float) -> bool:
    """By its id alone, so that a rerun asks about the same traces and a larger rate keeps them."""
    return int(digest(trace_id, 8), 16) < rate * 16**8


@contextmanager
def scoring_with(
    task: str,
    args: Mapping[str, object],
    roles: Mapping[str, str],
    rules_only: bool,
    concurrency: int | None,
    rate: float,
) -> Iterator[Scoring]:
    project = open_project()
    if len(jobs := find_jobs(project, [task])) > 1:
        raise UserError(f"it has {some([job.name for job in jobs])}; write {task}@NAME", task)
    job, policy = jobs[0].overridden(args, None, roles), project.policy
    policy = policy.model_copy(update={"concurrency": concurrency or policy.concurrency})
    grader = job.roles.get("grader")
    session = new_session(project.root, policy, Judging(rules_only, grader, reported=True))
    with using(session):
        loaded = job.create_outside_an_eval()
        file = project.root / (loaded.dataset.location or "")
        dataset = file if file.is_file() else None
        yield Scoring(job.name, list(loaded.scorer or ()), dataset, session, rate)
