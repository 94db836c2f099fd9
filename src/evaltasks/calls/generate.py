"""One model call of ours: replayed where a row's tape has it, else made inside the budget."""

import time
from contextlib import nullcontext
from typing import Any

from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ContentText,
    GenerateConfig,
    Model,
    ModelOutput,
    ModelUsage,
    get_model,
)

from evaltasks.calls import breaker
from evaltasks.calls.inspect_calls import our_own_call
from evaltasks.calls.model_events import hide_secrets, key_of_model
from evaltasks.calls.models import require_key
from evaltasks.calls.ollama import checked_digest, ollama_turn, why_cut
from evaltasks.calls.prices import reported_usage, usage_of
from evaltasks.calls.request_key import key_of
from evaltasks.calls.session import Session
from evaltasks.calls.tape import current_tape
from evaltasks.common.inspect_quirks import (
    is_rejection,
    last_attempt_of,
    was_blocked,
    without_client_retries,
)
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.record.usage import Usage

# Left alone, Inspect retries and waits for ever. Nothing is retried once `timeout` has passed,
# so a model that hangs is waited for once.
PATIENCE = GenerateConfig(max_retries=4, attempt_timeout=300, timeout=300)
TOKENS_AROUND_A_MESSAGE = 16


class CallFailed(Exception):
    """A model call gave nothing usable."""

    def __init__(self, cause: str, error: Exception | None = None, usage: Usage | None = None):
        super().__init__(cause)
        self.status: int | None = getattr(error, "status_code", None)
        self.rejected = error is not None and (is_rejection(error) or self.status in (400, 422))
        """The provider turned down the request itself."""
        self.usage = usage or Usage()
        """What was paid all the same."""


async def generate(
    model: Model, messages: list[ChatMessage], config: GenerateConfig, session: Session
) -> tuple[ModelOutput, Usage]:
    """The reply, and what this run spent on it. Only its text and stop reason are replayed.

    `config` holds the model's own settings too, and a limit on the tokens, which bounds the cost.
    """
    name, key = str(model), ""
    if tape := current_tape():
        key = key_of(model, await checked_digest(model, None, session), messages, config)
        if kept := tape.replay(key):
            reply = {"content": kept.reply} if isinstance(kept.reply, str) else kept.reply
            return ModelOutput.from_content(name, **reply), Usage(replayed=1, seconds=kept.seconds)
    with tape.asking() if tape else nullcontext():
        output, usage = await _ask(model, messages, config, session)
        cause = await _why_unusable(model, messages, output, session)
        if tape:
            tape.record(key, name, None if cause else _to_keep(output), usage)
    if cause:
        raise CallFailed(cause, usage=usage)
    return output, usage


async def _ask(
    model: Model, messages: list[ChatMessage], config: GenerateConfig, session: Session
) -> tuple[ModelOutput, Usage]:
    require_key(model)
    name, prices = str(model), session.policy.prices
    # A token is at least one byte.
    most_in = sum(len(message.text.encode()) + TOKENS_AROUND_A_MESSAGE for message in messages)
    most_out = config.max_tokens or (config.extra_body or {}).get("max_completion_tokens", 0)
    most = usage_of(name, most_in, most_out, prices)
    config = _patience().merge(model.config).merge(config)
    async with ollama_turn(model), session.budget.reserve(name, most):
        started = time.monotonic()
        output = await _call(model, messages, config, session)
        if was_blocked(output):  # the filter's message is not the model's answer
            output = ModelOutput.from_content(name, "", "content_filter")
            output.usage = ModelUsage()
        usage = reported_usage(name, output.usage, prices) or most
        usage.seconds = output.time or time.monotonic() - started
        session.budget.charge(name, usage)
    return output, usage


async def _why_unusable(
    model: Model, messages: list[ChatMessage], output: ModelOutput, session: Session
) -> str | None:
    if not output.choices:
        return f"{model} sent a reply with no message in it"
    if output.stop_reason == "model_length":  # Inspect puts the refusal where the answer would be
        return f"the request does not fit the context window of {model}"
    return await why_cut(model, messages, output, session)


def is_refusal(output: ModelOutput) -> bool:
    """Whether a content filter, or the reply's `refusal` field, declined the request."""
    parts = [] if isinstance(content := output.message.content, str) else content
    in_field = any(isinstance(part, ContentText) and part.refusal for part in parts)
    return in_field or output.stop_reason == "content_filter"


def _to_keep(output: ModelOutput) -> Any:
    """Nothing for an error or a blank reply, which the next run should not get again."""
    stop_reason = "content_filter" if is_refusal(output) else output.stop_reason
    if output.error or not (output.completion.strip() or stop_reason == "content_filter"):
        return None
    if stop_reason == "stop":
        return output.completion
    return {"content": output.completion, "stop_reason": stop_reason}


def _patience() -> GenerateConfig:
    """`--max-retries` and the time-outs are set on the eval's model, and hold for judges too."""
    try:
        given = get_model().config
    except Exception:  # outside an eval there is no such model
        return PATIENCE
    asked = given.model_dump(include=PATIENCE.model_fields_set, exclude_none=True)
    # Whoever asks for more retries, or longer ones, needs the time for them.
    time_for_them = {"timeout": None} if asked else {}
    return PATIENCE.model_copy(update=time_for_them | asked)


async def _call(
    model: Model, messages: list[ChatMessage], config: GenerateConfig, session: Session
) -> ModelOutput:
    name = str(model)
    if session.breaker.is_open(name):
        raise CallFailed(f"not asked: the last {breaker.MAX_FAILURES} calls to {name} failed")
    earlier = len(transcript().events)
    without_client_retries(model)
    try:
        with our_own_call():
            output = await model.generate(messages, config=config)
    except Exception as error:
        # Once a model has answered, a refusal is about that one request.
        last = last_attempt_of(error)
        if name not in session.budget.largest or last:
            session.breaker.failed(name)
        cause = getattr(error, "provider_message", None) or last or error
        masked = one_line(mask_error(cause, key_of_model(model)), 300)
        raise CallFailed(f"{name} failed: {masked}", error) from None
    finally:
        hide_secrets(transcript().events[earlier:], session, key_of_model(model))
    session.breaker.answered(name)
    return output
