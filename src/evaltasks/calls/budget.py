"""A cap on what one run spends, which holds while many calls are in flight.

The gateway has a thread of its own, so waiting is done by looking again, on any event loop.
"""

import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio

from evaltasks.calls.prices import likely_usage
from evaltasks.common.policy import BudgetCaps, Price
from evaltasks.record.usage import Usage

FIRST_CALLS = 3
SHORT_ANSWER_TOKENS = 256
SECONDS_BETWEEN_LOOKS = 0.01


class RunFault(Exception):
    """Makes the whole run an error, however few rows it touches."""


class BudgetReached(RunFault):
    pass


class Budget:
    def __init__(self, caps: BudgetCaps, on_reached: Callable[[], object] = bool) -> None:
        self.caps = caps
        self.spent = Usage()
        self.reached = False
        self.largest: dict[str, Usage] = {}
        """The most that one call has cost so far, for each model and system that has answered."""
        self._on_reached = on_reached
        self._held = Usage()
        self._lock = threading.Lock()
        self._charged: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._in_flight: Counter[str] = Counter()
        self._costless: set[str] = set()

    @asynccontextmanager
    async def reserve(self, name: str, most: Usage) -> AsyncIterator[None]:
        """Hold the most that a call can cost. `charge` what it did cost inside."""
        held = await self.hold(name, most)
        try:
            yield
        finally:
            self.release(held)

    async def hold(self, name: str, most: Usage) -> Usage:
        """Wait for room for `most`, or for the most that a call to `name` has cost so far."""
        while True:
            with self._lock:
                seen = self.largest.get(name, most)
                needed = _larger(most, seen)
                if not self._over(self.spent + self._held + needed):
                    self._held += needed
                    return needed
            self._refuse_over(self.spent + needed)
            # Calls in flight usually cost less than they hold, so there may be room yet.
            await anyio.sleep(SECONDS_BETWEEN_LOOKS)

    def guess(
        self, name: str, size: int, max_tokens: int | None, prices: Mapping[str, Price]
    ) -> Usage:
        """What to hold for a call that others make. A guess alone must not stop every run."""
        likely = likely_usage(name, size, max_tokens, self.largest.get(name), prices)
        tokens, usd = self.caps.tokens, self.caps.usd
        within_half = replace(
            likely,
            tokens=likely.tokens if tokens is None else min(likely.tokens, tokens // 2),
            usd=likely.usd if usd is None else min(likely.usd, usd / 2),
        )
        short = min(max_tokens or SHORT_ANSWER_TOKENS, SHORT_ANSWER_TOKENS)
        return _larger(within_half, likely_usage(name, size, short, self.largest.get(name), prices))

    def release(self, held: Usage) -> None:
        with self._lock:
            calls, tokens = self._held.calls - held.calls, self._held.tokens - held.tokens
            self._held = Usage(calls, tokens=tokens, usd=self._held.usd - held.usd if calls else 0)

    def charge(self, name: str, usage: Usage) -> None:
        with self._lock:
            self.spent += usage
            self.largest[name] = _larger(usage, self.largest.get(name, usage))
            self._charged[name] += 1

    def check(self) -> None:
        """Raise if calls whose cost could not be known beforehand have passed the cap."""
        self._refuse_over(self.spent)

    @asynccontextmanager
    async def slow_start(self, name: str) -> AsyncIterator[None]:
        """For a system that tells its cost only as it replies.

        No more of its calls are in flight than it has reported costs, so they go 1, 1, 2, 4, ...
        One that reports none, or fails from the start, is not held back.
        """
        while self._in_flight[name] >= max(1, self._charged[name]) and self._is_slowed(name):
            await anyio.sleep(SECONDS_BETWEEN_LOOKS)
        self._in_flight[name] += 1
        try:
            yield
        except Exception:
            self._failed[name] += 1
            raise
        else:
            self._costless.add(name)
        finally:
            self._in_flight[name] -= 1

    def _is_slowed(self, name: str) -> bool:
        if self.caps.calls is None and self.caps.usd is None:  # such a reply has no tokens
            return False
        unknown = name not in self._costless and self._failed[name] < FIRST_CALLS
        return unknown or name in self._charged

    def _refuse_over(self, usage: Usage) -> None:
        if cap := self._over(usage):
            self.reached = True
            self._on_reached()
            raise BudgetReached(
                f"the budget of {cap} was reached. What it paid for is kept: run again to "
                "go on from there, or raise `budget` in evaltasks.yaml"
            )

    def _over(self, usage: Usage) -> str | None:
        caps = self.caps
        if caps.calls is not None and usage.calls > caps.calls:
            return f"{caps.calls:,} calls"
        if caps.tokens is not None and usage.tokens > caps.tokens:
            return f"{caps.tokens:,} tokens"
        if caps.usd is not None and usage.usd > caps.usd + 1e-9:
            return f"${caps.usd:g}"
        return None


def _larger(usage: Usage, other: Usage) -> Usage:
    return replace(usage, tokens=max(usage.tokens, other.tokens), usd=max(usage.usd, other.usd))
