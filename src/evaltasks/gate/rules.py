"""When a metric has regressed, and when it is inconclusive. `errors.py` has the rest."""

from collections.abc import Iterator

from evaltasks.common.wording import amount, count, some
from evaltasks.gate.evidence import Evidence
from evaltasks.stats.sign_flip import TIE

HARD_LIMIT_ROWS = 3
ANCHOR_TOLERANCES = 2


def regressions(e: Evidence) -> Iterator[str]:
    unit, floor, ceiling = e.result.unit, e.rule.floor, e.rule.ceiling
    change = f"it got worse by {amount(e.drop, unit)}"
    if _past(e.drop, e.tolerance) and e.significant:
        yield f"{change}, past the tolerance of {amount(e.tolerance, unit)} and beyond noise"
    elif _past(e.drop, e.hard_limit) and e.rows_worth >= HARD_LIMIT_ROWS - TIE:
        yield f"{change}, past the hard limit of {amount(e.hard_limit or 0, unit)}"
    elif _past(e.slide, ANCHOR_TOLERANCES * e.tolerance) and e.slide_significant:
        yield f"small losses have added up to {amount(e.slide, unit)} since the anchor"
    if floor is not None and _past(floor, e.level):
        yield f"{amount(e.level, unit)} is under its floor of {amount(floor, unit)}"
    if ceiling is not None and _past(e.level, ceiling):
        yield f"{amount(e.level, unit)} is over its ceiling of {amount(ceiling, unit)}"
    if e.critical_worse:
        yield f"{count(len(e.critical_worse), 'critical row')} got worse: {some(e.critical_worse)}"
    if e.new_leaks:
        yield f"a new leak in {count(len(e.new_leaks), 'row')}: {some(e.new_leaks)}"


def doubts(e: Evidence) -> Iterator[str]:
    unit = e.result.unit
    if _past(e.drop, e.tolerance):
        yield (
            f"it got worse by {amount(e.drop, unit)}, past the tolerance of "
            f"{amount(e.tolerance, unit)}, but that may be noise"
        )
    elif _past(e.hidden_drop, e.tolerance):
        yield (
            f"unscored rows whose answers changed could hide a drop of "
            f"{amount(e.hidden_drop, unit)}; scoring them would settle it"
        )


def _past(value: float, limit: float | None) -> bool:
    """0.82 - 0.80 is not past 0.02, whatever floating point says."""
    return limit is not None and value > limit + TIE
