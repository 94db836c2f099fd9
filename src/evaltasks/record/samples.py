"""Reading an Inspect sample."""

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage

from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.record.stamp import KEY, reply_facts


def targets_of(sample: Sample | EvalSample) -> list[str]:
    return [sample.target] if isinstance(sample.target, str) else sample.target


def question_of(given: str | list[ChatMessage]) -> str:
    if isinstance(given, str):
        return given
    return "\n".join(f"{message.role}: {message.text}" for message in given)


def failure_of(sample: EvalSample) -> str | None:
    """Inspect scores what is there, and an answer that is not there leaks and invents nothing."""
    if sample.error:
        return one_line(mask_error(sample.error.message), 300)
    if KEY in sample.store:
        return reply_facts(sample.store).failure
    output = sample.output
    if output.choices and output.stop_reason == "model_length":
        return "the request does not fit the model's context window"
    if sample.limit and not output.completion:
        return f"it reached Inspect's {sample.limit.type} limit before it answered"
    return None
