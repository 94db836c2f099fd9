"""Lets identical requests that are under way share one result."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import anyio


@dataclass
class _Pending:
    done: anyio.Event
    results: list[Any] = field(default_factory=list)
    """Stays empty when the first asker is cancelled."""


class InFlight:
    def __init__(self) -> None:
        self._pending: dict[str, _Pending] = {}

    async def share[T](self, key: str, request: Callable[[], Awaitable[T]]) -> tuple[T, bool]:
        """The result, and whether this caller made the request."""
        while pending := self._pending.get(key):
            await pending.done.wait()
            if pending.results:
                return pending.results[0], False
        pending = self._pending[key] = _Pending(anyio.Event())
        try:
            result = await request()
            pending.results.append(result)
            return result, True
        finally:
            del self._pending[key]
            pending.done.set()
