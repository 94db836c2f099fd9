"""Scoring a baseline's answers anew, after an upgrade has changed one of our scorers."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NoReturn

from inspect_ai.util import registry_create

import evaltasks
from evaltasks.common.wording import count, some
from evaltasks.gate.comparable import carried_anchor, scored_as, twin_of
from evaltasks.gate.result import Comparison
from evaltasks.gate.yardstick_diff import difference
from evaltasks.record.log_file import samples_in
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.record.samples import targets_of
from evaltasks.record.withhold import is_masked
lazy from evaltasks.scorers.case import case_of
lazy from evaltasks.scorers.check import Case
lazy from evaltasks.scorers.wrapper import Measure, measure_of


class _NotKept:
    """Stands for what a baseline keeps only a hash of. A check that looks at it gives no score."""

    def _refuse(self, *_: object) -> NoReturn:
        raise LookupError("a baseline does not keep this")

    __bool__ = __iter__ = __len__ = __getitem__ = __getattr__ = __eq__ = _refuse
    __hash__ = object.__hash__


def bring_up_to_date(comparison: Comparison) -> None:
    """Give the baseline the scores that its answers get from our scorers as they are now."""
    run = comparison.measured.run if comparison.measured else comparison.run
    baseline = comparison.baseline
    if not run or not baseline or not (names := _upgraded(run, baseline)):
        return
    pairs = difference(baseline, run).same
    changed = {now.id for was, now in pairs if not all(twin_of(a, now) for a in was.attempts)}
    rescorer = _Rescorer(run, names, changed)
    rows = baseline.rows | {was.id: rescorer.row(was, now) for was, now in pairs}
    metrics = baseline.metrics | {name: run.metrics[name] for name in names}
    comparison.baseline = replace(baseline, rows=rows, metrics=metrics)
    comparison.notes.append(
        f"This version of evaltasks scores {some(names)} differently, so the baseline's answers "
        "were scored anew."
    )
    if rescorer.kept:
        comparison.notes.append(
            f"{count(len(rescorer.kept), 'changed row')} kept the baseline's old score, since it "
            "does not hold all of their replies."
        )


def _upgraded(run: Run, baseline: Run) -> list[str]:
    both = ((name, run.metrics[name], baseline.metrics.get(name)) for name in run.measured)
    return [
        n
        for n, now, was in both
        if was and was.version != now.version and was.definition == now.definition
    ]


class _Rescorer:
    def __init__(self, run: Run, names: list[str], changed: set[str]) -> None:
        self.kept: set[str] = set()
        self._names = names
        self._measures = {m.name: m for m in _our_rules(run) if m.name in names} if changed else {}
        self._cases: dict[str, Case] = {}
        for log in run.logs if self._measures else ():
            for one in samples_in(log, changed - self._cases.keys()):
                self._cases.setdefault(str(one.id), case_of(one, targets_of(one)))

    def row(self, was: RowRecord, now: RowRecord) -> RowRecord:
        row = replace(was, attempts=[self._attempt(one, now) for one in was.attempts])
        return replace(row, anchor=carried_anchor(was, row, self._names))

    def _attempt(self, attempt: Attempt, now: RowRecord) -> Attempt:
        if twin := twin_of(attempt, now):
            return scored_as(attempt, twin, self._names)
        if attempt.failure:
            return attempt
        scores = {}
        if case := _case_of(attempt, now, self._cases):
            outcomes = {name: asyncio.run(one(case)) for name, one in self._measures.items()}
            scores = {name: one.value for name, one in outcomes.items() if one.value is not None}
        if attempt.scores.keys() & self._names - scores.keys():
            self.kept.add(now.id)
        return replace(attempt, scores=attempt.scores | scores)


def _case_of(attempt: Attempt, now: RowRecord, cases: Mapping[str, Case]) -> Case | None:
    """The run's case, with the baseline's answer in it."""
    case = cases.get(now.id)
    if case is None or case.turns or attempt.answer is None or is_masked(attempt):
        return None
    first, unknown = now.attempts[0], _NotKept()
    if attempt.context_hash in (first.context_hash, first.legacy_hash or first.context_hash):
        return replace(case, answer=attempt.answer)
    rest: dict[str, Any] = dict.fromkeys(("retrieved", "context", "tool_calls", "state"), unknown)
    return replace(case, answer=attempt.answer, **rest)


def _our_rules(run: Run) -> Iterator[Measure]:
    for call in run.scorers:
        name = call.name.removeprefix("evaltasks/")
        if name in dir(evaltasks) and call.name not in (run.code or {}):
            measure = measure_of(registry_create("scorer", f"evaltasks/{name}", **call.options))
            if measure and (known := run.metrics.get(measure.name)) and not known.judged:
                yield measure
