"""Lets `inspect score` rebuild our scorers from a log.

Inspect registers a package's scorer as `evaltasks/key_facts`, but logs it as `key_facts`. To find
that name it imports the log's task file, so the bare name is registered when a task file imports
the scorer. Any sooner, and it would hide a project's own scorer of the same name.
"""

import functools
from typing import Any

from inspect_ai.scorer import scorer

from evaltasks.common.inspect_quirks import registered_as, without_package_prefix


def register_bare_name(factory: Any) -> None:
    """Anything but a scorer is passed over."""
    if not (info := registered_as(factory)) or info.type != "scorer":
        return

    @functools.wraps(factory, updated=())
    def bare(*args: Any, **kwargs: Any) -> Any:
        return factory(*args, **kwargs)

    without_package_prefix(bare)
    scorer(info.metadata["metrics"])(bare)
