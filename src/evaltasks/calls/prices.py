"""What a call costs."""

from collections.abc import Mapping

from evaltasks.common.policy import Price

RUN_LOCALLY = {"ollama", "hf", "llama-cpp-python", "vllm", "sglang", "mockllm"}
# Inspect's provider names, where genai-prices has another.
PROVIDERS = {"bedrock": "aws", "azureai": "azure", "grok": "x-ai"}


def cost(
    model: str, tokens_in: int, tokens_out: int, overrides: Mapping[str, Price], cached: int = 0
) -> float | None:
    """US dollars, or None for a model with no known price. `tokens_in` includes `cached`."""
    provider, _, name = model.removeprefix("openai-api/").partition("/")
    if price := overrides.get(model) or overrides.get(name):
        return (tokens_in * price.input + tokens_out * price.output) / 1e6
    if provider in RUN_LOCALLY:
        return 0.0

    import genai_prices  # its bundled price list takes a tenth of a second to load

    usage = genai_prices.Usage(
        input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=cached
    )
    # A proxy or a cloud may serve a known model under a provider name that the list lacks.
    for provider_id, model_id in (
        (PROVIDERS.get(provider, provider), name),
        (None, name.rpartition("/")[2]),
    ):
        try:
            return float(
                genai_prices.calc_price(usage, model_id, provider_id=provider_id).total_price
            )
        except LookupError:
            continue
    return None
