"""Starts rows no faster than the event loop can take them.

A replayed row never waits, so a hundred at once would keep the loop busy for tens of milliseconds
at each step. That would hold up the calls that are really made, and add to every row's time.
"""

import time

import anyio
from anyio.lowlevel import checkpoint

BUSY_SECONDS = 0.0005
"""A pass of the loop that takes more CPU time than this had other work to do."""
MOST_PASSES = 20
"""So that a project's own busy task cannot stall the run."""


class Pacer:
    def __init__(self) -> None:
        self._line = anyio.Lock(fast_acquire=True)

    async def wait_for_a_turn(self) -> None:
        async with self._line:
            for _ in range(MOST_PASSES):
                started = time.thread_time()
                await checkpoint()
                if time.thread_time() - started < BUSY_SECONDS:
                    return
