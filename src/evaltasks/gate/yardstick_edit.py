"""What a change does to a task's yardstick: its rows, scorers, calibration and policy."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class FieldEdit:
    """One field of a row, or one key of the policy, as text. None where it is absent."""

    field: str
    before: str | None
    after: str | None


@dataclass
class RowEdit:
    id: str
    kind: Literal["added", "edited", "removed"]
    question: str | None = None
    """None on a holdout row, and on a removed row that only a baseline knows."""
    fields: list[FieldEdit] = field(default_factory=list)
    """Of an edited row. Empty without `--base`, since a baseline keeps only a hash of them."""


@dataclass
class ScoreEdit:
    """One metric of the same system, by the old yardstick and by the new."""

    metric: str
    kind: Literal["added", "removed", "redefined", "unchanged"]
    before: float | None
    after: float | None


@dataclass
class Flip:
    """An answer that the two yardsticks score differently."""

    id: str
    metric: str
    before: float
    after: float
    why: str
    """The new yardstick's reason."""
    question: str | None
    answer: str | None


@dataclass
class YardstickEdit:
    rows: list[RowEdit] = field(default_factory=list)
    scorers: list[str] = field(default_factory=list)
    """The project's own scorers whose code, or a file that it reads, has changed."""
    policy: list[FieldEdit] = field(default_factory=list)
    scores: list[ScoreEdit] = field(default_factory=list)
    """Every metric, when rows or scorers were edited."""
    flips: list[Flip] = field(default_factory=list)
    """The largest first."""

    def summary(self) -> list[str]:
        """A few words for each part: `3 rows added`, `key_facts redefined`."""
        kinds = [row.kind for row in self.rows]
        return [
            *(
                f"{rows:,} {'row' if rows == 1 else 'rows'} {kind}"
                for kind in ("added", "edited", "removed")
                if (rows := kinds.count(kind))
            ),
            *(f"{one.metric} {one.kind}" for one in self.scores if one.kind != "unchanged"),
            *(f"the code of {scorer} edited" for scorer in self.scorers),
            *["the policy edited"] * bool(self.policy),
        ]
