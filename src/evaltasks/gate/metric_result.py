"""What the gate finds of one metric, and of one row."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from evaltasks.common.policy import Better

Verdict = Literal["pass", "inconclusive", "regressed", "error"]
MILDEST_FIRST: tuple[Verdict, ...] = ("pass", "inconclusive", "regressed", "error")
Unit = Literal["score", "seconds", "usd", "count"]
SliceKind = Literal["tag", "class", "field", "column"]


@dataclass
class SliceResult:
    """One metric on some of its rows."""

    name: str
    """A tag, a class or a field by its own name; a column's value as `plan=free`."""
    kind: SliceKind
    rows: int
    baseline: float
    candidate: float
    worse: int
    better: int
    p: float | None = None
    """None when it has not dropped."""
    verdict: Verdict = "pass"


@dataclass
class Concentration:
    """Where a drop lies: `rows` of the `of` rows that got worse are in one slice."""

    slice: str
    rows: int
    of: int


@dataclass
class Confusion:
    """One cell of a classifier's confusion table, in rows. Epochs are averaged."""

    expected: str
    given: str
    """Empty when the answer named no class."""
    baseline: float
    candidate: float


@dataclass
class MetricResult:
    name: str
    candidate: float
    baseline: float | None = None
    """None, like the figures of the change, when the baseline has no such scores."""
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """One-sided, before the correction."""
    verdict: Verdict = "pass"
    reasons: list[str] = field(default_factory=list)
    unit: Unit = "score"
    direction: Better | None = "higher"
    """None when it is not known. `worse` then counts the rows that fell."""
    range: tuple[float, float] | None = None
    rows: int = 0
    worse: int = 0
    better: int = 0
    unscored: int = 0
    not_applicable: int = 0
    since_anchor: float | None = None
    detectable_drop: float | None = None
    too_few_rows: bool = False
    """No drop, however large, could have been told from noise."""
    rows_to_settle: int | None = None
    beyond_noise: bool = False
    """It failed, and no repeat could change that."""
    slices: list[SliceResult] = field(default_factory=list)
    """The worst first."""
    where: Concentration | None = None
    broken: list[str] = field(default_factory=list)
    """The rows that the baseline always got right, and that were wrong every time now."""
    try_again: list[str] = field(default_factory=list)
    """The rows of which one more try could change the verdict."""
    needs_every_row: bool = False
    """The run stopped early on a pass, which the tries of its broken rows have put in doubt."""
    confusion: list[Confusion] = field(default_factory=list)
    inspect_figure: float | None = None
    """What Inspect shows, where that is not `candidate`. A note of the task says why."""


@dataclass
class RowChange:
    """A row that got worse, on the metric that matters most. A holdout row has no text."""

    id: str
    metric: str
    baseline: float | None
    candidate: float
    why: str
    question: str | None
    was: str | None
    now: str | None
    critical: bool
    broke: bool = False
    """It had the best score before."""
    vars: dict[str, Any] = field(default_factory=dict)
    """What the system saw besides the question."""


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=MILDEST_FIRST.index, default="pass")
