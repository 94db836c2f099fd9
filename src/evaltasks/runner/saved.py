"""All that a solver left in a logged sample, to put before scorers again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from inspect_ai import Epochs, Task, task_with
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.scorer import Score
from inspect_ai.solver import Generate, Solver, TaskState, multiple_choice, solver

from evaltasks.record.log_file import samples_in
from evaltasks.record.log_usage import INSPECT_CALLS
from evaltasks.record.samples import failure_of
from evaltasks.record.stamp import KEY


@dataclass
class SavedReply:
    messages: list[ChatMessage]
    output: ModelOutput
    store: dict[str, Any]
    metadata: dict[str, Any]
    """What the solver added to the row's."""
    raised: str | None
    """How one of Inspect's solvers failed. Ours record that in the store."""
    scores: dict[str, Score]
    """Those of Inspect's scorers and the project's plain ones, which keep no cache."""


@dataclass
class SavedRow:
    sample: Sample
    """As the task loaded it."""
    replies: list[SavedReply] = field(default_factory=list)
    """By epoch."""


def saved_rows(logs: Sequence[str], ids: Collection[str] | None = None) -> dict[str, SavedRow]:
    rows: dict[str, SavedRow] = {}
    for log in logs:
        for logged in samples_in(log, ids):
            row = rows.setdefault(str(logged.id), SavedRow(_as_loaded(logged)))
            row.replies.append(_reply(logged, row.sample.metadata or {}))
    return rows


def with_saved_replies(loaded: Task, rows: Mapping[str, SavedRow], epochs: Epochs | None) -> Task:
    """The task's scorers on these rows and replies. With no `epochs`, the task's own count."""
    samples = [row.sample for row in rows.values()]
    dataset = MemoryDataset(samples, loaded.dataset.name, loaded.dataset.location)
    adapted = task_with(loaded, dataset=dataset, setup=None, solver=_restoring(rows), cleanup=None)
    adapted = task_with(adapted, early_stopping=None)
    return task_with(adapted, epochs=epochs) if epochs else adapted


def _as_loaded(logged: EvalSample) -> Sample:
    loaded = next((one.sample for one in logged.events if one.event == "sample_init"), logged)
    return Sample(
        logged.input, logged.choices, logged.target, logged.id, metadata=loaded.metadata or {}
    )


def _reply(logged: EvalSample, loaded: dict[str, Any]) -> SavedReply:
    ended = logged.error or (logged.limit and not logged.output.completion)
    scores = (logged.scores or {}).items()
    return SavedReply(
        logged.messages,
        logged.output,
        {name: value for name, value in logged.store.items() if name != INSPECT_CALLS},
        {name: value for name, value in logged.metadata.items() if loaded.get(name) != value},
        failure_of(logged) if ended else None,
        {name: score for name, score in scores if KEY not in (score.metadata or {})},
    )


def _restoring(rows: Mapping[str, SavedRow]) -> Solver:
    async def restore(state: TaskState, generate: Generate) -> TaskState:
        reply = reply_to(state, rows)
        if reply.raised:
            raise RuntimeError(reply.raised)
        if state.choices:
            await _mark_choices(state, reply.output)
        state.messages, state.output = list(reply.messages), reply.output
        state.metadata.update(reply.metadata)
        for name, value in reply.store.items():
            state.store.set(name, value)
        return state

    @solver(name="saved_replies")
    def without_parameters() -> Solver:  # Inspect would copy them into the log's header
        return restore

    return without_parameters()


def reply_to(state: TaskState, rows: Mapping[str, SavedRow]) -> SavedReply:
    replies = rows[str(state.sample_id)].replies
    return replies[(state.epoch - 1) % len(replies)]


async def _mark_choices(state: TaskState, output: ModelOutput) -> None:
    """A log does not say which choices were picked, so Inspect's solver reads the answer again."""

    async def answer(state: TaskState, *_: Any, **__: Any) -> TaskState:
        state.output = output
        return state

    await multiple_choice(multiple_correct=len(state.target) > 1)(state, answer)
