"""The one way from an Inspect sample, running or logged, to the `Case` that checks see."""

from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage
from inspect_ai.solver import TaskState

from evaltasks.dataset.row import Expected
from evaltasks.record.samples import question_of
from evaltasks.record.stamp import KEY
from evaltasks.scorers.check import Case
from evaltasks.systems.reply import without_reasoning
from evaltasks.systems.solver import REPLY_KEY


def case_of(sample: TaskState | EvalSample, targets: Sequence[str]) -> Case:
    if KEY in sample.store:
        answer, reply = sample.output.completion, sample.store.get(REPLY_KEY) or {}
    else:
        answer = without_reasoning(sample.output.completion)
        reply = {"tool_calls": _tool_calls(sample.messages)}
    return Case(
        question_of(sample.input),
        answer,
        expected_of(sample.metadata, targets),
        reply.get("retrieved", []),
        reply.get("context", []),
        reply.get("tool_calls", []),
        sample.metadata,
    )


def expected_of(metadata: Mapping[str, Any], targets: Sequence[str]) -> Expected:
    """What a sample expects. A row from `golden` was validated as it loaded."""
    given: dict[str, Any] = found if isinstance(found := metadata.get("expected"), dict) else {}
    references = [text for text in targets if text]
    if KEY in metadata:
        return Expected.model_construct(None, **given | {"reference": references})
    expected = Expected.model_validate(given)
    expected.reference = expected.reference or references
    return expected


def _tool_calls(messages: Sequence[ChatMessage]) -> list[dict[str, Any]]:
    """Under one of Inspect's own solvers, the calls are in the messages."""
    turns = (message.tool_calls or [] for message in messages if message.role == "assistant")
    return [{"name": call.function, "arguments": call.arguments} for turn in turns for call in turn]
