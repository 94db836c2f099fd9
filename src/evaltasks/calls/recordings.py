"""The model replies that a task's baseline holds, and which of them one pass may replay."""

import math
from collections import Counter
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
        """Those to this request, in order: the row's own, or else those of another row.

        A row that is asked anew keeps what it shares with one that is not, so the two stay alike.
        """
        own = _under(key, self.attempt(row_id, epoch))
        # The gateway may have taken one epoch of a row for another that runs beside it.
        epochs = (epoch, *range(1, self.epochs + 1))
        holders = (self._holders.get((self._place(one), key)) for one in epochs)
        return own or _under(key, next(filter(None, holders), None))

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
    """The tenth of the rows with the oldest replies.

    Ties are spread over the whole set, but rows that open with the same request go together.
    """
    kept = {
        row.id: calls
        for row in baseline.rows.values()
        if (calls := [call for call in _calls(row) if call.reply is not None])
    }
    holders = Counter(key for calls in kept.values() for key in {call.key for call in calls})

    def age(row_id: str) -> tuple[str, str]:
        """A shared reply may not be renewed, and must not keep a row first in line."""
        calls = kept[row_id]
        own = [call for call in calls if holders[call.key] == 1]
        return min(call.asked for call in own or calls), digest(calls[0].key)

    in_line = sorted(kept, key=age)
    oldest = in_line[: math.ceil(REFRESHED_SHARE * len(kept))]
    # Rows that share every request would otherwise never be renewed.
    requests = {frozenset(call.key for call in kept[row_id]) for row_id in oldest}
    return {one for one in in_line if frozenset(call.key for call in kept[one]) in requests}
