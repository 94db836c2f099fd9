"""Pairing a run's rows with the baseline's, one metric at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from evaltasks.common.policy import MetricRule, TaskEntry
from evaltasks.gate.metric_result import MetricResult
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.intervals import difference_interval
from evaltasks.stats.sign_flip import TIE, p_of_drop

Pair = tuple[RowRecord, RowRecord]
"""The baseline's row, then the run's."""
Gated = tuple[str, str | None, MetricRule]
"""A metric, the tag whose rows are meant, and the rule."""


@dataclass
class Evidence:
    """All that the rules look at, for one metric. A drop is a change for the worse."""

    result: MetricResult
    rule: MetricRule
    tolerance: float
    hard_limit: float | None
    level: float
    """The metric over all of the run's rows, new ones too."""
    differences: list[float] = field(default_factory=list)
    drop: float = 0.0
    rows_worth: float = 0.0
    span: float = 1.0
    """What one row's worth is: 1, unless the scores leave the range from 0 to 1."""
    slide: float = 0.0
    slide_p: float | None = None
    """None while the anchor is the baseline."""
    hidden_drop: float = 0.0
    """The drop if each unscored row whose answer changed had scored zero."""
    critical_worse: list[str] = field(default_factory=list)
    new_leaks: list[str] = field(default_factory=list)
    significant: bool = False
    slide_significant: bool = False


def same_row(row: RowRecord, baseline: Run) -> RowRecord | None:
    """The baseline's row, if it asks and expects the same."""
    was = baseline.rows.get(row.id)
    return was if was and was.hash == row.hash else None


def shared_rows(run: Run, baseline: Run) -> list[Pair]:
    """In id order."""
    rows = (run.rows[row_id] for row_id in sorted(run.rows))
    return [(was, now) for now in rows if (was := same_row(now, baseline))]


def rules_for(metrics: Iterable[str], entry: TaskEntry) -> list[Gated]:
    """Every metric is gated. The policy refines that, and adds tags, time and cost."""
    rules: dict[tuple[str, str | None], MetricRule] = {(m, None): MetricRule() for m in metrics}
    rules |= {(metric, tag): rule for metric, tag, rule in entry.rules()}
    return [(metric, tag, rule) for (metric, tag), rule in rules.items()]


def score_evidence(
    metric: str, tag: str | None, run: Run, pairs: list[Pair], rule: MetricRule
) -> Evidence | None:
    """None when no row has this score. `rule` has its tolerance and hard limit filled in."""
    if (level := run.mean(metric, tag)) is None:
        return None
    rows = [row for row in run.rows.values() if tag is None or tag in row.tags]
    result = MetricResult(metric if tag is None else f"{metric}[{tag}]", level)
    for row in rows:
        if row.score(metric) is not None:
            result.rows += 1
        elif any(metric in attempt.scores for attempt in row.attempts):
            result.unscored += 1
        elif not run.stopped_early:
            result.not_applicable += 1
    evidence = Evidence(result, rule, rule.tolerance or 0.0, rule.hard_limit, level)
    if metric == LEAK_METRIC and tag is None:
        evidence.new_leaks = _new_leaks(rows, pairs)
    if tag is not None:
        pairs = [(was, now) for was, now in pairs if tag in was.tags or tag in now.tags]
    _compare(evidence, metric, pairs, run.stopped_early is not None)
    return evidence


def _compare(evidence: Evidence, metric: str, pairs: list[Pair], stopped_early: bool) -> None:
    result = evidence.result
    # The baseline's groups decide the units, so that a change cannot regroup its way out.
    units: dict[object, list[tuple[float, float, float]]] = {}
    at_worst: dict[object, list[float]] = {}
    for was, now in pairs:
        if (before := was.score(metric)) is None:
            continue
        if (after := now.score(metric)) is None:
            if not stopped_early or any(metric in attempt.scores for attempt in now.attempts):
                at_worst.setdefault(was.unit, []).append(0 if _same_reply(was, now) else before)
            continue
        unit = was.unit
        units.setdefault(unit, []).append((before, after, was.anchor.get(metric, before)))
        at_worst.setdefault(unit, []).append(before - after)
        result.worse += after < before - TIE
        result.better += after > before + TIE
        if (was.critical or now.critical) and _mostly_below(now.values(metric), before):
            evidence.critical_worse.append(now.id)
    if not units:
        return
    means = (rows[0] if len(rows) == 1 else _means(rows) for rows in units.values())
    before_all, after_all, anchor_all = zip(*means, strict=True)
    differences = [now - was for was, now in zip(before_all, after_all, strict=True)]
    result.baseline, result.candidate = fmean(before_all), fmean(after_all)
    result.delta, result.p = fmean(differences), p_of_drop(differences)
    evidence.span = max(1.0, *before_all, *after_all) - min(0.0, *before_all, *after_all)
    low, high = difference_interval(differences)
    result.low, result.high = max(low, -evidence.span), min(high, evidence.span)
    evidence.differences, evidence.drop = differences, -result.delta
    evidence.rows_worth = evidence.drop * len(differences) / evidence.span
    evidence.hidden_drop = fmean(sum(drops) / len(drops) for drops in at_worst.values())
    if anchor_all != before_all:
        slid = [now - first for first, now in zip(anchor_all, after_all, strict=True)]
        result.since_anchor = fmean(slid)
        evidence.slide, evidence.slide_p = -result.since_anchor, p_of_drop(slid)


def _means(rows: Iterable[tuple[float, ...]]) -> tuple[float, ...]:
    return tuple(fmean(column) for column in zip(*rows, strict=True))


def _mostly_below(values: list[float], before: float) -> bool:
    return 2 * sum(value < before - TIE for value in values) > len(values)


def _same_reply(was: RowRecord, now: RowRecord) -> bool:
    known = {attempt.reply_hash for attempt in was.attempts}
    return all(attempt.reply_hash and attempt.reply_hash in known for attempt in now.attempts)


def _new_leaks(rows: list[RowRecord], pairs: list[Pair]) -> list[str]:
    """A row that the baseline lacks counts too: there is nothing to excuse it."""
    known = {was.id for was, _ in pairs if leaks(was)}
    return [row.id for row in rows if leaks(row) and row.id not in known]


def leaks(row: RowRecord) -> bool:
    """A system that failed scores zero, but it leaked nothing."""
    return any(one.scores.get(LEAK_METRIC) == 0 and not one.failure for one in row.attempts)
