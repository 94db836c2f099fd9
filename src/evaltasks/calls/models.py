"""Starting a model whose key may be missing, and finding its server."""

from typing import Any

from inspect_ai.model import GenerateConfig, Model, get_model

from evaltasks.calls.budget import RunFault
from evaltasks.common.inspect_quirks import client_url

NO_KEY = "evaltasks-has-no-key"
"""Stands in for a missing key, since a run whose replies are all known needs none."""
BEHIND_THE_GATEWAY: dict[str, str] = {}
"""Each address of this process's gateway, with the server that it stands for."""


def start_model(name: str, config: GenerateConfig | None = None, **model_args: Any) -> Model:
    """`get_model`, except that a missing key is a fault only once a call is needed."""
    try:
        return get_model(name, config=config or GenerateConfig(), **model_args)
    except Exception as error:  # a missing key's exception is private
        try:
            return get_model(name, config=config or GenerateConfig(), api_key=NO_KEY, **model_args)
        except Exception:
            raise error from None


def require_key(model: Model) -> None:
    if model.api.api_key == NO_KEY:
        raise missing_key(str(model), " or ".join(model.api.api_key_vars) or "its API key")


def missing_key(model: str, variable: str) -> RunFault:
    return RunFault(f"{model} has to be asked, and has no key: set {variable}")


def upstream_of(model: Model) -> str:
    """The URL of the model's server, with its port. Empty for a provider's own."""
    return behind_the_gateway((model.api.base_url or client_url(model)).rstrip("/"))


def behind_the_gateway(url: str) -> str:
    """The URL that one of the gateway's stands for. Any other text stays as it is."""
    for address, upstream in BEHIND_THE_GATEWAY.items():
        if url.startswith(address):
            return upstream + url.removeprefix(address)
    return url
