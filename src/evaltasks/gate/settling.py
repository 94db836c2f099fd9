"""Whether the rows seen so far settle the verdict that the whole run would get.

Each rule of the gate that is about a mean asks whether a sum over all units is above zero. A pass
needs every one of those shown; a regression needs one shown the other way.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evaltasks.common.policy import EXPENSE_METRICS, Policy
from evaltasks.gate.errors import WOULD_PASS
from evaltasks.gate.evidence import leaks, rules_for, same_row, score_evidence, shared_rows
from evaltasks.gate.limits import Group as Group
from evaltasks.gate.limits import Limit, limits_of
from evaltasks.gate.metric_result import Verdict, worst
from evaltasks.gate.metrics import apply_rules
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sequential import PositiveSum
from evaltasks.stats.sign_flip import TIE

RISK = 0.008
"""Of stopping at another verdict than the whole run's."""
# Most changes are level, so the bets on a pass hold to that. The size of a drop is anyone's guess.
LEVEL_WEIGHT, DROP_GUESS, DROP_WEIGHT = 1000, 0.08, 50


@dataclass
class _Question:
    margin: Callable[[Group], float]
    test: PositiveSum
    meaning: str = ""


def unit_order(rows: Sequence[RowRecord], baseline: Run, seed: str) -> list[Group]:
    """Units with a critical row first, then the others in a seeded random order."""
    units: dict[object, Group] = {}
    for row in sorted(rows, key=lambda row: row.id):
        units.setdefault(baseline.rows.get(row.id, row).unit, []).append(row)
    order = list(units.values())
    random.Random(seed).shuffle(order)
    return sorted(order, key=lambda unit: not _is_critical(unit, baseline))


class Settling:
    def __init__(
        self, order: list[Group], baseline: Run, metrics: Sequence[str], policy: Policy
    ) -> None:
        """The rows of `order` get their attempts as they finish. `metrics` are those that run."""
        self.verdict: Verdict | None = None
        self.reason = ""
        self._order, self._baseline, self._metrics = order, baseline, metrics
        self._alpha, self._seen, self._may_stop = policy.alpha, 0, True
        self._critical = sum(_is_critical(unit, baseline) for unit in order)
        rules = rules_for(metrics, policy.entry(baseline.task))
        self.needs_every_row = any(m == LEAK_METRIC or m in EXPENSE_METRICS for m, _, _ in rules)
        self._gated = [(m, tag, policy.filled(rule)) for m, tag, rule in rules if m in metrics]
        self._may_pass = all(rule.ceiling is None for _, _, rule in self._gated)
        limits: list[Limit] = []
        for metric, tag, rule in self._gated:
            alpha = policy.alpha / (2 * len(self._gated))
            found = list(limits_of(metric, tag, rule, order, baseline, alpha))
            # Only a whole run can tell a mistyped tag from one whose rows have not come up.
            self._may_pass &= tag is None or bool(found)
            limits += found
        self._scored = self._enough_scored(policy.max_unscored)
        self._passes = [_within(limit, len(order)) for limit in limits]
        self._fails = [_past(limit, len(order), RISK / len(limits)) for limit in limits]

    def advance(self) -> None:
        """Take finished units strictly in order, since a slow row may well be a failing one."""
        while self._may_stop and not self.verdict and self._seen < len(self._order):
            unit = self._order[self._seen]
            if not all(row.attempts for row in unit):
                return
            self._take(unit, on_purpose=self._seen < self._critical)
            self._seen += 1
            if self._seen >= self._critical:
                self._decide()

    def _take(self, unit: Group, on_purpose: bool) -> None:
        for question in (self._scored, *self._passes, *self._fails):
            (question.test.reveal if on_purpose else question.test.draw)(question.margin(unit))
        for row in unit:
            was = same_row(row, self._baseline)
            if leaks(row) and not (was and leaks(was)):
                self.verdict, self.reason = "regressed", "a new leak settles the verdict"
            if row.critical or (was and was.critical):
                # One epoch of a critical row may be noise, which only the whole run repeats.
                self._may_pass &= not self._failed(row) and not self._worse(row)

    def _decide(self) -> None:
        if self.verdict or not self._scored.test.shown:
            return
        if failed := next((one for one in self._fails if one.test.shown), None):
            self._settle("regressed", failed.meaning)
        elif self._may_pass and all(one.test.shown for one in self._passes):
            self._settle("pass", WOULD_PASS)

    def _settle(self, verdict: Verdict, meaning: str) -> None:
        seen = {row.id: row for unit in self._order[: self._seen] for row in unit}
        reason = f"{len(seen):,} of {sum(map(len, self._order)):,} rows show that {meaning}"
        # The gate will see these rows alone, among which the critical ones weigh too much.
        if self._verdict_on(Run(self._baseline.task, seen, stopped_early=reason)) == verdict:
            self.verdict, self.reason = verdict, reason
        else:
            self._may_stop = False

    def _verdict_on(self, run: Run) -> Verdict:
        pairs = shared_rows(run, self._baseline)
        found = (score_evidence(metric, tag, run, pairs, rule) for metric, tag, rule in self._gated)
        evidence = list(filter(None, found))
        apply_rules(evidence, self._alpha)
        return worst(one.result.verdict for one in evidence)

    def _enough_scored(self, allowed: float) -> _Question:
        """Too many failed rows would make the whole run an error."""
        largest = max(map(len, self._order))

        def margin(unit: Group) -> float:
            return sum(allowed - self._failed(row) for row in unit) / largest

        return _Question(margin, PositiveSum(len(self._order), allowed - 1, RISK, 0.5, DROP_WEIGHT))

    def _failed(self, row: RowRecord) -> bool:
        attempt, was = row.attempts[0], same_row(row, self._baseline)
        due = (m for m in self._metrics if m in attempt.scores or (was and was.values(m)))
        return bool(attempt.failure) or any(row.score(metric) is None for metric in due)

    def _worse(self, row: RowRecord) -> bool:
        was = same_row(row, self._baseline)
        return bool(
            was and any((row.score(m) or 0) < (was.score(m) or 0) - TIE for m in self._metrics)
        )


def _within(limit: Limit, units: int) -> _Question:
    """An unscored row counts against whatever is to be shown, here and in `_past`."""
    slack = limit.passes_within

    def margin(unit: Group) -> float:
        change = limit.change(unit, if_unscored=0.0)
        return 0.0 if change is None else change + slack

    guess, weight = (slack, LEVEL_WEIGHT) if slack else (DROP_GUESS, DROP_WEIGHT)
    return _Question(margin, PositiveSum(units, min(0, slack - 1), RISK, guess, weight))


def _past(limit: Limit, units: int, risk: float) -> _Question:
    def margin(unit: Group) -> float:
        change = limit.change(unit, if_unscored=1.0)
        return 0.0 if change is None else -change - limit.fails_past

    test = PositiveSum(units, -1 - limit.fails_past, risk, DROP_GUESS, DROP_WEIGHT)
    return _Question(margin, test, limit.failure)


def _is_critical(unit: Group, baseline: Run) -> bool:
    return any(row.critical or baseline.rows.get(row.id, row).critical for row in unit)
