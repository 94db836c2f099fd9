"""What `dataset check` finds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    blocks: bool
    rows: tuple[str, ...]
    message: str
    """Holds no text of a holdout row."""
