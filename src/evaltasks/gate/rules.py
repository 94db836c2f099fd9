"""When a metric has regressed, and when it is inconclusive. `errors.py` has the rest.

To add a rule about an amount, add a `Limit`: the gate, the sharing of alpha and `--early-stop` all
read that list. A rule about single rows goes in `by_single_rows`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from evaltasks.common.wording import count, some
from evaltasks.gate.broken import asked
from evaltasks.gate.drop import Drop
from evaltasks.gate.evidence import Against, Evidence
from evaltasks.gate.reasons import failed_rows
from evaltasks.stats.sign_flip import TIE

Family = Literal["means", "slices", "broken rows"]
SHARES_OF_ALPHA: dict[str, float] = {"means": 0.70, "slices": 0.15, "broken rows": 0.15}
HARD_LIMIT_ROWS = 3
ANCHOR_TOLERANCES = 2
NEARLY = 20
"""A slice whose p is within this many times its level is worth another epoch."""
REAL, IN_DOUBT = " and beyond noise", ", but that may be noise"


@dataclass(frozen=True)
class Limit:
    against: Against
    allowed: float
    says: str
    """When it is broken. `reasons.py` fills it in."""
    family: Family | None = None
    """The drop must be significant, among these tests."""
    fewest_rows: int = 0
    """The drop must be this many rows' worth."""
    in_doubt: str = ""
    """What it says of a drop that is past it but may be noise, if that is inconclusive."""

    def is_broken_by(self, drop: Drop) -> bool:
        enough = not self.fewest_rows or drop.rows_worth >= self.fewest_rows - TIE
        return past(drop.size, self.allowed) and enough and (drop.significant or not self.family)


Finding = tuple[Limit, Drop]


def limits(tolerance: float, hard_limit: float | None) -> Iterator[Limit]:
    """Every rule about an amount."""
    says = "{change}, past the tolerance of {limit}"
    yield Limit("baseline", tolerance, says + REAL, "means", in_doubt=says + IN_DOUBT)
    if hard_limit is not None:
        says = "{change}, past the hard limit of {limit}"
        yield Limit("baseline", hard_limit, says, fewest_rows=HARD_LIMIT_ROWS)
        yield Limit("slices", hard_limit, says + REAL, "slices", in_doubt="{change}" + IN_DOUBT)
    slide = ANCHOR_TOLERANCES * tolerance
    yield Limit("anchor", slide, "small losses have added up to {drop} since the anchor", "means")
    yield Limit("steady rows", tolerance, "{broken}", "broken rows")
    yield Limit("answered rows", 0, "{failed}", "means")
    yield Limit("floor", 0, "{under_floor}")
    yield Limit("ceiling", 0, "{over_ceiling}")


def by_single_rows(e: Evidence) -> Iterator[str]:
    """The rules that no test softens."""
    if e.critical_worse:
        worse = "got worse" if e.metric.scale.better else "moved"
        yield f"{count(len(e.critical_worse), 'critical row')} {worse}: {some(e.critical_worse)}"
    if e.new_leaks:
        yield f"a new leak in {count(len(e.new_leaks), 'row')}: {some(e.new_leaks)}"
    if any(asked(row) > 1 for row in e.new_failures):
        yield failed_rows(e)


def held(e: Evidence) -> Iterator[Finding]:
    """Each limit with each drop that it applies to."""
    for limit in limits(e.tolerance, e.hard_limit):
        yield from ((limit, drop) for drop in e.drops.get(limit.against, ()))


def regressions(e: Evidence) -> list[Finding]:
    """For each drop, the first limit that it breaks."""
    broken: dict[Drop, Limit] = {}
    for limit, drop in held(e):
        if limit.is_broken_by(drop):
            broken.setdefault(drop, limit)
    # A drop that blocks by itself is no sum of small losses.
    at_once = any(limit.against == "baseline" for limit in broken.values())
    found = ((limit, drop) for drop, limit in broken.items())
    return [(limit, drop) for limit, drop in found if not (at_once and limit.against == "anchor")]


def doubts(e: Evidence) -> list[Finding]:
    """The drops that are past a limit, and that more rows or epochs could show to be real."""
    return [
        (limit, drop)
        for limit, drop in held(e)
        if limit.in_doubt
        and past(drop.size, limit.allowed)
        and (not drop.slice or (drop.p <= NEARLY * drop.level and drop.p < 1 / NEARLY))
    ]


def past(value: float, limit: float) -> bool:
    """0.82 - 0.80 is not past 0.02, whatever floating point says."""
    return value > limit + TIE
