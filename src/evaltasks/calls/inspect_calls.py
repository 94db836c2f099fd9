"""Puts the model calls of Inspect's own solvers and scorers under the run's budget.

Inspect's hooks see every call, and variables that they set tie it to its task and its sample.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NoReturn

from inspect_ai.hooks import (
    BeforeModelGenerate,
    Hooks,
    ModelRetry,
    ModelUsageData,
    SampleAttemptEnd,
    SampleAttemptStart,
    SampleScoring,
    TaskStart,
    hooks,
)
from inspect_ai.log import transcript
from inspect_ai.model import GenerateConfig
from inspect_ai.util import LimitExceededError, store

from evaltasks.calls.budget import RunFault
from evaltasks.calls.model_events import hide_secrets
from evaltasks.calls.prices import reported_usage
from evaltasks.calls.session import Session, project_session
from evaltasks.calls.tape import Tape
from evaltasks.common.inspect_quirks import set_by_a_hook
from evaltasks.record.log_usage import INSPECT_CALLS
from evaltasks.record.packing import seal
from evaltasks.record.stamp import ReplyFacts
from evaltasks.record.usage import Usage

NOT_UNDER_RULES_ONLY = "a scorer calls {}, so this task cannot run with --rules-only"


@dataclass
class RunningSample:
    """The calls that Inspect's own pieces make for one sample."""

    answering: Tape
    judging: Tape
    is_scored: bool = False
    unsettled: list[PendingCall] = field(default_factory=list)
    made_calls: bool = False

    @property
    def tape(self) -> Tape:
        """The solvers' until the sample is scored, and then the scorers'."""
        return self.judging if self.is_scored else self.answering

    def fail(self, fault: RunFault) -> NoReturn:
        """End the sample, and make the run an error. A hook can raise nothing else."""
        self.answering.fault = str(fault)
        self.save()
        raise LimitExceededError("custom", value=0, limit=0, message=str(fault))

    def save(self) -> None:
        facts = ReplyFacts(seconds=self.answering.replayed_seconds, judging=self.judging.usage)
        self.answering.describe(facts)
        kept = (replace(call, judging=True) for call in self.judging.calls if call.key)
        facts.calls = [*facts.calls, *kept]
        store().set(INSPECT_CALLS, seal(facts))


@dataclass(eq=False)
class PendingCall:
    sample: RunningSample
    model: str
    held: Usage
    recorded: bool = False
    """It is on the sample's tape already."""
    replayed: bool = False

    def settle(self, usage: Usage | None) -> None:
        """Give back what the call held, and charge what it used."""
        sample, budget = self.sample, self.sample.tape.session.budget
        if self not in sample.unsettled:
            return
        sample.unsettled.remove(self)
        if usage and not self.replayed:
            budget.charge(self.model, usage)
            if not self.recorded:  # a model that a solver or a scorer started by itself
                with sample.tape.asking():
                    sample.tape.record("", self.model, None, usage)
        budget.release(self.held)
        sample.save()


_session: ContextVar[Session | None] = set_by_a_hook("task's session")
_config: ContextVar[GenerateConfig | None] = set_by_a_hook("task's config")
_sample: ContextVar[RunningSample | None] = set_by_a_hook("sample")
_call: ContextVar[PendingCall | None] = set_by_a_hook("call")
_ours: ContextVar[bool] = ContextVar("evaltasks call is ours", default=False)


@contextmanager
def our_own_call() -> Iterator[None]:
    """For a call that `generate` has metered."""
    token = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(token)


@contextmanager
def ahead_of_the_sample(row_id: str, epoch: int) -> Iterator[RunningSample | None]:
    """Meter the calls of a row's code that runs before Inspect has started its sample."""
    sample = _start_sample(row_id, epoch)
    try:
        yield sample
    finally:
        if sample:
            _close(sample)


def pending_call() -> PendingCall | None:
    """The call that one of Inspect's own pieces is making here."""
    return None if _ours.get() else _call.get()


def task_config() -> GenerateConfig | None:
    """The running task's `config`, with the command line's settings."""
    return _config.get()


@cache
def meter_inspects_calls() -> None:
    """Call this while a task loads. Registered on import, the hooks would be in every eval."""
    hooks("budget", "Holds every model call to the budget of evaltasks.yaml.")(InspectCalls)


class InspectCalls(Hooks):
    async def on_task_start(self, data: TaskStart) -> None:
        _config.set(data.plan.config)
        _session.set(project_session())

    async def on_sample_attempt_start(self, data: SampleAttemptStart) -> None:
        _start_sample(str(data.summary.id), data.summary.epoch)

    async def on_sample_scoring(self, data: SampleScoring) -> None:
        if sample := _sample.get():
            _close(sample)
            sample.is_scored = True

    async def on_sample_attempt_end(self, data: SampleAttemptEnd) -> None:
        if sample := _sample.get():
            _close(sample)

    async def on_before_model_generate(self, data: BeforeModelGenerate) -> None:
        if _ours.get() or not (sample := _sample.get()):
            return
        if earlier := _call.get():  # it failed, or its server counted nothing
            earlier.settle(None)
        session, name = sample.tape.session, data.model_name
        if ended := sample.answering.fault:  # Inspect goes on to score what we have ended
            sample.fail(RunFault(ended))
        if sample.is_scored and session.judging.off:
            sample.fail(RunFault(NOT_UNDER_RULES_ONLY.format(name)))
        size = sum(len(message.text.encode()) for message in data.input)
        likely = session.budget.guess(name, size, data.config.max_tokens, session.policy.prices)
        try:
            call = PendingCall(sample, name, await session.budget.hold(name, likely))
        except RunFault as fault:
            sample.fail(fault)
        sample.unsettled.append(call)
        sample.made_calls = True
        _call.set(call)

    async def on_model_retry(self, data: ModelRetry) -> None:
        if call := pending_call():
            call.settle(None)

    async def on_model_usage(self, data: ModelUsageData) -> None:
        if not (call := pending_call()):
            return
        session = call.sample.tape.session
        usage = reported_usage(call.model, data.usage, session.policy.prices) or call.held
        usage.seconds = data.call_duration
        call.settle(usage)
        try:
            session.budget.check()
        except RunFault as fault:
            call.sample.fail(fault)


def _start_sample(row_id: str, epoch: int) -> RunningSample | None:
    sample = None
    if session := _session.get():
        sample = RunningSample(Tape(session, row_id, epoch), Tape(session, row_id, epoch))
    _sample.set(sample)
    return sample


def _close(sample: RunningSample) -> None:
    for call in sample.unsettled[:]:
        call.settle(None)
    if sample.made_calls:
        hide_secrets(transcript().events, sample.tape.session)
