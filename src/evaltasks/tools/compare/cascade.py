"""What it would give if the fast run answered, and the slow one took over where a check fails."""

from dataclasses import replace
from statistics import fmean

from evaltasks.common.errors import UserError
from evaltasks.common.policy import Policy
from evaltasks.common.wording import some
from evaltasks.record.run import Attempt, Run
from evaltasks.tools.compare.entrants import Entrant
from evaltasks.tools.compare.ranking import figure_of, metrics_of, summarise
from evaltasks.tools.compare.result import Cascade
from evaltasks.tools.compare.routing import Routing


def cascade_of(fast: Entrant, slow: Entrant, routing: Routing, policy: Policy) -> Cascade:
    # A check would find its own choices good, so it does not measure the result.
    # Nor can what a task makes of all its rows or epochs be put together from two runs.
    metrics = {
        name: info
        for name, info in fast.run.metrics.items()
        if name in fast.run.measured and name in slow.run.measured
        if info.kind in ("score", "rate") and not {name, info.source} & set(routing.checks)
    }
    blend = Run(fast.run.task, metrics=metrics)
    units: dict[object, list[bool]] = {}
    for row in fast.run.rows.values():
        later = slow.run.rows[row.id].attempts
        sent_on = [(row.id, at) in routing.escalated for at in range(len(row.attempts))]
        attempts = [
            _served(first, later[at % len(later)] if sent_on[at] else None, routing)
            for at, first in enumerate(row.attempts)
        ]
        blend.rows[row.id] = replace(row, attempts=attempts)
        units.setdefault(row.unit, []).extend(sent_on)
    run_summary = summarise(f"{fast.name}, then {slow.name}", blend, metrics_of([blend], policy))
    if not run_summary.metrics:
        raise UserError(
            f"the check that routes ({some(routing.checks)}) must not measure the result, and "
            "there is no other metric. Route with another: --check NAME"
        )
    # Time and cost follow the rows, so their share is over rows; a group only widens its interval.
    share = fmean(sent for of_unit in units.values() for sent in of_unit)
    escalated = figure_of([share] * len(units), len(blend.rows))
    return Cascade(fast.name, slow.name, routing.checks, escalated, run_summary)


def _served(first: Attempt, second: Attempt | None, routing: Routing) -> Attempt:
    """The answer that the user gets, with the time and cost of all that led to it."""
    steps = [first, second] if second else [first]
    # A call that failed may have left neither, and is no reason to know nothing of the rest.
    seconds = [step.seconds for step in steps if step.seconds is not None or not step.failure]
    usd = [step.usd for step in steps if step.usd is not None or not step.failure]
    return replace(
        steps[-1], seconds=_total([*seconds, routing.seconds]), usd=_total([*usd, routing.usd])
    )


def _total(parts: list[float | None]) -> float | None:
    return None if None in parts else sum(part or 0.0 for part in parts)
