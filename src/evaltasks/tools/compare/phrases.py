"""The sentences and tables that every form of the comparison shares, as plain text."""

from collections.abc import Callable, Iterator, Sequence

from evaltasks.common.wording import amount, count, some, with_interval
from evaltasks.report.phrases import change_of, spending
from evaltasks.tools.compare.result import PEOPLE, Decision, Difference, Figure, Pairwise, Standing

Table = tuple[list[list[str]], str]
"""Its rows, the heading first, and a `<` or `>` for each column."""

DIFFERENCES_SHOWN = 40
UNKNOWN = "-"
EXPENSES: dict[str, Callable[[Standing], str | None]] = {
    "median": lambda run: _known(run.median_seconds, lambda value: amount(value, "seconds")),
    "p95": lambda run: _known(run.p95_seconds, lambda value: amount(value, "seconds")),
    "longest": lambda run: _known(run.longest_answer, "{:,}".format),
    "tokens": lambda run: _known(run.tokens_per_answer, "{:,.0f}".format),
    "cost/1k": lambda run: _known(run.usd_per_answer, lambda value: amount(value * 1000, "usd")),
}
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
            yield _lead(metric, decision.runs, between)
    for run in decision.runs:
        if run.beaten_by:
            yield f"{run.name} is beaten on quality, time and cost by {some(run.beaten_by)}."
    if unknown := [r.name for r in decision.runs if None in (r.median_seconds, r.usd_per_answer)]:
        who = "any run" if len(unknown) == len(decision.runs) else some(unknown)
        timed = all(run.median_seconds is not None for run in decision.runs)
        what = "Cost" if timed else "Time or cost"
        yield f"{what} is not known for {who}; such a run neither beats nor is beaten."
    elif decision.runs and not any(run.beaten_by for run in decision.runs):
        yield "No run is beaten on quality, time and cost at once."


def runs_table(decision: Decision) -> Table:
    rows, align = _standings(decision.runs, decision.metrics, "run")
    if any(run.model_digest for run in decision.runs):
        digests = ["digest", *(run.model_digest or UNKNOWN for run in decision.runs)]
        return [[*row, digest] for row, digest in zip(rows, digests, strict=True)], align + "<"
    return rows, align


def shown_differences(decision: Decision) -> list[Difference]:
    """The real ones first. Runs that score the same on every row have no line."""
    moved = [one for one in decision.differences if one.better or one.worse]
    return sorted(moved, key=lambda one: (not one.real, one.p))[:DIFFERENCES_SHOWN]


def differences_table(decision: Decision) -> Table:
    heading = ["metric", "ahead", "behind", "by (95% interval)", "better", "worse", "p", "finding"]
    rows = [
        [
            *(one.metric, one.ahead, one.behind, change_of(one.delta, one.low, one.high)),
            *(f"{one.better:,}", f"{one.worse:,}", _p(one.p_corrected)),
            "real" if one.real else "may be noise",
        ]
        for one in shown_differences(decision)
    ]
    return [heading, *rows], "<<<<>>><"


def differences_note(decision: Decision) -> str:
    tests = count(len(decision.differences), "comparison")
    note = (
        f"Rows are paired. p is corrected for {tests}, and real means at most {decision.alpha:g}."
    )
    more = sum(bool(one.better or one.worse) for one in decision.differences) - DIFFERENCES_SHOWN
    return f"{note} --json has {more:,} more." if more > 0 else note


def pairwise_table(pairwise: Pairwise) -> Table:
    heading = ["a", "b", "a wins", "b wins", "ties", "order decided", "no verdict"]
    heading += ["a's share of wins", "first slot won", "p", "winner"]
    rows = [
        [
            *(duel.a, duel.b),
            *(f"{n:,}" for n in (duel.a_wins, duel.b_wins, duel.ties, duel.order_decided)),
            *(f"{duel.no_verdict:,}", _percent(duel.a_share), _percent(duel.first_slot)),
            _p(duel.p_corrected),
            "error" if duel.error else duel.winner or "not settled",
        ]
        for duel in pairwise.duels
    ]
    return [heading, *rows], "<<>>>>><<><"


def pairwise_notes(pairwise: Pairwise) -> Iterator[str]:
    yield f"A win counts only when it holds in both orders. The judge is {pairwise.judge}."
    if identical := sum(duel.identical for duel in pairwise.duels):
        yield f"Identical answers made {count(identical, 'tie')}, at no call."
    if forfeits := sum(duel.forfeits for duel in pairwise.duels):
        yield f"{count(forfeits, 'win')} came from the other system failing."
    yield f"Judge: {spending(pairwise.usage)}."


def cascade_table(decision: Decision) -> Table:
    blends = [cascade.standing for cascade in decision.cascades]
    metrics = [name for name in decision.metrics if any(name in one.metrics for one in blends)]
    rows, align = _standings(blends, metrics, "cascade")
    shares = ["escalated", *(_percent(cascade.escalated) for cascade in decision.cascades)]
    rows = [[name, share, *rest] for (name, *rest), share in zip(rows, shares, strict=True)]
    return rows, "<" + align


def cascade_note(decision: Decision) -> str:
    checks = dict.fromkeys(name for cascade in decision.cascades for name in cascade.checks)
    return (
        f"The second run takes over when the first fails {' or '.join(checks)}, checked without "
        "the reference. An escalated answer takes the time and cost of both."
    )


def figure(one: Figure | None) -> str:
    return with_interval(one.mean, one.low, one.high, amount) if one else UNKNOWN


def _lead(metric: str, runs: Sequence[Standing], between: Sequence[Difference]) -> str:
    name = "people's score" if metric == PEOPLE else metric
    if not any(one.better or one.worse for one in between):
        return f"{name} is the same on every row."
    if not any(one.real for one in between):
        return f"No difference in {name} is beyond noise."
    tested = {side for one in between for side in (one.ahead, one.behind)}
    best = max((run for run in runs if run.name in tested), key=lambda r: r.metrics[metric].mean)
    behind = {one.behind for one in between if one.ahead == best.name and one.real}
    close = [run.name for run in runs if run.name in tested - behind - {best.name}]
    if close:
        return f"{best.name} is ahead on {name} but its lead over {some(close)} may be noise."
    return f"{best.name} is best on {name} and its lead is beyond noise."


def _standings(runs: Sequence[Standing], metrics: Sequence[str], heading: str) -> Table:
    known = {name: cell for name, cell in EXPENSES.items() if any(map(cell, runs))}
    rows = [
        [
            run.name,
            *(
                "about " * (name == PEOPLE and run.people_estimated) + figure(run.metrics.get(name))
                for name in metrics
            ),
            *(cell(run) or UNKNOWN for cell in known.values()),
        ]
        for run in runs
    ]
    return [[heading, *metrics, *known], *rows], "<" * (1 + len(metrics)) + ">" * len(known)


def _known(value: float | None, spell: Callable[[float], str]) -> str | None:
    return None if value is None else spell(value)


def _percent(share: Figure | None) -> str:
    return with_interval(share.mean, share.low, share.high, ".0%") if share else UNKNOWN


def _p(value: float) -> str:
    return f"{value:.0e}" if 0 < value < 0.001 else f"{value:.3f}"
