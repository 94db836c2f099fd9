"""What Ollama's replies leave out: which weights a tag means today, and whether it read all."""

import json
from typing import Any

from inspect_ai.model import ChatMessage, Model, ModelOutput

from evaltasks.calls.budget import RunFault
from evaltasks.calls.session import Session
from evaltasks.common.http import RequestFailed, request

KEPT_TOKENS = 4
MOST_BYTES_A_TOKEN = 5


async def checked_digest(model: Model, pinned: str | None, session: Session) -> str | None:
    """The digest where it is known. One that was pinned and is not the one served is a fault."""
    name = str(model)
    if name not in session.models.digests:
        session.models.digests[name], _ = await session.in_flight.share(
            name, lambda: _served_digest(model)
        )
    served = session.models.digests[name]
    if pinned and served is None:
        raise RunFault(f"model-digest is pinned, but no Ollama server lists {name}")
    if pinned and served and not served.startswith(pinned):
        raise RunFault(
            f"model-digest pins {pinned[:12]}, but Ollama serves {served[:12]} as {name}; "
            "pull the pinned model, or pin the new digest"
        )
    return served


async def overflowed_context(
    model: Model, messages: list[ChatMessage], output: ModelOutput, session: Session
) -> int | None:
    """The context length, if Ollama dropped the start of the request to fit it.

    It says so only in its own log, and answers as if it had read everything.
    """
    name = str(model)
    if not name.startswith("ollama/") or not output.usage:
        return None
    if name not in session.models.context_lengths:
        loaded, _ = await session.in_flight.share(f"{name} loaded", lambda: _listed(model, "ps"))
        length = loaded.get("context_length")
        session.models.context_lengths[name] = length if isinstance(length, int) else None
    if not (length := session.models.context_lengths[name]):
        return None
    # Some versions cut a request to the whole context, and some to half of it.
    read = output.usage.total_tokens - output.usage.output_tokens
    sent = sum(len(message.text.encode()) for message in messages)
    halved = 0 <= read - length // 2 <= KEPT_TOKENS and sent > MOST_BYTES_A_TOKEN * read
    return length if output.usage.total_tokens >= length or halved else None


async def _served_digest(model: Model) -> str | None:
    found = (await _listed(model, "tags")).get("digest")
    return str(found).removeprefix("sha256:") if found else None


async def _listed(model: Model, listing: str) -> dict[str, Any]:
    """The model's entry in `tags`, which has all models, or `ps`, which has the loaded ones."""
    provider, _, tag = str(model).lower().partition("/")
    if provider != "ollama" or not model.api.base_url:
        return {}
    url = model.api.base_url.rstrip("/").removesuffix("/v1") + f"/api/{listing}"
    try:
        _, text = await request("GET", url, timeout=30)
        listed = json.loads(text)["models"]
        entries = {str(entry["name"]).lower(): entry for entry in listed}
    except (RequestFailed, ValueError, LookupError, TypeError):
        return {}
    return entries.get(f"{tag}:latest") or entries.get(tag) or {}
