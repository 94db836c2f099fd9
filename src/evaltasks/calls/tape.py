"""The model calls of one try of one row: replayed where the baseline has them, and recorded."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from evaltasks.calls.session import Session
from evaltasks.common.hashing import digest
from evaltasks.record.packing import unpack
from evaltasks.record.recorded_call import RecordedCall
from evaltasks.record.stamp import ReplyFacts
from evaltasks.record.usage import Usage


class Tape:
    def __init__(self, session: Session, row_id: str, epoch: int) -> None:
        self.session, self.row_id, self.epoch = session, row_id, epoch
        self.calls: list[RecordedCall] = []
        self.usage = Usage()
        """What this run spent."""
        self.live = False
        """A request went to a model, whether or not it was answered."""
        self.in_flight = 0
        self.replayed_seconds = 0.0
        self.fault: str | None = None
        self.keeps_replies = True
        self._taken: Counter[str] = Counter()
        self._busy_since = 0.0

    @property
    def replayed(self) -> bool:
        """Whether it made calls, and each got a recorded reply."""
        return bool(self.calls) and not self.live

    def expects(self, key: str) -> bool:
        """Whether this very row made the request in the baseline, and has not yet made it now."""
        recordings = self.session.recordings
        attempt = recordings and recordings.attempt(self.row_id, self.epoch)
        return bool(attempt and sum(one.key == key for one in attempt.calls) > self._taken[key])

    def replay(self, key: str) -> RecordedCall | None:
        """The recorded call. A request that is made again gets the next one, or none."""
        recordings = self.session.recordings
        held = recordings.replies(self.row_id, self.epoch, key) if recordings else []
        place = self._taken[key]
        self._taken[key] += 1
        if place >= len(held) or (call := held[place]).reply is None:
            return None
        self.calls.append(call)
        self.usage.replayed += 1
        self.replayed_seconds += call.seconds
        return call

    def share(self, call: RecordedCall, waited: float) -> None:
        """Take the call that another row has made in this run. It costs nothing more."""
        self.calls.append(call)
        self.usage.replayed += 1
        self.replayed_seconds += max(0, call.seconds - waited)

    def journal_key(self, key: str) -> str:
        """Under which the reply to this request, made next, waits for a run that goes on."""
        earlier = sum(call.key == key for call in self.calls)
        return digest([self.session.scope, self.row_id, self.epoch, key, earlier])

    def resume(self, key: str) -> RecordedCall | None:
        """The call as an unfinished run made it. It is a new draw, so not replayed."""
        if not (kept := self.session.journal.take(self.journal_key(key))):
            return None
        self.calls.append(call := unpack(RecordedCall, kept))
        self.live = True
        self.usage.saved += 1
        self.replayed_seconds += call.seconds
        return call

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Around a call to a model, with `record` inside."""
        self.live = True
        if not self.in_flight:
            self._busy_since = time.monotonic()
        self.in_flight += 1
        try:
            yield
        finally:
            self.in_flight -= 1

    def record(
        self, key: str, model: str, reply: Any, usage: Usage, first_token: float | None = None
    ) -> RecordedCall:
        """`reply` is None for one that must be asked for again."""
        now = time.monotonic()
        seconds = min(usage.seconds, now - self._busy_since)  # overlapping calls share their time
        self._busy_since = now
        call = RecordedCall(
            key,
            model,
            self.session.started,
            reply,
            round(seconds, 4),
            usage.tokens,
            None if usage.unpriced else usage.usd,
            first_token,
        )
        self.calls.append(call.without(self.session.redact))
        self.usage += usage
        return self.calls[-1]

    def describe(self, facts: ReplyFacts) -> None:
        """Give a row's facts these calls. A replayed one counts with its tokens and cost."""
        facts.fault = facts.fault or self.fault
        if self.usage.calls:  # which need not be on this tape
            facts.usage = self.usage
        if not self.calls:
            return
        if not self.keeps_replies:
            self.calls = [replace(call, reply=None) for call in self.calls]
        costs = [call.usd for call in self.calls if call.usd is not None]
        facts.calls, facts.replayed, facts.usage = self.calls, self.replayed, self.usage
        facts.tokens = sum(call.tokens for call in self.calls)
        facts.usd = sum(costs) if len(costs) == len(self.calls) else None


_current: ContextVar[Tape | None] = ContextVar("evaltasks tape", default=None)


@contextmanager
def taping(session: Session, row_id: str, epoch: int) -> Iterator[Tape]:
    """Replay and record what `generate` is asked inside."""
    token = _current.set(tape := Tape(session, row_id, epoch))
    try:
        yield tape
    finally:
        _current.reset(token)


def current_tape() -> Tape | None:
    return _current.get()
