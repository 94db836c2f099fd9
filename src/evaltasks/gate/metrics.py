"""Gathers the evidence on each metric, shares alpha over all of it, and applies the rules."""

from collections.abc import Hashable, Iterator

from evaltasks.common.policy import Policy
from evaltasks.gate.broken import asked
from evaltasks.gate.catalog import gated_metrics
from evaltasks.gate.drop import Drop
from evaltasks.gate.errors import unmeasured_use
from evaltasks.gate.evidence import Evidence, gather
from evaltasks.gate.failures import failure_evidence
from evaltasks.gate.notes import notes_on_metrics
from evaltasks.gate.pairs import Pair
from evaltasks.gate.reasons import failed_rows, reason, unknown_direction
from evaltasks.gate.result import TaskResult
from evaltasks.gate.rules import (
    HARD_LIMIT_ROWS,
    SHARES_OF_ALPHA,
    Finding,
    by_single_rows,
    doubts,
    held,
    past,
    regressions,
)
from evaltasks.record.run import Run
from evaltasks.stats.power import detectable_drop, rows_to_settle
from evaltasks.stats.shared_alpha import Test, levels

ASK_AGAIN = "`evaltasks run` asks again, to tell a crash from bad luck"
TOO_FEW_JUDGED = (
    "the rows before the early stop leave it open whether broken rows pass the tolerance. "
    "Run it without --early-stop"
)
BEYOND_NOISE = 0.001
FAILED_TRIES = 4
"""A service that drops one call in thirty then blocks one run in a thousand, of 1,000 rows."""


def evidence_of(
    run: Run, pairs: list[Pair], policy: Policy, result: TaskResult, baseline: Run | None = None
) -> Iterator[Evidence]:
    """What cannot be measured is added to the errors and notes of `result`."""
    evidence = []
    for metric in gated_metrics(run, policy.entry(run.task), baseline):
        if error := unmeasured_use(metric, run):
            result.errors.append(error)
        elif not (found := gather(metric, run, pairs, policy)):
            tagged = f" tagged {metric.tag}" if metric.tag else ""
            result.notes.append(f"{metric.name} applies to no row{tagged}.")
        else:
            if metric.summary == "figure" and baseline and not _same_rows(run, baseline, pairs):
                found.hard_limit = None  # other rows give another figure
            evidence.append(found)
    result.notes += notes_on_metrics(evidence, run, pairs)
    yield from evidence
    if failures := failure_evidence(run.task, pairs):
        yield failures


def apply_rules(evidence: list[Evidence], alpha: float) -> None:
    """Gives each its verdict. All tests, of all tasks, share the one alpha."""
    _share_alpha(evidence, alpha)
    means = sum(len(one.drops.get(key, ())) for one in evidence for key in ("baseline", "anchor"))
    for one in evidence:
        _rule(one)
        _ask_for_tries(one, alpha)
        if one.differences and one.metric.by_row and one.metric.compared:
            _state_power(one, alpha / means)


def _same_rows(run: Run, baseline: Run, pairs: list[Pair]) -> bool:
    return len(run.rows) == len(baseline.rows) == len(pairs)


def _share_alpha(evidence: list[Evidence], alpha: float) -> None:
    """A test that could not block, or that repeats another, costs the rest nothing."""
    alike: dict[Hashable, list[tuple[str, Drop]]] = {}
    for one in evidence:
        for limit, drop in held(one):
            if limit.family and past(drop.largest, limit.allowed):
                alike.setdefault((one.task, drop.moves), []).append((limit.family, drop))
    best = [max(group, key=lambda one: SHARES_OF_ALPHA[one[0]]) for group in alike.values()]
    tests = [Test(family, drop.p, drop.least_p) for family, drop in best]
    for group, level in zip(alike.values(), levels(tests, SHARES_OF_ALPHA, alpha), strict=True):
        for _, drop in group:
            drop.level = level


def _rule(one: Evidence) -> None:
    result, single = one.result, list(by_single_rows(one))
    if (found := regressions(one)) or single:
        result.verdict = "regressed"
        result.reasons = list(dict.fromkeys([*_reasons(one, found, in_doubt=False), *single]))
        result.beyond_noise = bool(one.new_leaks) or any(
            limit.against == "steady rows"
            or drop.p * (len(result.slices) if drop.slice else 1) <= BEYOND_NOISE
            for limit, drop in found
        )
    elif (found := doubts(one)) or one.new_failures:
        result.verdict, result.reasons = "inconclusive", list(_reasons(one, found, in_doubt=True))
        if one.new_failures:
            result.reasons.append(f"{failed_rows(one)}. {ASK_AGAIN}")
    else:
        return
    for _, drop in found:
        if drop.slice:
            drop.slice.verdict = result.verdict
    if not one.metric.scale.better:
        result.reasons.append(unknown_direction(one))


def _reasons(one: Evidence, found: list[Finding], in_doubt: bool) -> Iterator[str]:
    """One for each limit."""
    for limit in dict.fromkeys(limit for limit, _ in found):
        drops = [drop for other, drop in found if other == limit]
        yield reason(limit.in_doubt if in_doubt else limit.says, one, limit.allowed, drops)


def _ask_for_tries(one: Evidence, alpha: float) -> None:
    """Only while they could end in another verdict."""
    result = one.result
    if one.new_failures:
        result.beyond_noise = any(asked(row) >= FAILED_TRIES for row in one.new_failures)
        result.try_again = [] if result.beyond_noise else [row.id for row in one.new_failures]
    elif one.flips and one.flips.broken and not (result.beyond_noise or one.flips.are_certain()):
        possible = one.flips.possible()
        if one.unseen and past(one.flips.possible_on_all_rows(one.unseen), one.tolerance):
            result.try_again = one.flips.untried()
            if not result.try_again and result.verdict != "regressed":
                result.verdict, result.needs_every_row = "inconclusive", True
                result.reasons.append(TOO_FEW_JUDGED)
        elif (
            past(possible.size, one.tolerance)
            and possible.p <= alpha * SHARES_OF_ALPHA["broken rows"]
        ):
            result.try_again = one.flips.untried()


def _state_power(one: Evidence, alpha_each: float) -> None:
    """What this run could have caught, and what would settle its doubt."""
    result, span, gains = one.result, one.metric.span, one.differences
    smallest = max(one.tolerance, detectable_drop(gains, alpha_each, span))
    if one.hard_limit is not None:
        smallest = min(smallest, max(one.hard_limit, HARD_LIMIT_ROWS * span / len(gains)))
    result.too_few_rows = smallest > span and len(gains) < HARD_LIMIT_ROWS
    result.detectable_drop = None if result.too_few_rows else smallest
    if result.verdict == "inconclusive" and past(one.drops["baseline"][0].size, one.tolerance):
        result.rows_to_settle = rows_to_settle(gains, alpha_each)
