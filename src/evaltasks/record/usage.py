"""What calls to a model or a system used."""

from dataclasses import dataclass


@dataclass(slots=True)
class Usage:
    calls: int = 0
    saved: int = 0
    """Calls that a known verdict or a kept reply made needless."""
    tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0
    """Calls to a model with no known price, which `usd` leaves out."""
    seconds: float = 0.0
    replayed: int = 0
    """Calls that got the baseline's recorded reply. They are in no other field."""

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.calls + other.calls,
            self.saved + other.saved,
            self.tokens + other.tokens,
            self.usd + other.usd,
            self.unpriced + other.unpriced,
            self.seconds + other.seconds,
            self.replayed + other.replayed,
        )
