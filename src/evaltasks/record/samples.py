"""Reading an Inspect sample."""

from collections.abc import Mapping
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage
from inspect_ai.solver import TaskState

from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.record.stamp import KEY, reply_facts
from evaltasks.record.turns import played_turns


def targets_of(sample: Sample | EvalSample) -> list[str]:
    return [sample.target] if isinstance(sample.target, str) else sample.target


def vars_of(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """A row's variables: all that a system sees of it besides the input."""
    return given if isinstance(given := (metadata or {}).get("vars"), dict) else {}


def question_of(given: str | list[ChatMessage]) -> str:
    if isinstance(given, str):
        return given
    return "\n".join(f"{message.role}: {message.text}" for message in given)


def failure_of(sample: TaskState | EvalSample) -> str | None:
    """Why the row has no answer. Inspect scores what is there, and nothing leaks nothing."""
    if isinstance(sample, EvalSample) and sample.error:
        return one_line(mask_error(sample.error.message), 300)
    if KEY in sample.store and (failure := reply_facts(sample.store).failure):
        return failure
    output = sample.output
    if output.choices and output.stop_reason == "model_length":
        return "the request does not fit the model's context window"
    if isinstance(sample, EvalSample) and sample.limit and not output.completion:
        return f"it reached Inspect's {sample.limit.type} limit before it answered"
    return _unwanted_block(sample)


def _unwanted_block(sample: TaskState | EvalSample) -> str | None:
    """A filter's block is a right reply only where a refusal is expected."""
    row = given if isinstance(given := sample.metadata.get("expected"), dict) else {}
    for turn in played_turns(sample):
        if turn.refusal and not turn.answer.strip() and not (row | turn.expected).get("refuse"):
            return f"the reply was blocked ({turn.refusal})"
    return None
