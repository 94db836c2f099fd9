"""Which differences are real, and which runs are beaten."""

from collections.abc import Mapping, Sequence
from itertools import combinations, permutations

from evaltasks.common.policy import MetricRule
from evaltasks.gate.evidence import score_evidence, shared_rows
from evaltasks.gate.expense import DEFAULT_TOLERANCE
from evaltasks.record.run import Run
from evaltasks.stats.holm import holm
from evaltasks.stats.sign_flip import TIE, p_of_change
from evaltasks.tools.compare.result import Difference, Standing

CLOCK_NOISE = 0.005


def differences_of(runs: Mapping[str, Run], alpha: float) -> list[Difference]:
    """Every pair on every metric. Together they have a chance of `alpha` of one false finding."""
    found = [
        difference
        for first, second in combinations(runs, 2)
        for difference in _between(first, second, runs)
    ]
    for difference, p in zip(found, holm([one.p for one in found]), strict=True):
        difference.p_corrected, difference.real = p, p <= alpha
    return found


def mark_beaten(standings: Sequence[Standing], differences: Sequence[Difference]) -> None:
    for winner, loser in permutations(standings, 2):
        between = [d for d in differences if {d.ahead, d.behind} == {winner.name, loser.name}]
        if _beats(winner, loser, between):
            loser.beaten_by.append(winner.name)


def _between(first: str, second: str, runs: Mapping[str, Run]) -> list[Difference]:
    pairs, found = shared_rows(runs[second], runs[first]), []
    for metric in runs[first].measured:
        evidence = score_evidence(metric, None, runs[second], pairs, MetricRule())
        if not evidence or not evidence.differences:
            continue
        change, p = evidence.result, p_of_change(evidence.differences)
        delta, low, high = change.delta or 0.0, change.low or 0.0, change.high or 0.0
        found.append(
            Difference(metric, second, first, delta, low, high, change.better, change.worse, p)
            if delta > 0
            else Difference(
                metric, first, second, abs(delta), 0 - high, 0 - low, change.worse, change.better, p
            )
        )
    return found


def _beats(winner: Standing, loser: Standing, between: Sequence[Difference]) -> bool:
    """No worse in anything, and clearly better in something. What is not known wins nothing."""
    untested = loser.metrics.keys() - {one.metric for one in between}
    if untested or any(one.ahead == loser.name and one.delta > TIE for one in between):
        return False
    expenses = [
        (winner.median_seconds, loser.median_seconds, CLOCK_NOISE),
        (winner.p95_seconds, loser.p95_seconds, CLOCK_NOISE),
        (winner.usd_per_answer, loser.usd_per_answer, TIE),
    ]
    clearly = any(one.real for one in between)
    for own, other, noise in expenses:
        if own is None or other is None or own > other + noise:
            return False
        clearly |= other > own * (1 + DEFAULT_TOLERANCE) + noise
    return clearly
