"""How well a scorer agreed with people when it was last measured."""

from dataclasses import dataclass, field


@dataclass(slots=True, frozen=True)
class Tally:
    labelled: int
    agree: int

    def __post_init__(self) -> None:
        if not 0 <= self.agree <= self.labelled > 0:
            raise ValueError("agree should be from 0 to labelled, and labelled above 0")

    @property
    def share(self) -> float:
        return self.agree / self.labelled


@dataclass(slots=True, frozen=True)
class Calibration:
    """One scorer of one task. Labels that were picked for doubt are not counted."""

    task: str
    name: str
    definition: str
    """The metric's `MetricInfo.definition` then."""
    created: str
    """When the newest of the labelled runs was made."""
    tally: Tally
    kappa: float | None = None
    judge: str | None = None
    tags: dict[str, Tally] = field(default_factory=dict)
