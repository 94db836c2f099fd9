"""Replay for Inspect's own solvers and scorers: a model that is asked only what is new."""

import time
from typing import Any, cast

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelAPI, ModelCall, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo

from evaltasks.calls.budget import RunFault
from evaltasks.calls.inspect_calls import PendingCall, pending_call
from evaltasks.calls.model_events import key_of_model
from evaltasks.calls.models import require_key
from evaltasks.calls.ollama import checked_digest, ollama_turn
from evaltasks.calls.prices import reported_usage
from evaltasks.calls.request_key import key_of
from evaltasks.common.inspect_quirks import StandsInForAPI, without_grader_nonce
from evaltasks.privacy.secrets import Redactor
from evaltasks.record.packing import pack

Sent = ModelOutput | tuple[ModelOutput | Exception, ModelCall]
KEPT: dict[str, Any] = {
    "model": True,
    "usage": True,
    "choices": {"__all__": {"stop_reason": True, "message": {"content", "tool_calls", "refusal"}}},
}


def replaying(model: Model) -> Model:
    """The same model. Inspect logs a replayed call, and holds it to its limits, as any other."""
    if hasattr(model.api, "stands_for"):
        return model
    return Model(cast(ModelAPI, _ReplayingAPI(model)), model.config, model.model_args)


class _ReplayingAPI(StandsInForAPI):
    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> Sent:
        model = self.stands_for
        if not (call := pending_call()):
            return await model.api.generate(input, tools, tool_choice, config)
        tape = call.sample.tape
        served = await checked_digest(model, None, tape.session)
        asked = without_grader_nonce(input) if call.sample.is_scored else input
        key = key_of(model, served, asked, config, tools, tool_choice)
        if kept := tape.replay(key) or tape.resume(key):
            call.replayed = True
            call.settle(None)
            return ModelOutput.model_validate(kept.reply)
        async with ollama_turn(model):
            with tape.asking():
                started = time.monotonic()
                sent = await _ask(model, call, input, tools, tool_choice, config)
                if isinstance(output := _output_of(sent), ModelOutput):
                    timed = sent[1].time if isinstance(sent, tuple) else None
                    _record(call, key, output, timed or time.monotonic() - started)
        return sent


def _record(call: PendingCall, key: str, output: ModelOutput, seconds: float) -> None:
    tape, session = call.sample.tape, call.sample.tape.session
    usage = reported_usage(call.model, output.usage, session.policy.prices) or call.held
    usage.seconds = seconds
    journal_key = tape.journal_key(key)
    if (recorded := tape.record(key, call.model, _to_keep(output), usage)).reply is not None:
        session.journal.add(journal_key, pack(recorded))
    call.recorded = True
    if not output.usage:  # no hook follows
        call.settle(usage)
    _hide_secrets(output, session.redact)


async def _ask(model: Model, call: PendingCall, *request: Any) -> Sent:
    try:
        require_key(model)
        sent = await model.api.generate(*request)
    except RunFault as fault:
        call.sample.fail(fault)
    except Exception as error:
        _hide_key(error, model)
        raise
    if isinstance(refusal := _output_of(sent), Exception):
        _hide_key(refusal, model)
    return sent


def _output_of(sent: Sent) -> ModelOutput | Exception:
    return sent[0] if isinstance(sent, tuple) else sent


def _to_keep(output: ModelOutput) -> Any:
    if output.error or not output.choices or output.stop_reason == "model_length":
        return None
    return output.model_dump(mode="json", include=KEPT, exclude_none=True)


def _hide_key(error: Exception, model: Model) -> None:
    """In place, since Inspect decides by an error's type whether to retry."""
    error.args = tuple(Redactor(key_of_model(model))(error.args))


def _hide_secrets(output: ModelOutput, redact: Redactor) -> None:
    if (clean := redact(output.completion)) != output.completion:
        output.completion = output.message.text = clean
