"""Spares a row that replays unchanged the cost of being an Inspect sample.

The system and the scorers still run on every row, as Inspect is about to schedule it. A row that
gives the baseline's reply again is then stopped early, with its scores. Any other becomes a
sample, which takes over the reply.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from inspect_ai import Task, task_with
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSpec
from inspect_ai.model import ChatMessage, ChatMessageUser, ModelName, get_model
from inspect_ai.scorer import SampleScore, Score, Target
from inspect_ai.solver import Generate, TaskState
from inspect_ai.util import EarlyStop

from evaltasks.calls.inspect_calls import RunningSample, ahead_of_the_sample
from evaltasks.calls.recordings import Recordings
from evaltasks.calls.session import Session
from evaltasks.common.hashing import digest
from evaltasks.common.inspect_quirks import metrics_of, registered_as
from evaltasks.record.carried import MANAGER, CarriedRow, carry
from evaltasks.record.run import Attempt
from evaltasks.record.stamp import KEY, reply_facts, scoring_pass
from evaltasks.runner.pacing import Pacer
from evaltasks.scorers.wrapper import measure_of

SYSTEMS = {f"{KEY}/{kind}_system" for kind in ("prompt", "python", "command", "http")}
# The gate works these out from the rows. Any other it reads from Inspect's results.
FROM_THE_ROWS = {"mean", "accuracy", "stderr", "macro_f1"}


def with_fast_path(loaded: Task, session: Session, count_row: Callable[[], None]) -> Task:
    """The task as it is, if it uses anything of Inspect's that only a sample can honour."""
    if not (session.recordings and session.recordings.models) or any(_needs_samples(loaded)):
        return loaded
    path = FastPath(loaded, session.recordings, count_row)
    return task_with(loaded, solver=path.solver(), early_stopping=path)


def _needs_samples(loaded: Task) -> Iterator[object]:
    solver = registered_as(loaded.solver)
    yield not solver or solver.name not in SYSTEMS
    yield (loaded.epochs or 1) > 1 or loaded.epochs_reducer or loaded.metrics
    yield loaded.setup or loaded.cleanup or loaded.early_stopping or loaded.sandbox
    yield loaded.time_limit or loaded.working_limit or loaded.message_limit
    yield loaded.token_limit or loaded.cost_limit
    yield not loaded.scorer
    for scorer in loaded.scorer or ():
        yield not measure_of(scorer) or metrics_of(scorer) - FROM_THE_ROWS


class FastPath:
    """An early stopping manager, in Inspect's terms."""

    def __init__(self, loaded: Task, recordings: Recordings, count_row: Callable[[], None]) -> None:
        self._solve, self._scorers = loaded.solver, list(loaded.scorer or ())
        self._recordings, self._count_row = recordings, count_row
        self._samples: dict[str | int | None, Sample] = {}
        self._answered: dict[str | int, TaskState] = {}
        self._scorer_names: list[str] = []

    def solver(self) -> Any:
        @functools.wraps(self._solve)  # so the log names the system, with its arguments
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            if not (answered := self._answered.pop(state.sample_id, None)):
                return await self._solve(state, generate)
            state.messages, state.output = answered.messages, answered.output
            for name, value in answered.store.items():
                state.store.set(name, value)
            return state

        return solve

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        self._model, self._pacer = ModelName(get_model()), Pacer()
        known = self._recordings.metrics
        measures = filter(None, map(measure_of, self._scorers))
        infos = [(known.get(measure.name), measure.info()) for measure in measures]
        # A new scorer's work belongs in the log. And with no sample, Inspect writes no results.
        if all(now.not_run or (was and was.definition == now.definition) for was, now in infos):
            self._samples = {one.id: one for one in samples[1:] if not (one.sandbox or one.choices)}
        return MANAGER

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        sample, before = self._samples.pop(id, None), self._recordings.attempt(str(id), epoch)
        if not (sample and before and before.calls):
            return None
        await self._pacer.wait_for_a_turn()
        with ahead_of_the_sample(str(id), epoch) as metered:
            state = await self._solve(self._state(sample, id, epoch), _no_generate)
            stop = (
                await self._stop(sample, state, metered) if _is_unchanged(state, before) else None
            )
        if metered and metered.made_calls:  # through Inspect, so only a sample records them
            self._samples.clear()
        elif stop:
            self._count_row()
            return stop
        self._answered[id] = state
        return None

    async def complete_sample(
        self, id: str | int, epoch: int, scores: dict[str, SampleScore]
    ) -> None:
        self._scorer_names = max(self._scorer_names, list(scores), key=len)

    async def complete_task(self) -> dict[str, Any]:
        whole = len(self._scorer_names) == len(self._scorers)
        return {"scorers": self._scorer_names if whole else None, "scoring_pass": scoring_pass()}

    def _state(self, sample: Sample, row_id: str | int, epoch: int) -> TaskState:
        given = sample.input
        messages: list[ChatMessage] = (
            [ChatMessageUser(content=given, source="input")] if isinstance(given, str) else given[:]
        )
        target = Target(sample.target)
        return TaskState(
            self._model, row_id, epoch, given, messages, target, metadata=sample.metadata
        )

    async def _stop(
        self, sample: Sample, state: TaskState, metered: RunningSample | None
    ) -> EarlyStop | None:
        if metered:
            metered.is_scored = True
        try:
            scores = await self._scores(state)
            return carry(state.sample_id, state.epoch, _carried(sample, state), scores)
        except Exception:  # as a sample, it fails where Inspect can report it
            return None

    async def _scores(self, state: TaskState) -> list[Score]:
        state.scores = {}
        for place, scorer in enumerate(self._scorers):
            score = await scorer(state, state.target)
            assert score is not None
            state.scores[str(place)] = score
        return list(state.scores.values())


def _is_unchanged(state: TaskState, before: Attempt) -> bool:
    facts = reply_facts(state.store)
    reply_hash = digest(state.output.completion, 12) + facts.context_hash
    return facts.replayed and not facts.failure and reply_hash == before.reply_hash


def _carried(sample: Sample, state: TaskState) -> CarriedRow:
    given = sample.input
    plain = given if isinstance(given, str) else [m.model_dump(exclude_none=True) for m in given]
    output, store = state.output, dict(state.store.items())
    target = list(state.target.target)
    return CarriedRow(plain, target, output.model, output.completion, state.metadata, store)


async def _no_generate(*_: object, **__: object) -> NoReturn:
    raise AssertionError("our systems never call Inspect's generate")
