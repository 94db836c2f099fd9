"""The model replies that a task's baseline holds, and which of them one pass may replay."""

import math
from functools import cached_property

from evaltasks.common.hashing import digest
from evaltasks.record.recorded_call import RecordedCall
from evaltasks.record.run import Attempt, RowRecord, Run

REFRESHED_SHARE = 0.1


class Recordings:
    """A row's nth attempt replays the baseline's nth.

    Where the baseline has fewer, a repeat starts over, so that unchanged rows still differ by
    nothing. A refresh asks instead, since its attempts are kept as separate draws.
    """

    def __init__(self, baseline: Run, round: int = 1, refresh: bool = False) -> None:
        self.epochs = 1
        """The task's, once it has loaded."""
        self.metrics = baseline.metrics
        self._rows, self._round = baseline.rows, round
        self._held_epochs = None if refresh else baseline.epochs
        self._asked_anew = _oldest(baseline) if refresh else set()

    def attempt(self, row_id: str, epoch: int) -> Attempt | None:
        """The baseline's attempt whose replies this one gets."""
        row = None if row_id in self._asked_anew else self._rows.get(row_id)
        place = self._place(epoch)
        return row.attempts[place] if row and place < len(row.attempts) else None

    def replies(self, row_id: str, epoch: int, key: str) -> list[RecordedCall]:
        """Those to this request, in order: the row's own, or else those of another row."""
        if row_id in self._asked_anew:
            return []
        own = _under(key, self.attempt(row_id, epoch))
        return own or _under(key, self._holders.get((self._place(epoch), key)))

    @cached_property
    def models(self) -> set[str]:
        return {call.model for row in self._rows.values() for call in _calls(row)}

    @cached_property
    def _holders(self) -> dict[tuple[int, str], Attempt]:
        return {
            (place, call.key): attempt
            for row in self._rows.values()
            if row.id not in self._asked_anew
            for place, attempt in enumerate(row.attempts)
            for call in attempt.calls
        }

    def _place(self, epoch: int) -> int:
        earlier = self._round - 1
        if self._held_epochs:
            earlier %= max(1, self._held_epochs // self.epochs)
        return earlier * self.epochs + epoch - 1


def _under(key: str, attempt: Attempt | None) -> list[RecordedCall]:
    return [call for call in attempt.calls if call.key == key] if attempt else []


def _calls(row: RowRecord) -> list[RecordedCall]:
    return [call for attempt in row.attempts for call in attempt.calls]


def _oldest(baseline: Run) -> set[str]:
    """The tenth of the rows with the oldest replies. Ties are spread over the whole set."""
    ages = sorted(
        (min(asked), digest(row.id), row.id)
        for row in baseline.rows.values()
        if (asked := [call.asked for call in _calls(row) if call.reply is not None])
    )
    return {row_id for *_, row_id in ages[: math.ceil(REFRESHED_SHARE * len(ages))]}
