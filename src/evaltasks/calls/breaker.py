"""A circuit breaker: stops calling a model or system that keeps failing.

Waiting out each row that is left would take hours.
"""

from collections import Counter

MAX_FAILURES = 20


class Breaker:
    def __init__(self) -> None:
        self._in_a_row: Counter[str] = Counter()

    def is_open(self, name: str) -> bool:
        """Whether calls to it have stopped."""
        return self._in_a_row[name] >= MAX_FAILURES

    def failed(self, name: str) -> None:
        self._in_a_row[name] += 1

    def answered(self, name: str) -> None:
        self._in_a_row[name] = 0
