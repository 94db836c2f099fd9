"""The hash of a request to a model: all that could change the reply, and nothing else."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from inspect_ai.model import ChatMessage, GenerateConfig, Model
from inspect_ai.tool import ToolChoice, ToolInfo

from evaltasks.calls.models import upstream_of
from evaltasks.common.hashing import digest

THIS_HOST = {"localhost", "127.0.0.1", "::1", "0.0.0.0"}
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
# Any other header counts: a proxy may choose the model by one.
NO_EFFECT = re.compile(
    r"(.*[-_])?(api[-_]?key|key|token|secret|auth|authorization|cookie|password)"
    r"|accept.*|connection|content-(length|type)|host|transfer-encoding|.*user-?agent|sec-.*"
    r"|x-stainless-.*|x-goog-api-client|x-server-timeout|openai-(organization|project)"
    r"|.*(request|correlation|session)-id|.*trace.*|baggage|x-b3-.*|x-datadog-.*|http_client",
    re.IGNORECASE,
)
CALL_IDS = {"tool_call_id", "tool_use_id", "call_id"}
OF_INSPECT: dict[str, Any] = {
    **dict.fromkeys(("id", "source", "metadata", "model"), True),
    "tool_calls": {"__all__": {"view"}},
}


def request_key(server: str, model_digest: str | None, settings: object, body: object) -> str:
    """Some clients make up their tool calls' ids, so only which result answers which counts."""
    text = json.dumps(body, default=str)  # the order of a schema's fields steers a model
    if any(name in text for name in CALL_IDS):
        for number, call_id in enumerate(dict.fromkeys(_call_ids(body))):
            quoted = re.escape(json.dumps(call_id))
            text = re.sub(rf'("(?:id|{"|".join(CALL_IDS)})": ){quoted}', rf"\g<1>{number}", text)
    return digest([server, model_digest, settings, text], 24)


def key_of(
    model: Model,
    model_digest: str | None,
    messages: Sequence[ChatMessage],
    config: GenerateConfig,
    tools: Sequence[ToolInfo] = (),
    tool_choice: ToolChoice = "none",
) -> str:
    """The key of a request through Inspect. `config` holds the model's own settings too."""
    settings = [
        str(model),
        those_that_matter(model.model_args),
        settings_that_matter(config),
        those_that_matter(config.extra_headers or {}),
    ]
    body = [
        [one.model_dump(exclude=OF_INSPECT, exclude_none=True) for one in messages],
        [tool.model_dump(exclude_none=True) for tool in tools],
        tool_choice if tools else None,
    ]
    return request_key(server_of(model), model_digest, settings, body)


def settings_that_matter(config: GenerateConfig) -> dict[str, object]:
    return config.model_dump(mode="json", exclude_none=True, exclude=TRANSPORT_SETTINGS)


def those_that_matter(named: Mapping[str, Any]) -> dict[str, Any]:
    """Headers or a client's arguments, without keys, versions and the ids of one request."""
    return {name.lower(): value for name, value in named.items() if not NO_EFFECT.fullmatch(name)}


def server_of(model: Model) -> str:
    """Where the model is served, spelled the same on every machine."""
    return server_at(upstream_of(model))


@lru_cache(maxsize=64)
def server_at(url: str) -> str:
    """A URL without its login, its key, or a port on this host."""
    parts = urlsplit(url)
    host = "localhost" if parts.hostname in THIS_HOST else parts.netloc.rpartition("@")[2]
    query = sorted(those_that_matter(dict(parse_qsl(parts.query))).items())
    return host + parts.path.rstrip("/") + "".join(f"&{name}={value}" for name, value in query)


def _call_ids(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            if name in CALL_IDS and isinstance(item, str):
                yield item
            else:
                yield from _call_ids(item)
    elif isinstance(value, list):
        for item in value:
            yield from _call_ids(item)
