"""When a metric has regressed, and when it is inconclusive. `errors.py` has the rest.

To add a rule about an amount, add a `Limit`: the gate, the sharing of alpha and `--early-stop` all
read that list. A rule about single rows goes in `by_single_rows`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from evaltasks.common.wording import amount, count, one_line, some
from evaltasks.gate.broken import asked
from evaltasks.gate.drop import Drop
from evaltasks.gate.evidence import Against, Evidence
from evaltasks.stats.sign_flip import TIE

Family = Literal["means", "slices", "broken rows"]
SHARES_OF_ALPHA: dict[str, float] = {"means": 0.70, "slices": 0.15, "broken rows": 0.15}
HARD_LIMIT_ROWS = 3
ANCHOR_TOLERANCES = 2
NEARLY = 20
"""A slice whose p is within this many times its level is worth another epoch."""


@dataclass(frozen=True)
class Limit:
    against: Against
    allowed: float
    says: str
    family: Family | None = None
    """The drop must be significant, among these tests."""
    fewest_rows: int = 0
    """The drop must be this many rows' worth."""

    def is_broken_by(self, drop: Drop) -> bool:
        enough = not self.fewest_rows or drop.rows_worth >= self.fewest_rows - TIE
        return past(drop.size, self.allowed) and enough and (drop.significant or not self.family)


def limits(tolerance: float, hard_limit: float | None) -> Iterator[Limit]:
    """Every rule about an amount."""
    yield Limit(
        "baseline", tolerance, "{change}, past the tolerance of {limit} and beyond noise", "means"
    )
    if hard_limit is not None:
        says = "past the hard limit of {limit}"
        yield Limit("baseline", hard_limit, "{change}, " + says, fewest_rows=HARD_LIMIT_ROWS)
        yield Limit("slices", hard_limit, "{slice}, " + says + " and beyond noise", "slices")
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
        yield _failed(e)


def held(e: Evidence) -> Iterator[tuple[Limit, Drop]]:
    """Each limit with each drop that it applies to."""
    for limit in limits(e.tolerance, e.hard_limit):
        yield from ((limit, drop) for drop in e.drops.get(limit.against, ()))


def regressions(e: Evidence) -> list[str]:
    """One reason for each drop: the first limit that it breaks."""
    reasons: dict[Drop, str] = {}
    for limit, drop in held(e):
        if drop not in reasons and limit.is_broken_by(drop):
            reasons[drop] = _said(limit.says, e, limit, drop)
    return list(dict.fromkeys([*reasons.values(), *by_single_rows(e)]))


def doubts(e: Evidence) -> Iterator[tuple[Drop | None, str]]:
    for limit, drop in held(e):
        if not (limit.family and past(drop.size, limit.allowed)):
            continue
        if limit.against == "baseline":
            says = "{change}, past the tolerance of {limit}, but that may be noise"
            yield drop, _said(says, e, limit, drop)
        elif limit.against == "slices" and drop.p <= NEARLY * drop.level and drop.p < 1 / NEARLY:
            yield drop, _said("{slice}, but that may be noise", e, limit, drop)
    if e.new_failures:
        yield None, f"{_failed(e)}. `evaltasks run` asks again, to tell a crash from bad luck"


def past(value: float, limit: float) -> bool:
    """0.82 - 0.80 is not past 0.02, whatever floating point says."""
    return value > limit + TIE


def _said(template: str, e: Evidence, limit: Limit, drop: Drop) -> str:
    def shown(value: float) -> str:
        return amount(value, e.metric.unit)

    floor, ceiling, part = e.metric.rule.floor or 0.0, e.metric.rule.ceiling or 0.0, drop.slice
    broken, against = e.result.broken, len(e.flips.against) if e.flips else 0
    return template.format(
        change=f"it {'got worse' if e.metric.scale.better else 'moved'} by {shown(drop.size)}",
        drop=shown(drop.size),
        limit=shown(limit.allowed),
        slice=part
        and f"{'' if part.kind == 'column' else f'the {part.kind} '}{one_line(part.name, 80)} went "
        f"from {shown(part.baseline)} to {shown(part.candidate)} on {count(part.rows, 'row')}",
        broken=f"{count(len(broken), 'row')} that the baseline always got right were wrong in "
        f"every try, against {against:,} that went the other way: {some(broken)}",
        failed=e.new_failures and _failed(e),
        under_floor=f"{shown(floor - drop.size)} is under its floor of {shown(floor)}",
        over_ceiling=f"{shown(ceiling + drop.size)} is over its ceiling of {shown(ceiling)}",
    )


def _failed(e: Evidence) -> str:
    rows, first = e.new_failures, e.new_failures[0]
    times = ", each time it was asked" if asked(first) > 1 else ""
    return (
        f"the system failed on {count(len(rows), 'row')} that the baseline answered{times}: "
        f"{some([row.id for row in rows])} ({one_line(first.attempts[0].failure or '', 200)})"
    )
