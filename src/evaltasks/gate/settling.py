"""Whether the rows seen so far settle the verdict that the whole run would get.

Each limit of the gate asks whether a sum over all units is above zero. A pass needs every one of
those shown; a regression needs one shown the other way.
"""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evaltasks.common.policy import Policy
from evaltasks.gate.bounds import Bound, Bounds, Group
from evaltasks.gate.catalog import classifiers, gated_metrics
from evaltasks.gate.evidence import gather, is_critical_and_worse, leaks, same_row, shared_rows
from evaltasks.gate.failures import fails_anew
from evaltasks.gate.metric_result import Verdict, worst
from evaltasks.gate.metrics import apply_rules
from evaltasks.gate.pairs import scored_pairs
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sequential import PositiveSum

RISK = 0.008
"""Of stopping at another verdict than the whole run's."""
# Most changes are level, so the bets on a pass hold to that. The size of a drop is anyone's guess.
LEVEL_WEIGHT, DROP_GUESS, DROP_WEIGHT = 1000, 0.08, 50
SMALL_TAG, MOST_IN_SMALL_TAGS = 100, 0.2
"""A tag of fewer rows is settled only by nearly all of them, so they go first, up to this share."""


@dataclass
class _Question:
    margin: Callable[[Group], float]
    test: PositiveSum
    meaning: str = ""


def unit_order(rows: Sequence[RowRecord], baseline: Run, seed: str) -> list[Group]:
    """Units with a critical row, then those of small tags, then the rest in a seeded order."""
    units: dict[object, Group] = {}
    for row in sorted(rows, key=lambda row: row.id):
        units.setdefault(baseline.rows.get(row.id, row).unit, []).append(row)
    order = list(units.values())
    random.Random(seed).shuffle(order)
    first = _taken_first(order, baseline)
    return sorted(
        order, key=lambda unit: (not _is_critical(unit, baseline), unit[0].id not in first)
    )


class Settling:
    def __init__(
        self, order: list[Group], baseline: Run, metrics: Mapping[str, MetricInfo], policy: Policy
    ) -> None:
        """The rows of `order` get their attempts as they finish. `metrics` are those that run."""
        self.verdict: Literal["pass", "regressed"] | None = None
        self.reason = ""
        self.no_pass: str | None = None
        """Why only the whole run can pass."""
        self._order, self._baseline, self._policy = order, baseline, policy
        self._seen, self._may_stop = 0, True
        self._first = len(_taken_first(order, baseline))
        self._run = replace(baseline, metrics=dict(metrics))
        entry = policy.entry(baseline.task)
        self._gated = [one for one in gated_metrics(self._run, entry) if one.by_row]
        if classifiers(self._run):
            self.no_pass = "macro-F1 is no mean, so only all rows can show that it holds"
        bounds: list[Bound] = []
        for metric in self._gated:
            bounds += (
                found := list(Bounds(metric, order, baseline, policy, 2 * len(self._gated)).all())
            )
            if metric.tag is not None and not found:
                self.no_pass = f"no row so far has {metric.label}"
        self._asked: dict[int, list[_Question]] = {}
        self._places = {row.id: place for place, unit in enumerate(order) for row in unit}
        self._scored = self._enough_scored(policy.max_unscored)
        self._passes = [self._within(bound) for bound in bounds]
        failing = [(one, one.fails_past) for one in bounds if one.fails_past is not None]
        self._fails = [self._past(one, past, RISK / len(failing)) for one, past in failing]

    @property
    def unsettled(self) -> str | None:
        """Why the rows so far show no pass."""
        open_ = next((one.meaning for one in self._passes if not one.test.shown), None)
        return self.no_pass or (open_ and f"it took every row to settle {open_}")

    def advance(self) -> None:
        """Take finished units strictly in order, since a slow row may well be a failing one."""
        while self._may_stop and not self.verdict and self._seen < len(self._order):
            unit = self._order[self._seen]
            if not all(row.attempts for row in unit):
                return
            self._take(unit, on_purpose=self._seen < self._first)
            self._seen += 1
            if self._seen >= self._first:
                self._decide()

    def _take(self, unit: Group, on_purpose: bool) -> None:
        for question in (self._scored, *self._asked.get(self._seen, ())):
            (question.test.reveal if on_purpose else question.test.draw)(question.margin(unit))
        for row in unit:
            was = same_row(row, self._baseline)
            if leaks(row) and not (was and leaks(was)):
                self.verdict, self.reason = "regressed", "a new leak settles the verdict"
            # One epoch of either may be noise, which only the whole run repeats.
            if was and fails_anew(was, row):
                self.no_pass = "the system failed on a row that the baseline answered"
            if _is_critical([row], self._baseline) and (self._failed(row) or self._worse(row)):
                self.no_pass = "a critical row got worse"

    def _decide(self) -> None:
        if self.verdict or not self._scored.test.shown:
            return
        if failed := next((one for one in self._fails if one.test.shown), None):
            self._settle("regressed", failed.meaning)
        elif not self.unsettled:
            self._settle("pass", "the whole run would pass")

    def _settle(self, verdict: Literal["pass", "regressed"], meaning: str) -> None:
        seen = {row.id: row for unit in self._order[: self._seen] for row in unit}
        reason = f"{len(seen):,} of {len(self._places):,} rows show that {meaning}"
        # The gate will see these rows alone, among which those taken first weigh too much.
        if self._verdict_on(replace(self._run, rows=seen, stopped_early=reason)) == verdict:
            self.verdict, self.reason = verdict, reason
        else:
            self._may_stop, self.no_pass = False, "the rows that went first tilt the mean"

    def _verdict_on(self, run: Run) -> Verdict:
        pairs = shared_rows(run, self._baseline)
        evidence = list(
            filter(None, (gather(one, run, pairs, self._policy) for one in self._gated))
        )
        apply_rules(evidence, self._policy.alpha)
        return worst(one.result.verdict for one in evidence)

    def _within(self, bound: Bound) -> _Question:
        """An unscored row counts against whatever is to be shown, here and in `_past`."""
        slack = bound.passes_within
        bets = (slack, LEVEL_WEIGHT) if slack else (DROP_GUESS, DROP_WEIGHT)
        test = PositiveSum(len(self._units_of(bound)), min(0, slack - 1), RISK, *bets)
        return self._ask(
            bound, _Question(lambda unit: bound.change(unit, -1) + slack, test, bound.about)
        )

    def _past(self, bound: Bound, past: float, risk: float) -> _Question:
        test = PositiveSum(len(self._units_of(bound)), -1 - past, risk, DROP_GUESS, DROP_WEIGHT)
        return self._ask(
            bound, _Question(lambda unit: -bound.change(unit, 1) - past, test, bound.failure)
        )

    def _ask(self, bound: Bound, question: _Question) -> _Question:
        for place in self._units_of(bound):
            self._asked.setdefault(place, []).append(question)
        return question

    def _units_of(self, bound: Bound) -> set[int]:
        return {self._places[row_id] for row_id in bound.rows}

    def _enough_scored(self, allowed: float) -> _Question:
        """Too many failed rows would make the whole run an error."""
        largest = max(map(len, self._order))

        def margin(unit: Group) -> float:
            return sum(allowed - self._failed(row) for row in unit) / largest

        return _Question(margin, PositiveSum(len(self._order), allowed - 1, RISK, 0.5, DROP_WEIGHT))

    def _failed(self, row: RowRecord) -> bool:
        attempt, was = row.attempts[0], same_row(row, self._baseline)
        due = (m for m in self._run.metrics if m in attempt.scores or (was and was.values(m)))
        return bool(attempt.failure) or any(row.score(metric) is None for metric in due)

    def _worse(self, row: RowRecord) -> bool:
        pairs = [(was, row)] if (was := same_row(row, self._baseline)) else []
        return any(
            is_critical_and_worse(metric, scored)
            for metric in self._gated
            for scored in scored_pairs(metric, pairs)
        )


def _taken_first(order: list[Group], baseline: Run) -> set[str]:
    """The first row of each unit that is picked on purpose."""
    tags = {row.id: baseline.rows.get(row.id, row).tags for unit in order for row in unit}
    sizes = Counter(tag for own in tags.values() for tag in own)
    small = {
        unit[0].id
        for unit in order
        if any(sizes[tag] < SMALL_TAG for row in unit for tag in tags[row.id])
    }
    critical = {unit[0].id for unit in order if _is_critical(unit, baseline)}
    return critical | small if len(small) <= MOST_IN_SMALL_TAGS * len(order) else critical


def _is_critical(unit: Group, baseline: Run) -> bool:
    return any(row.critical or baseline.rows.get(row.id, row).critical for row in unit)
