"""The environment that sends a system's model calls through the gateway."""

import os
import re
from functools import cache, partial
from urllib.request import getproxies

from evaltasks.baselines.file import baseline_files
from evaltasks.calls.gateway.providers import KEYS, routes
from evaltasks.calls.models import NO_KEY
from evaltasks.calls.session import Session, current_session, on_leaving
lazy from evaltasks.calls.gateway.server import Gateway

RECORDED_PROVIDER = re.compile(rb'"model": ?"(\w+)/')
"""A task also loads where no baseline has been read, and reading them all would take seconds."""


def gateway_environment() -> dict[str, str]:
    """Call this while a task loads. The first call starts this process's gateway."""
    gateway = _started()
    gateway.session = session = current_session()
    variables = {route.variable: gateway.address_of(route) for route in routes()}
    if proxies := getproxies():  # or the calls, keys and all, would be sent to the proxy
        bypass = [*filter(None, proxies.get("no", "").split(",")), "127.0.0.1"]
        variables |= dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(dict.fromkeys(bypass)))
    variables |= _missing_keys(session) if session else {}
    on_leaving(partial(_restore, {name: os.environ.get(name) for name in variables}))
    return variables


@cache
def _started() -> Gateway:
    """One for the process, since an imported system keeps its client from pass to pass."""
    return Gateway()


def _restore(before: dict[str, str | None]) -> None:
    """Another task, or the rest of a notebook, has not asked for the gateway."""
    _started().session = None
    for name, value in before.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value


def _missing_keys(session: Session) -> dict[str, str]:
    """A client will not start with no key, and a replayed call needs none.

    Only for the providers that were recorded, as a system may choose one by which key is set.
    """
    files = (path.read_bytes() for path in baseline_files(session.baselines))
    recorded = {name.decode() for content in files for name in RECORDED_PROVIDER.findall(content)}
    return {
        names[0]: NO_KEY
        for provider, names in KEYS.items()
        if not any(map(os.environ.get, names)) and provider in recorded
    }
