"""What lasts for a whole run: its event loop, and the systems that were started on it."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any

from anyio.lowlevel import RunVar

from evaltasks.calls.budget import RunFault

type Start[T] = Callable[[], AbstractAsyncContextManager[T]]

_runner: ContextVar[asyncio.Runner | None] = ContextVar("evaltasks event loop", default=None)


@contextmanager
def one_event_loop() -> Iterator[asyncio.Runner]:
    """Let every `run_async` inside share one loop. What `started` began on it ends with it.

    A system may keep a connection from one pass over the rows to the next, and that belongs to
    the loop which opened it.
    """
    if runner := _runner.get():
        yield runner
        return
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        token = _runner.set(runner)
        try:
            yield runner
        finally:
            _runner.reset(token)


def run_async[T](work: Coroutine[Any, Any, T]) -> T:
    """Run it on the run's loop, or outside `one_event_loop` on a loop of its own."""
    with one_event_loop() as runner:
        return runner.run(work, context=copy_context())


class _Held:
    """A context manager that one task enters, and leaves when the loop or `started` cancels it."""

    def __init__(self, start: Start[Any], after: _Held | None) -> None:
        self.ready = asyncio.Event()
        self.value: Any = None
        self.fault: str | None = None
        self.task = asyncio.create_task(self._hold(start, after))

    async def _hold(self, start: Start[Any], after: _Held | None) -> None:
        if after:
            after.task.cancel()
            await asyncio.wait([after.task])
        try:
            async with start() as self.value:
                self.ready.set()
                with suppress(asyncio.CancelledError):  # so that it leaves as after a success
                    await asyncio.Future()
        except Exception as error:
            if self.ready.is_set():
                raise
            self.fault = str(error)
            self.ready.set()


_held: RunVar[dict[Hashable, _Held]] = RunVar("evaltasks started systems")


async def started[T](
    key: Hashable, start: Start[T], usable: Callable[[T], bool] | None = None
) -> T:
    """What `start` gives. It starts once for each event loop, and again if no longer `usable`.

    Raises:
        RunFault: It could not start.
    """
    _held.set(held := _held.get({}))
    one = held.get(key)
    if not one or (usable and one.ready.is_set() and not one.fault and not usable(one.value)):
        one = held[key] = _Held(start, after=one)
    await one.ready.wait()
    if one.fault is not None:
        raise RunFault(one.fault)
    value: T = one.value
    return value
