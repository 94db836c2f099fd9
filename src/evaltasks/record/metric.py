"""What a run knows of each of its metrics."""

from dataclasses import dataclass
from typing import Literal

from evaltasks.record.sources import Sources

LEAK_METRIC = "pii_leak"
Better = Literal["higher", "lower"]


@dataclass(slots=True, frozen=True)
class MetricInfo:
    definition: str = ""
    """Hashes the scorer's settings; for a judge, its rubric and model."""
    judged: bool = False
    judge: str | None = None
    scale: tuple[int, int] | None = None
    threshold: float | None = None
    not_run: str | None = None
    """Why not, and how to turn it on."""
    sources: Sources | None = None
    """A project's rubric file."""
    waived: bool = False
    """It did not run, and the command was asked to do without it."""
    better: Better | None = None
    """None when the direction is not known."""
    range: tuple[float, float] | None = None
    version: int = 1
    """Rises when a release changes what one of our scorers gives."""
