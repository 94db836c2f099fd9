"""One reply for all the rows that make the same request in the same epoch.

The gateway cannot tell such rows apart. With a reply each, a later run could hand one row the
other's, and none of its later requests would be replayed.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from evaltasks.calls.tape import Tape
from evaltasks.record.recorded_call import RecordedCall

type Answered = asyncio.Future[RecordedCall | None]


class SharedReplies:
    """Those of one pass."""

    def __init__(self) -> None:
        self._asked: dict[tuple[int, str, int], Answered] = {}
        self._times: Counter[tuple[Tape, str]] = Counter()

    @asynccontextmanager
    async def turn(self, tape: Tape, key: str) -> AsyncIterator[RecordedCall | Answered]:
        """Another row's call, which is now on this tape too, or else where to put this row's."""
        self._times[tape, key] += 1  # a row that repeats its own request wants another draw
        request = (tape.epoch, key, self._times[tape, key])
        if call := await self._wait_for(request, tape):
            yield call
            return
        self._asked[request] = answered = asyncio.get_running_loop().create_future()
        try:
            yield answered
        finally:
            if not answered.done():  # so the client's retry takes its place
                self._times[tape, key] -= 1
                if self._asked.get(request) is answered:
                    del self._asked[request]
                answered.set_result(None)

    async def _wait_for(self, request: tuple[int, str, int], tape: Tape) -> RecordedCall | None:
        started, call = time.monotonic(), None
        while not call and (earlier := self._asked.get(request)):
            with tape.asking():
                call = await asyncio.shield(earlier)
        if not call or call.reply is None:
            return None
        tape.share(call, waited=time.monotonic() - started)
        return call
