"""Which differences are real, and which runs are beaten."""

from collections.abc import Mapping, Sequence
from itertools import combinations, permutations

from evaltasks.common.policy import MetricRule
from evaltasks.gate.evidence import score_evidence, shared_rows
from evaltasks.gate.use import TOLERANCE
from evaltasks.record.run import Run
from evaltasks.stats.holm import holm
from evaltasks.stats.sign_flip import TIE, p_of_change
from evaltasks.tools.compare.result import Difference, Respect, Standing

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
        if respects := _beats_on(winner, loser, between):
            loser.beaten_by.append(winner.name)
            loser.beaten_on[winner.name] = respects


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


def _beats_on(winner: Standing, loser: Standing, between: Sequence[Difference]) -> list[Respect]:
    """In what it is clearly better, if it is no worse in anything. The unknown wins nothing."""
    untested = loser.metrics.keys() - {one.metric for one in between}
    if untested or any(one.ahead == loser.name and one.delta > TIE for one in between):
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
