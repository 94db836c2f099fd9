"""What a call costs."""

import re
from collections.abc import Mapping
from functools import cache

from inspect_ai.model import ModelUsage
lazy import genai_prices

from evaltasks.common.policy import Price
from evaltasks.record.usage import Usage

RUN_LOCALLY = {"ollama", "hf", "llama-cpp-python", "vllm", "sglang", "mockllm"}
OLLAMA_CLOUD = re.compile(r"ollama/.*[-:]cloud")
# Inspect's provider names, where genai-prices has another.
PROVIDERS = {"bedrock": "aws", "azureai": "azure", "azure": "azure", "grok": "x-ai"}
BYTES_PER_TOKEN = 4
USUAL_MAX_TOKENS = 4096


def cost(
    model: str, tokens_in: int, tokens_out: int, overrides: Mapping[str, Price], cached: int = 0
) -> float | None:
    """US dollars, or None for a model with no known price. `tokens_in` includes `cached`."""
    provider, _, name = model.removeprefix("openai-api/").partition("/")
    if price := overrides.get(model) or overrides.get(name):
        return (tokens_in * price.input + tokens_out * price.output) / 1e6
    if provider in RUN_LOCALLY:
        return None if OLLAMA_CLOUD.fullmatch(model) else 0.0
    listed = _listed_as(provider, name)
    return _list_price(*listed, tokens_in, tokens_out, cached) if listed else None


def usage_of(
    model: str, tokens_in: int, tokens_out: int, overrides: Mapping[str, Price], cached: int = 0
) -> Usage:
    """One call of this size."""
    usd = cost(model, tokens_in, tokens_out, overrides, cached)
    return Usage(calls=1, tokens=tokens_in + tokens_out, usd=usd or 0, unpriced=int(usd is None))


def reported_usage(
    model: str, used: ModelUsage | None, overrides: Mapping[str, Price]
) -> Usage | None:
    """One call, as its server counted it. None where it did not."""
    if not used:
        return None
    cached = used.input_tokens_cache_read or 0
    tokens_in = used.input_tokens + cached + (used.input_tokens_cache_write or 0)
    tokens_out = max(used.output_tokens, used.total_tokens - tokens_in)
    if min(cached, tokens_in - cached, tokens_out) < 0:  # some servers write -1 for "unknown"
        return None
    return usage_of(model, tokens_in, tokens_out, overrides, cached)


def likely_usage(
    model: str,
    size: int,
    max_tokens: int | None,
    seen: Usage | None,
    overrides: Mapping[str, Price],
) -> Usage:
    """A generous guess at a call that others make. Their own limit may be a whole budget.

    `size` is the request's bytes, and `seen` the largest call to this model so far.
    """
    generous = 2 * seen.tokens if seen else USUAL_MAX_TOKENS
    tokens_out = min(max_tokens or generous, generous)
    return usage_of(model, 2 * size // BYTES_PER_TOKEN, tokens_out, overrides)


@cache
def _listed_as(provider: str, name: str) -> tuple[str | None, str] | None:
    """A proxy or a cloud may serve a known model under a name that the list lacks."""
    cloud, _, served = name.partition("/")
    bare = name.rpartition("/")[2]
    spellings = [(PROVIDERS.get(provider, provider), name), (None, bare)]
    if cloud in PROVIDERS:  # anthropic/bedrock/us.anthropic.claude-...
        spellings.append((PROVIDERS[cloud], served))
    return next((one for one in spellings if _list_price(*one, 1, 1, 0) is not None), None)


def _list_price(
    provider: str | None, name: str, tokens_in: int, tokens_out: int, cached: int
) -> float | None:
    usage = genai_prices.Usage(
        input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=cached
    )
    try:
        return float(genai_prices.calc_price(usage, name, provider_id=provider).total_price)
    except LookupError:
        return None
