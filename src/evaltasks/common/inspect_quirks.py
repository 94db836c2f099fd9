"""All that we lean on in Inspect and that it does not promise.

Each has a test in `tests/common/test_inspect_quirks.py` that fails when Inspect changes.
"""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import ModelOutput
from inspect_ai.util import RegistryInfo, registry_info


def registered_as(value: object) -> RegistryInfo | None:
    """How Inspect has registered it. Inspect raises for anything that it has not."""
    try:
        return registry_info(value)
    except (ValueError, AttributeError):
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


def is_model_graded(scorer: str) -> bool:
    """Whether it is one of Inspect's scorers that ask a judge. A log tells only their names."""
    return scorer.startswith("model_graded")


def rewrite_model_events(events: Sequence[ModelEvent], redact: Callable[[Any], Any]) -> None:
    """Take secrets out of calls that Inspect has recorded, before it writes the sample."""
    for event in events:
        said = event.output
        event.output = ModelOutput.from_content(
            said.model, redact(said.completion), error=redact(said.error)
        )
        event.output.usage = said.usage
        event.error, event.traceback = redact(event.error), redact(event.traceback)
        event.traceback_ansi = None
        if event.call:
            event.call.response = redact(event.call.response)
    # Inspect has already moved each long text out of its event.
    attachments = transcript().attachments
    attachments.update(redact(attachments))
