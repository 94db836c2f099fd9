"""Keeps secrets out of the model calls that Inspect logs. A provider may quote the key."""

from collections.abc import Mapping, Sequence

from inspect_ai.event import Event, ModelEvent
from inspect_ai.model import Model

from evaltasks.calls.session import Session
from evaltasks.common.inspect_quirks import rewrite_model_events
from evaltasks.privacy.secrets import SHORTEST_GUESSED_SECRET, Redactor


def key_of_model(model: Model) -> dict[str, str]:
    """As a named secret, since a key need not come from the environment."""
    key = model.api.api_key or ""
    return {"api_key": key} if len(key) >= SHORTEST_GUESSED_SECRET else {}


def hide_secrets(
    events: Sequence[Event], session: Session, named: Mapping[str, str] | None = None
) -> None:
    suspects = [
        event
        for event in events
        if isinstance(event, ModelEvent)
        and (event.error or "[secret " in session.redact(event.output.completion))
    ]
    if suspects:
        rewrite_model_events(suspects, Redactor(named))
