"""All that we lean on in Inspect and that it does not promise.

Each has a test in `tests/common/test_inspect_quirks.py` that fails when Inspect changes.
"""

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import EvalSample, transcript
from inspect_ai.model import ChatMessage, Model, ModelOutput
from inspect_ai.util import RegistryInfo, registry_info

from evaltasks.privacy.secrets import map_text

REQUEST_ID_HEADER = "x-irid"
"""On each request that Inspect sends to a model."""


def registered_as(value: object) -> RegistryInfo | None:
    """How Inspect has registered it. Inspect raises for anything that it has not."""
    try:
        return registry_info(value)
    except ValueError, AttributeError:
        return None


def without_package_prefix(factory: Callable[..., Any]) -> None:
    """Make Inspect register `key_facts`, not `evaltasks/key_facts`. It goes by the module."""
    factory.__module__ = ""


def outside_any_package(module: ModuleType) -> None:
    """Keep Inspect from reading every installed package, to find the one that holds a task file."""
    module.__spec__ = None


def last_attempt_of(error: BaseException) -> BaseException | None:
    """The error that a model call ran out of retries on. None if it was not retried to the end."""
    return (error.__cause__ or error) if type(error).__name__ == "RetryError" else None


def is_rejection(error: BaseException) -> bool:
    """Whether a provider turned down the request itself. The error's class is private."""
    return type(error).__name__ == "ModelGenerateError"


def without_client_retries(model: Model) -> None:
    """OpenAI's and Anthropic's clients try three times inside each of Inspect's attempts."""
    client: Any = getattr(model.api, "client", None)
    if isinstance(getattr(client, "max_retries", None), int):
        client.max_retries = 0


def client_url(model: Model) -> str:
    """Where the provider's client sends its requests. It may have read a variable of its own."""
    return str(getattr(getattr(model.api, "client", None), "base_url", None) or "")


def was_blocked(output: ModelOutput) -> bool:
    """Whether a content filter's error stands where the answer would be. It counts no tokens."""
    return bool(output.choices) and output.stop_reason == "content_filter" and not output.usage


class StandsInForAPI:
    """Passes for a model's provider. Inspect reads its private attributes, and tests its type."""

    def __init__(self, model: Model) -> None:
        self.stands_for = model

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "stands_for").api, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.stands_for.api)


def is_model_graded(scorer: str) -> bool:
    """Whether it is one of Inspect's scorers that ask a judge. A log tells only their names."""
    return scorer.startswith("model_graded")


def without_grader_nonce(messages: list[ChatMessage]) -> list[ChatMessage]:
    """A judge's request without the random code that Inspect puts in its markers each time."""
    found = (
        re.search(r"\[BEGIN [A-Z ]+ \(([0-9a-f]{8})\)\]", messages[0].text) if messages else None
    )
    if not found:
        return messages
    same = messages[0].model_dump_json().replace(f"({found[1]})", "()")
    return [type(messages[0]).model_validate_json(same), *messages[1:]]


def rewrite_model_events(events: Sequence[ModelEvent], redact: Callable[[Any], Any]) -> None:
    """Take secrets out of calls that Inspect has recorded, before it writes the sample."""
    attachments = transcript().attachments

    def moved(text: str) -> str:
        """Inspect has already moved each long text out of its event, under the text's hash. It
        would refuse the same text a second time if that hash now led to another.
        """
        key = text.removeprefix("attachment://")
        if key not in attachments or (clean := redact(attachments[key])) == attachments[key]:
            return text
        attachments[f"{key}-redacted"] = clean
        stale.add(key)
        return f"{text}-redacted"

    stale: set[str] = set()
    for event in events:
        said = event.output
        event.output = ModelOutput.from_content(
            said.model, redact(said.completion), error=redact(said.error)
        )
        event.output.usage = said.usage
        event.error, event.traceback = redact(event.error), redact(event.traceback)
        event.traceback_ansi = None
        if event.call:
            event.call.response = map_text(moved, redact(event.call.response))
    for key in stale:
        del attachments[key]
    attachments.update(redact(attachments))


def solver_seconds(sample: EvalSample) -> float:
    """All of the solver's calls and tools, without the waits for a connection or the scorers."""
    spans = (one for one in sample.events if one.event == "span_begin" and one.type == "scorers")
    scoring = next(spans, None)
    return scoring.working_start if scoring else sample.working_time or 0.0


def set_by_a_hook(name: str) -> ContextVar[Any]:
    """A hook runs in its caller's context, so what it sets lasts for that task, sample or call."""
    return ContextVar(f"evaltasks {name}", default=None)


def metrics_of(scorer: object) -> set[str]:
    """The names of the metrics that a scorer declares, however they are nested."""

    def names(declared: object) -> set[str]:
        if isinstance(declared, dict | list | tuple):
            inner = declared.values() if isinstance(declared, dict) else declared
            return {name for one in inner for name in names(one)}
        info = registered_as(declared)
        return {info.name.rpartition("/")[2] if info else ""}

    info = registered_as(scorer)
    return names(info.metadata.get("metrics", [])) if info else set()


def params_of(scorer: object) -> dict[str, Any]:
    """The arguments that a scorer was made with."""
    return dict(getattr(scorer, "__registry_params__", {}))
