"""The environment that sends a system's model calls through the gateway."""

import os
from functools import cache
from typing import TYPE_CHECKING
from urllib.request import getproxies

from evaltasks.calls.gateway.providers import KEYS, routes
from evaltasks.calls.models import BEHIND_THE_GATEWAY, NO_KEY
from evaltasks.calls.session import Session, current_session

if TYPE_CHECKING:
    from evaltasks.calls.gateway.server import Gateway


def gateway_environment() -> dict[str, str]:
    """Call this while a task loads. The first call starts this process's gateway."""
    gateway = _started()
    gateway.session = session = current_session()
    variables = dict(gateway.addresses)
    if proxies := getproxies():  # or the calls, keys and all, would be sent to the proxy
        bypass = [*filter(None, proxies.get("no", "").split(",")), "127.0.0.1"]
        variables |= dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(dict.fromkeys(bypass)))
    return variables | (_missing_keys(session) if session else {})


@cache
def _started() -> "Gateway":
    from evaltasks.calls.gateway.server import Gateway  # aiohttp takes a tenth of a second

    gateway = Gateway(found := routes())
    BEHIND_THE_GATEWAY.update({gateway.addresses[one.variable]: one.upstream for one in found})
    return gateway


def _missing_keys(session: Session) -> dict[str, str]:
    """A client will not start with no key, and a replayed call needs none.

    Only for the providers that were recorded, as a system may choose one by which key is set.
    """
    models = session.recordings.models if session.recordings else ()
    recorded = {model.partition("/")[0] for model in models}
    return {
        names[0]: NO_KEY
        for provider, names in KEYS.items()
        if not any(map(os.environ.get, names)) and provider in recorded
    }
