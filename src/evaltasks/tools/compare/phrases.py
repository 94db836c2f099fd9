"""The comparison's sentences."""

from collections.abc import Iterator, Sequence

from evaltasks.common.wording import count, some
from evaltasks.report.phrases import spending
from evaltasks.tools.compare.result import PEOPLE, Decision, Difference, Pairwise, RunSummary
from evaltasks.tools.compare.tables import DIFFERENCES_SHOWN

UNITS = (
    "Scores have 95% intervals. Time and tokens are for one answer, cost for 1,000, and the "
    "longest answer is in characters. Judges are not counted."
)


def title(decision: Decision) -> str:
    if not decision.runs:
        return f"No comparison, {decision.date}"
    size = f"{len(decision.runs)} runs on {count(decision.rows, 'row')}"
    return f"{decision.task}: {size}, {decision.date}"


def findings(decision: Decision) -> Iterator[str]:
    yield from (f"Error: {error}." for error in decision.errors)
    for metric in decision.metrics:
        if between := [one for one in decision.differences if one.metric == metric]:
            yield _lead(metric, decision, between)
    for run in decision.runs:
        yield from _beaten(run)
    if unknown := [r.name for r in decision.runs if None in (r.median_seconds, r.usd_per_answer)]:
        who = "any run" if len(unknown) == len(decision.runs) else some(unknown)
        timed = all(run.median_seconds is not None for run in decision.runs)
        what = "Cost" if timed else "Time or cost"
        yield f"{what} is not known for {who}; such a run neither beats nor is beaten."
    elif decision.runs and not any(run.beaten_by for run in decision.runs):
        yield "No run is beaten: none is clearly better in one respect and no worse in the rest."


def differences_note(decision: Decision) -> str:
    tests = count(len(decision.differences), "comparison")
    note = (
        f"Rows are paired. p is corrected for {tests}, and real means at most {decision.alpha:g}."
    )
    more = sum(one.moved for one in decision.differences) - DIFFERENCES_SHOWN
    return f"{note} --json has {more:,} more." if more > 0 else note


def pairwise_notes(pairwise: Pairwise) -> Iterator[str]:
    yield f"A win counts only when it holds in both orders. The judge is {pairwise.judge}."
    if identical := sum(duel.identical for duel in pairwise.duels):
        yield f"Identical answers made {count(identical, 'tie')}, at no call."
    if forfeits := sum(duel.forfeits for duel in pairwise.duels):
        yield f"{count(forfeits, 'win')} came from the other system failing."
    yield f"Judge: {spending(pairwise.usage)}."


def cascade_note(decision: Decision) -> str:
    checks = dict.fromkeys(name for cascade in decision.cascades for name in cascade.checks)
    return (
        f"The second run takes over when the first fails {' or '.join(checks)}, checked without "
        "the reference. An escalated answer takes the time and cost of both."
    )


def _beaten(run: RunSummary) -> Iterator[str]:
    winners: dict[str, list[str]] = {}
    for winner, (*respects, last) in run.beaten_on.items():
        what = " and ".join(filter(None, [", ".join(respects), last]))
        winners.setdefault(what, []).append(winner)
    for what, names in winners.items():
        yield f"{run.name} is beaten on {what} by {some(names)}, and is better in nothing."


def _lead(metric: str, decision: Decision, between: Sequence[Difference]) -> str:
    name = "people's score" if metric == PEOPLE else metric
    if not any(one.moved for one in between):
        return f"{name} is the same on every row."
    if not any(one.real for one in between):
        return f"No difference in {name} is beyond noise."
    runs, scale = decision.runs, decision.scales[metric]
    if not scale.better:
        return (
            f"{name} differs beyond noise, but which way is better is not known. Declare it in "
            f"evaltasks.yaml: {metric}: {{better: higher}}, or lower."
        )
    tested = {side for one in between for side in (one.ahead, one.behind)}
    best = max(
        (run for run in runs if run.name in tested),
        key=lambda r: scale.sign * r.metrics[metric].mean,
    )
    behind = {one.behind for one in between if one.ahead == best.name and one.real}
    close = [run.name for run in runs if run.name in tested - behind - {best.name}]
    if close:
        return f"{best.name} is ahead on {name} but its lead over {some(close)} may be noise."
    return f"{best.name} is best on {name} and its lead is beyond noise."
