"""What a request and its reply mean, in the APIs of OpenAI, Anthropic, Gemini and Ollama."""

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evaltasks.calls.gateway.replies import objects_in
from evaltasks.calls.prices import BYTES_PER_TOKEN, usage_of
from evaltasks.common.policy import Price
from evaltasks.record.recorded_call import STREAMED_FIELDS, strings_in
from evaltasks.record.usage import Usage

REPLAYABLE = re.compile(
    r"(/(completions|responses|embeddings|moderations|messages|count_tokens|rerank)"
    r"|/api/(chat|generate|embed)|:(\w*[gG]enerateContent|\w*[eE]mbedContents?|countTokens))/?$"
)
MODEL_IN_PATH = re.compile(r"/(?:models|deployments)/([^/:]+)")
# These name the caller or tune a cache.
NO_EFFECT = {"user", "metadata", "safety_identifier", "prompt_cache_key", "keep_alive"}
# With these, the reply depends on what the server holds, or is fetched later.
STATEFUL = ("conversation", "background", "container", "data_sources", "mcp_servers", "echo")
STATEFUL_TOOLS = {"file_search", "fileSearch", "retrieval", "mcp"}
# These point back at an earlier reply, which the server may have forgotten by the next run.
CONTINUES = ("previous_response_id", "context")
# OpenAI's Responses API repeats these parts of the request in its reply.
ECHOED = ("instructions", "tools", "text", "prompt", *sorted(NO_EFFECT))
LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
TOKENS_IN = (
    *("prompt_tokens", "input_tokens", "promptTokenCount", "prompt_eval_count"),
    *("cache_read_input_tokens", "cache_creation_input_tokens"),
)
TOKENS_OUT = (
    *("completion_tokens", "output_tokens", "eval_count"),
    *("candidatesTokenCount", "thoughtsTokenCount"),
)
CACHED = ("cached_tokens", "cache_read_input_tokens", "cachedContentTokenCount")
LONGEST_WORD = 1000
"""A longer text with no space in it is an image or a file."""


@dataclass(frozen=True)
class ModelRequest:
    model: str
    """With its provider, as `openai/gpt-5-mini`."""
    body: dict[str, Any]
    """Without the fields that cannot change the reply."""
    replayable: bool

    @property
    def continues(self) -> bool:
        return any(map(self.body.get, CONTINUES))

    @property
    def max_tokens(self) -> int | None:
        limits = (self.body.get(name) for name in LIMITS)
        return next((limit for limit in limits if isinstance(limit, int)), None)

    @property
    def size(self) -> int:
        """The bytes of its text."""
        texts = (text for _, text in strings_in(self.body))
        return sum(len(text) for text in texts if len(text) < LONGEST_WORD or not _is_data(text))


def read_request(provider: str, path: str, content: bytes) -> ModelRequest:
    try:
        given = json.loads(content)
    except ValueError, RecursionError:
        given = None
    body = {k: v for k, v in given.items() if k not in NO_EFFECT} if isinstance(given, dict) else {}
    in_path = MODEL_IN_PATH.search(path)
    name = body.get("model") or (in_path[1] if in_path else "unknown")
    replayable = bool(body and REPLAYABLE.search(path)) and not _is_stateful(body)
    return ModelRequest(f"{provider}/{name}", body, replayable)


def _is_stateful(body: dict[str, Any]) -> bool:
    tools = body.get("tools") if isinstance(body.get("tools"), list) else []
    kinds = {
        str(k) for one in tools or () if isinstance(one, dict) for k in (*one, one.get("type"))
    }
    stored_prompt = isinstance(prompt := body.get("prompt"), dict) and not prompt.get("version")
    named = any(map(body.get, (*STATEFUL, *CONTINUES)))
    return named or stored_prompt or not kinds.isdisjoint(STATEFUL_TOOLS)


def drop_the_request(reply: dict[str, Any]) -> None:
    """Take out what a reply repeats of its request, since no request is stored."""
    for one in objects_in(reply):
        if "done" in one and "context" in one:  # Ollama's: the tokens of the whole exchange
            one["context"] = []
    for response in _responses(reply):
        response |= {name: None for name in ECHOED if name in response}


def with_the_request(reply: dict[str, Any], request: ModelRequest) -> dict[str, Any]:
    """A stored reply, with what it repeated of the request put back."""
    if not _responses(reply):
        return reply
    reply = copy.deepcopy(reply)
    given = {"tools": [], **request.body}
    for response in _responses(reply):
        response |= {name: given.get(name) for name in ECHOED if name in response}
    return reply


def _responses(reply: dict[str, Any]) -> list[dict[str, Any]]:
    found = (one.get("response", one) for one in objects_in(reply))
    return [one for one in found if isinstance(one, dict) and one.get("object") == "response"]


def said_in(reply: dict[str, Any]) -> list[str]:
    """What a later request of the same row may quote."""
    return [text for name, text in strings_in(reply) if name in STREAMED_FIELDS or name == "id"]


def usage_in(
    request: ModelRequest, reply: dict[str, Any] | None, prices: Mapping[str, Price]
) -> Usage:
    """By the server's count. Where a stream has none, by the size of the text."""
    if not request.body:  # an upload
        return Usage(calls=1, unpriced=1)
    counts: dict[str, int] = {}
    for one in objects_in(reply) if reply else ():
        counts |= _counts(one)
    tokens_in, tokens_out, cached = (
        sum(counts.get(name, 0) for name in names) for names in (TOKENS_IN, TOKENS_OUT, CACHED)
    )
    if not tokens_in + tokens_out:
        said = (text for name, text in strings_in(reply) if name in STREAMED_FIELDS)
        tokens_in = request.size // BYTES_PER_TOKEN + 1
        tokens_out = sum(map(len, said)) // BYTES_PER_TOKEN
    return usage_of(request.model, tokens_in, tokens_out, prices, min(cached, tokens_in))


def _counts(value: object) -> dict[str, int]:
    """The counts in one object. In a stream, later ones take the place of earlier ones."""
    if not isinstance(value, dict):
        return {}
    found = {name: n for name, n in value.items() if isinstance(n, int) and n > 0}
    for name in ("message", "response", "usage", "usageMetadata"):
        found |= _counts(value.get(name))
    for name in ("prompt_tokens_details", "input_tokens_details"):
        found |= _counts(value.get(name))
    return found


def _is_data(text: str) -> bool:
    return text.isascii() and " " not in text
