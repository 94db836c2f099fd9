"""What Ollama does not tell: the weights behind a tag, its queue, and whether it read all."""

import json
import os
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Literal

from inspect_ai.model import ChatMessage, ContentReasoning, Model, ModelOutput
from inspect_ai.util import concurrency

from evaltasks.calls.budget import RunFault
from evaltasks.calls.session import Session
from evaltasks.common.http import RequestFailed, request

KEPT_TOKENS = 4
MOST_BYTES_A_TOKEN = 5
TOKENS_AROUND_A_MESSAGE = 6

Entry = dict[str, Any]


async def checked_digest(model: Model, pinned: str | None, session: Session) -> str | None:
    """The digest where it is known. One that was pinned and is not the one served is a fault."""
    name, server = str(model), _server(model)
    if server and name not in session.models.digests:
        session.models.digests[name], _ = await session.in_flight.share(
            name, lambda: served_digest(server, model.name)
        )
    served = session.models.digests.get(name)
    if pinned and served is None:
        raise RunFault(f"model-digest is pinned, but no Ollama server lists {name}")
    if pinned and served and not served.startswith(pinned):
        raise RunFault(
            f"model-digest pins {pinned[:12]}, but Ollama serves {served[:12]} as {name}; "
            "pull the pinned model, or pin the new digest"
        )
    return served


async def served_digest(base_url: str, name: str) -> str | None:
    """The digest of the weights that the server has under a name such as `qwen3:4b`."""
    found = _entry_of(name, await _listing(base_url, "tags")).get("digest")
    return str(found).removeprefix("sha256:") if found else None


def ollama_turn(model: Model) -> AbstractAsyncContextManager[object]:
    """Wait until the server is free. In its own queue, a call would use up its time-out."""
    if not _is_local(model):
        return nullcontext()
    parallel = os.environ.get("OLLAMA_NUM_PARALLEL", "")
    size = (parallel.isdecimal() and int(parallel)) or 1
    return concurrency("ollama", size, f"evaltasks {model.api.base_url} {size}", visible=False)


async def why_cut(
    model: Model, messages: list[ChatMessage], output: ModelOutput, session: Session
) -> str | None:
    """What to tell the user, if Ollama dropped a part of the request to fit its context.

    It says so only in its own log, and answers as if it had read everything.
    """
    if not _is_local(model) or not output.usage:
        return None
    if not (length := await _context_length(model, session)):
        return None
    texts = [message.text for message in messages]
    total = output.usage.total_tokens
    cut = _filled(length, total - output.usage.output_tokens, total, _size(texts))
    # It also drops whole messages, which leaves no trace in the counts: the first turns of a
    # chat, or the question, when it reads a thinking model's reasoning again to apply a schema.
    parts = output.message.content
    reasoning = [part.reasoning for part in parts if isinstance(part, ContentReasoning)]
    if not cut and (reasoning or sum(message.role != "system" for message in messages) > 1):
        cut = not await _fits(model, [*texts, *reasoning], length)
    if not cut:
        return None
    return (
        f"Ollama cut the request to fit a context of {length:,} tokens; "
        "raise OLLAMA_CONTEXT_LENGTH where it is served"
    )


def _filled(length: int, read: int, total: int, sent_bytes: int) -> bool:
    """Some versions cut a long message to the whole context, and some to half of it."""
    halved = 0 <= read - length // 2 <= KEPT_TOKENS and sent_bytes > MOST_BYTES_A_TOKEN * read
    return total >= length or halved


async def _fits(model: Model, texts: list[str], length: int) -> bool:
    """Where their size leaves doubt, the server counts the texts as one message."""
    size, around = _size(texts), TOKENS_AROUND_A_MESSAGE * len(texts)
    if size + around < length:  # a token is at least one byte
        return True
    if size > 2 * MOST_BYTES_A_TOKEN * length:
        return False
    message = {"role": "user", "content": "\n\n".join(texts)}
    body = {"model": model.name, "messages": [message], "max_tokens": 1}
    try:
        _, text = await request("POST", _url(_server(model), "v1/chat/completions"), 300, body)
        read = int(json.loads(text)["usage"]["prompt_tokens"])
    except RequestFailed, ValueError, LookupError, TypeError:
        return False  # some versions refuse what does not fit
    return not _filled(length, read, read + around, size)


async def _context_length(model: Model, session: Session) -> int | None:
    name, known = str(model), session.models.context_lengths
    if not known.get(name):
        loaded, _ = await session.in_flight.share(f"{name} loaded", lambda: _loaded(model))
        length = loaded.get("context_length")
        known[name] = length if isinstance(length, int) else None
    return known[name]


async def _loaded(model: Model) -> Entry:
    """Models that share their weights are listed once, under the name that was loaded first."""
    loaded = await _listing(_server(model), "ps")
    if (named := _entry_of(model.name, loaded)) or not loaded:
        return named
    own = _weights(_entry_of(model.name, await _listing(_server(model), "tags")))
    return next((entry for entry in loaded.values() if all(own) and _weights(entry) == own), {})


def _weights(entry: Entry) -> list[Any]:
    details = entry.get("details") or {}
    return [details.get(key) for key in ("family", "parameter_size", "quantization_level")]


def _size(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def _is_local(model: Model) -> bool:
    return str(model).startswith("ollama/") and not str(model).endswith(("-cloud", ":cloud"))


def _server(model: Model) -> str:
    """Empty for a model that is not Ollama's."""
    return (model.api.base_url or "") if str(model).startswith("ollama/") else ""


def _url(base_url: str, path: str) -> str:
    return f"{base_url.rstrip('/').removesuffix('/v1')}/{path}"


async def _listing(base_url: str, kind: Literal["tags", "ps"]) -> dict[str, Entry]:
    """The server's models by name: all of them in `tags`, and the loaded ones in `ps`."""
    try:
        _, text = await request("GET", _url(base_url, f"api/{kind}"), timeout=30)
        return {str(entry["name"]).lower(): entry for entry in json.loads(text)["models"]}
    except RequestFailed, ValueError, LookupError, TypeError:
        return {}


def _entry_of(name: str, listing: dict[str, Entry]) -> Entry:
    return listing.get(f"{name.lower()}:latest") or listing.get(name.lower()) or {}
