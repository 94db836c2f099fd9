"""Where a judge is served, so that a stub under its name does not answer for the real one."""

import os
from urllib.parse import urlsplit

from inspect_ai.model import Model

from evaltasks.calls.models import BEHIND_THE_GATEWAY, NO_KEY, upstream_of
from evaltasks.calls.request_key import THIS_HOST, server_of
from evaltasks.common.hashing import digest
from evaltasks.scorers.judges.role import Role


def server_hash(model: Model) -> str:
    """Differs for each server, also between two ports of this host."""
    return digest([server_of(model), urlsplit(upstream_of(model)).port], 8)


def is_on_this_host(model: Model | Role) -> bool:
    """A role is not started for this, so only an address that was given to it counts."""
    url = upstream_of(model) if isinstance(model, Model) else _given_address(model)
    return urlsplit(url).hostname in THIS_HOST


def can_be_asked_elsewhere(model: Model) -> bool:
    return model.api.api_key != NO_KEY and not is_on_this_host(model)


def _given_address(role: Role) -> str:
    service = role.name.removeprefix("openai-api/").partition("/")[0]
    variable = f"{service.upper().replace('-', '_')}_BASE_URL"
    url = str(role.model_args.get("base_url") or os.environ.get(variable, ""))
    return BEHIND_THE_GATEWAY.get(url, url)
