"""Which differences are real, and which runs are beaten."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations

from evaltasks.gate.evidence import shared_rows
from evaltasks.gate.metric import Metric
from evaltasks.gate.pairs import scored_pairs
from evaltasks.gate.slices import moved
from evaltasks.gate.summaries import change_of
from evaltasks.gate.use import TOLERANCE
from evaltasks.record.run import Run
from evaltasks.stats.holm import holm
from evaltasks.stats.sign_flip import TIE
from evaltasks.tools.compare.ranking import has
from evaltasks.tools.compare.result import Difference, Respect, RunSummary

CLOCK_NOISE = 0.005


def differences_of(
    runs: Mapping[str, Run], metrics: Sequence[Metric], alpha: float
) -> list[Difference]:
    """Every pair on every metric. Together they have a chance of `alpha` of one false finding."""
    found = [
        difference
        for first, second in combinations(runs, 2)
        for difference in _between(first, second, runs, metrics)
    ]
    for difference, p in zip(found, holm([one.p for one in found]), strict=True):
        difference.p_corrected, difference.real = p, p <= alpha
    return found


def mark_beaten(
    run_summaries: Sequence[RunSummary],
    differences: Sequence[Difference],
    metrics: Sequence[Metric],
) -> None:
    undirected = {metric.name for metric in metrics if not metric.scale.better}
    for winner, loser in permutations(run_summaries, 2):
        between = [d for d in differences if {d.ahead, d.behind} == {winner.name, loser.name}]
        if any(one.moved and one.metric in undirected for one in between):
            continue  # either may be the better one
        if respects := _beats_on(winner, loser, between):
            loser.beaten_by.append(winner.name)
            loser.beaten_on[winner.name] = respects


def _between(
    first: str, second: str, runs: Mapping[str, Run], metrics: Sequence[Metric]
) -> Iterator[Difference]:
    pairs = shared_rows(runs[second], runs[first])
    for metric in metrics:
        both = has(runs[first], metric) and has(runs[second], metric)
        if not both or not (rows := list(scored_pairs(metric, pairs))):
            continue
        change = change_of(metric, rows)
        delta, p = change.after - change.before, change.p_either_way()
        worse, better = (0, 0) if metric.summary == "figure" else moved(metric, rows)
        if metric.scale.sign * delta > 0:
            low, high = change.interval or (None, None)
            yield Difference(metric.name, second, first, delta, low, high, better, worse, p)
        else:
            high, low = [0 - end for end in change.interval] if change.interval else (None, None)
            yield Difference(metric.name, first, second, 0 - delta, low, high, worse, better, p)


def _beats_on(
    winner: RunSummary, loser: RunSummary, between: Sequence[Difference]
) -> list[Respect]:
    """In what it is clearly better, if it is no worse in anything. The unknown wins nothing."""
    untested = loser.metrics.keys() - {one.metric for one in between}
    if untested or any(one.ahead == loser.name and abs(one.delta) > TIE for one in between):
        return []
    expenses: list[tuple[Respect, float | None, float | None, float]] = [
        ("time", winner.median_seconds, loser.median_seconds, CLOCK_NOISE),
        ("time", winner.p95_seconds, loser.p95_seconds, CLOCK_NOISE),
        ("cost", winner.usd_per_answer, loser.usd_per_answer, TIE),
    ]
    clearly: list[Respect] = ["quality"] if any(one.real for one in between) else []
    for respect, own, other, noise in expenses:
        if own is None or other is None or own > other + noise:
            return []
        if other > own * (1 + TOLERANCE) + noise and respect not in clearly:
            clearly.append(respect)
    return clearly
