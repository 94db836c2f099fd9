"""A cap on what one run spends, which holds while many calls are in flight."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio

from evaltasks.common.policy import BudgetCaps
from evaltasks.record.usage import Usage

FIRST_CALLS = 3


class RunFault(Exception):
    """Makes the whole run an error, however few rows it touches."""


class BudgetReached(RunFault):
    pass


class Budget:
    def __init__(self, caps: BudgetCaps, on_reached: Callable[[], object] = bool) -> None:
        self.caps = caps
        self.spent = Usage()
        self.reached = False
        self.caps_systems = caps.calls is not None or caps.usd is not None
        """A system's reply has a cost but no tokens."""
        self.largest: dict[str, Usage] = {}
        """The most that one call has cost so far, for each model and system that has answered."""
        self._on_reached = on_reached
        self._first_calls: dict[str, anyio.Event] = {}
        self._failed_first_calls: Counter[str] = Counter()
        self._reserved: dict[object, Usage] = {}
        self._settled: anyio.Event | None = None

    @asynccontextmanager
    async def reserve(self, most: Callable[[], Usage]) -> AsyncIterator[None]:
        """Hold the most that a call can cost. `charge` what it did cost inside."""
        while self._over(sum(self._reserved.values(), self.spent + most())):
            if cap := self._over(self.spent + most()):
                self.reached = True
                self._on_reached()
                raise BudgetReached(
                    f"the budget of {cap} was reached. What it paid for is kept: run again to "
                    "go on from there, or raise `budget` in evaltasks.yaml"
                )
            # Calls in flight usually cost less than they hold, so there may be room yet.
            self._settled = self._settled or anyio.Event()
            await self._settled.wait()
        ticket = object()
        self._reserved[ticket] = most()
        try:
            yield
        finally:
            del self._reserved[ticket]
            if self._settled:
                self._settled.set()
                self._settled = None

    def charge(self, name: str, usage: Usage) -> None:
        self.spent += usage
        self.largest[name] = at_least(usage, self.largest.get(name))

    @asynccontextmanager
    async def probe_cost(self, name: str) -> AsyncIterator[None]:
        """Hold back a system's other calls until its first has shown whether it reports a cost."""
        while (first := self._first_calls.get(name)) and not first.is_set():
            await first.wait()
        if first:
            yield
            return
        first = self._first_calls[name] = anyio.Event()
        try:
            yield
        except Exception:
            # A failure shows nothing, so another goes alone, unless they all seem to fail.
            self._failed_first_calls[name] += 1
            if self._failed_first_calls[name] < FIRST_CALLS:
                del self._first_calls[name]
            raise
        finally:
            first.set()

    def _over(self, usage: Usage) -> str | None:
        caps = self.caps
        if caps.calls is not None and usage.calls > caps.calls:
            return f"{caps.calls:,} calls"
        if caps.tokens is not None and usage.tokens > caps.tokens:
            return f"{caps.tokens:,} tokens"
        if caps.usd is not None and usage.usd > caps.usd + 1e-9:
            return f"${caps.usd:g}"
        return None


def at_least(usage: Usage, seen: Usage | None) -> Usage:
    """An estimate, raised to what a call like it has cost before."""
    seen = seen or usage
    return replace(usage, tokens=max(usage.tokens, seen.tokens), usd=max(usage.usd, seen.usd))
