"""The sentences that say why a metric did not pass."""

from evaltasks.common.wording import amount, count, one_line, some
from evaltasks.gate.broken import asked
from evaltasks.gate.drop import Drop
from evaltasks.gate.evidence import Evidence


def reason(template: str, e: Evidence, allowed: float, drops: list[Drop]) -> str:
    """What a limit says of the drops that it found. Only slices come several at a time."""

    def shown(value: float) -> str:
        return amount(value, e.metric.unit)

    floor, ceiling, size = e.metric.rule.floor or 0.0, e.metric.rule.ceiling or 0.0, drops[0].size
    broken, against = e.result.broken, len(e.flips.against) if e.flips else 0
    return template.format(
        change=_change(e, drops),
        drop=shown(size),
        limit=shown(allowed),
        broken=f"{count(len(broken), 'row')} that the baseline always got right were wrong in "
        f"every try, against {against:,} that went the other way: {some(broken)}",
        failed=e.new_failures and failed_rows(e),
        under_floor=f"{shown(floor - size)} is under its floor of {shown(floor)}",
        over_ceiling=f"{shown(ceiling + size)} is over its ceiling of {shown(ceiling)}",
    )


def failed_rows(e: Evidence) -> str:
    rows, first = e.new_failures, e.new_failures[0]
    times = ", each time it was asked" if asked(first) > 1 else ""
    return (
        f"the system failed on {count(len(rows), 'row')} that the baseline answered{times}: "
        f"{some([row.id for row in rows])} ({one_line(first.attempts[0].failure or '', 200)})"
    )


def unknown_direction(e: Evidence) -> str:
    line = f"{one_line(e.metric.name, 60)}: {{better: higher}}"
    return (
        "it is not known which way is better, so a move either way counts. Declare it in "
        f"evaltasks.yaml, under tasks: {one_line(e.task, 60)}: metrics: `{line}` (or lower)"
    )


def _change(e: Evidence, drops: list[Drop]) -> str:
    worse, unit = "got worse" if e.metric.scale.better else "moved", e.metric.unit
    slices = [drop.slice for drop in drops if drop.slice]
    if not slices:
        return f"it {worse} by {amount(drops[0].size, unit)}"
    if len(slices) > 1:
        return f"{len(slices):,} slices {worse} ({some([one.name for one in slices])})"
    (one,) = slices
    kind = "" if one.kind == "column" else f"the {one.kind} "
    return (
        f"{kind}{one_line(one.name, 80)} went from {amount(one.baseline, unit)} to "
        f"{amount(one.candidate, unit)} on {count(one.rows, 'row')}"
    )
