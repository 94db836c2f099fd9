import time

import anyio
import pytest
from anyio.lowlevel import checkpoint

from evaltasks.runner.pacing import BUSY_SECONDS, MOST_PASSES, Pacer


@pytest.mark.parametrize(("steps", "done_by_then"), [(5, 5), (1000, MOST_PASSES)])
def test_a_row_waits_for_a_busy_loop_but_not_for_ever(steps, done_by_then):
    done = []

    async def busy():
        for step in range(steps):
            until = time.thread_time() + 2 * BUSY_SECONDS
            while time.thread_time() < until:
                pass
            done.append(step)
            await checkpoint()

    async def main():
        async with anyio.create_task_group() as group:
            group.start_soon(busy)
            await Pacer().wait_for_a_turn()
            group.cancel_scope.cancel()
            return len(done)

    assert anyio.run(main) == done_by_then
