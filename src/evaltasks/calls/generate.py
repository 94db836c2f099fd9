"""One model call, inside the budget."""

import time
from collections.abc import Sequence

from inspect_ai.event import Event, ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput, get_model

from evaltasks.calls import breaker
from evaltasks.calls.budget import at_least
from evaltasks.calls.prices import cost
from evaltasks.calls.session import Session
from evaltasks.common.inspect_quirks import last_attempt_of, rewrite_model_events
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.privacy.secrets import SHORTEST_GUESSED_SECRET, Redactor
from evaltasks.record.usage import Usage

# Left alone, Inspect retries and waits for ever. Nothing is retried once `timeout` has passed,
# so a model that hangs is waited for once.
PATIENCE = GenerateConfig(max_retries=4, attempt_timeout=300, timeout=300)
TOKENS_AROUND_A_MESSAGE = 16
# Settings that change how a call is made, never what it returns.
TRANSPORT_SETTINGS = {
    "max_retries",
    "max_transient_retries",
    "timeout",
    "attempt_timeout",
    "stream_idle_timeout",
    "max_connections",
    "adaptive_connections",
    "extra_headers",
    "cache",
    "cache_prompt",
    "batch",
}


class CallFailed(Exception):
    pass


async def generate(
    model: Model, messages: list[ChatMessage], config: GenerateConfig, session: Session
) -> tuple[ModelOutput, Usage]:
    """`config` must set `max_tokens`, which bounds what the call can cost."""
    name = str(model)
    # A token is at least one byte.
    most_in = sum(len(message.text.encode()) + TOKENS_AROUND_A_MESSAGE for message in messages)
    most = usage_of(name, most_in, config.max_tokens or 0, session)
    config = _patience().merge(model.config).merge(config)
    async with session.budget.reserve(lambda: at_least(most, session.budget.largest.get(name))):
        started = time.monotonic()
        output = await _call(model, messages, config, session)
        usage = _metered(name, output, session) or most
        usage.seconds = output.time or time.monotonic() - started
        session.budget.charge(name, usage)
    if not output.choices:
        raise CallFailed(f"{name} sent a reply with no message in it")
    if output.stop_reason == "model_length":  # Inspect puts the refusal where the answer would be
        raise CallFailed(f"the request does not fit the context window of {name}")
    return output, usage


def usage_of(
    name: str, tokens_in: int, tokens_out: int, session: Session, cached: int = 0
) -> Usage:
    usd = cost(name, tokens_in, tokens_out, session.policy.prices, cached)
    return Usage(calls=1, tokens=tokens_in + tokens_out, usd=usd or 0, unpriced=int(usd is None))


def settings_that_matter(config: GenerateConfig) -> dict[str, object]:
    return config.model_dump(mode="json", exclude_none=True, exclude=TRANSPORT_SETTINGS)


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
    try:
        output = await model.generate(messages, config=config)
    except Exception as error:
        # Once a model has answered, a refusal is about that one request.
        last = last_attempt_of(error)
        if name not in session.budget.largest or last:
            session.breaker.failed(name)
        cause = (
            getattr(error, "provider_message", None)
            or f"{type(last or error).__name__}: {last or error}"
        )
        raise CallFailed(
            f"{name} failed: {one_line(mask_error(_redactor(model)(cause)), 300)}"
        ) from None
    finally:
        _redact_events(transcript().events[earlier:], model, session)
    session.breaker.answered(name)
    return output


def _redactor(model: Model) -> Redactor:
    """A key need not come from the environment."""
    key = model.api.api_key or ""
    return Redactor({"api_key": key} if len(key) >= SHORTEST_GUESSED_SECRET else None)


def _redact_events(events: Sequence[Event], model: Model, session: Session) -> None:
    """A provider may quote the key in its refusal, which Inspect has just recorded."""
    suspects = [
        event
        for event in events
        if isinstance(event, ModelEvent)
        and (event.error or session.redact(event.output.completion) != event.output.completion)
    ]
    if suspects:
        rewrite_model_events(suspects, _redactor(model))


def _metered(name: str, output: ModelOutput, session: Session) -> Usage | None:
    if not output.usage:
        return None
    cached = output.usage.input_tokens_cache_read or 0
    tokens_in = output.usage.input_tokens + cached + (output.usage.input_tokens_cache_write or 0)
    tokens_out = max(output.usage.output_tokens, output.usage.total_tokens - tokens_in)
    if min(cached, tokens_in - cached, tokens_out) < 0:  # some servers write -1 for "unknown"
        return None
    return usage_of(name, tokens_in, tokens_out, session, cached)
