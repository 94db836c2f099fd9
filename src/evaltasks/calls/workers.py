"""Doing the same async work on many items."""

from collections.abc import Awaitable, Callable, Sequence

import anyio

AT_ONCE = 256


async def for_each[T, R](
    items: Sequence[T], work: Callable[[T], Awaitable[R]], at_once: int = AT_ONCE
) -> list[R]:
    """The results, in order. The session limits the calls; this limits what waits for them."""
    waiting, done = enumerate(items), {}

    async def worker() -> None:
        for at, item in waiting:
            done[at] = await work(item)

    async with anyio.create_task_group() as group:
        for _ in range(at_once):
            group.start_soon(worker)
    return [done[at] for at in range(len(items))]
