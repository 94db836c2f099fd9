"""All that the rules look at, gathered for one metric."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from evaltasks.common.policy import Policy
from evaltasks.gate.broken import Flips, flips_of
from evaltasks.gate.drop import Drop, drop_in_mean
from evaltasks.gate.metric import Metric
from evaltasks.gate.metric_result import MetricResult
from evaltasks.gate.pairs import (
    Pair,
    Scored,
    by_unit,
    like_for_like,
    same_reply,
    scored_pairs,
)
from evaltasks.gate.ratio import ratio_pairs
from evaltasks.gate.slices import concentration, is_tested, moved, slice_drops
from evaltasks.gate.summaries import Change, change_of, confusion_of, level_of
from evaltasks.gate.use import TOLERANCE
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sign_flip import TIE

Against = Literal[
    "baseline", "anchor", "slices", "steady rows", "answered rows", "floor", "ceiling"
]
"""What a run's rows are held against."""


@dataclass
class Evidence:
    metric: Metric
    result: MetricResult
    task: str = ""
    tolerance: float = 0.0
    hard_limit: float | None = None
    drops: dict[Against, list[Drop]] = field(default_factory=dict)
    change: Change | None = None
    """None when the baseline has no such scores."""
    flips: Flips | None = None
    unseen: float = 0.0
    """The share of the rows that an early stop on a pass left unscored."""
    hidden_drop: float = 0.0
    """The drop if each unscored answer that changed had the worst score. 0 with none such."""
    hiding: list[RowRecord] = field(default_factory=list)
    critical_worse: list[str] = field(default_factory=list)
    new_leaks: list[str] = field(default_factory=list)
    new_failures: list[RowRecord] = field(default_factory=list)

    @property
    def differences(self) -> list[float]:
        """Each unit's gain, where the metric is a mean."""
        return self.change.gains if self.change else []

    @property
    def p_of_change(self) -> float:
        """Two-sided, for when neither side is the suspect."""
        return self.change.p_either_way() if self.change else 1.0


def same_row(row: RowRecord, baseline: Run) -> RowRecord | None:
    """The baseline's row, if it asks and expects the same."""
    was = baseline.rows.get(row.id)
    hashes = (row.hash, row.hash.partition(".")[0]) if baseline.format == 1 else (row.hash,)
    return was if was and was.hash in hashes else None


def shared_rows(run: Run, baseline: Run) -> list[Pair]:
    """In id order."""
    rows = (run.rows[row_id] for row_id in sorted(run.rows))
    return [(was, now) for now in rows if (was := same_row(now, baseline))]


def gather(
    metric: Metric, run: Run, pairs: list[Pair], policy: Policy | None = None
) -> Evidence | None:
    """None when no row has the metric."""
    rows = [row for row in run.rows.values() if metric.covers(row)]
    if (level := level_of(metric, rows)) is None:
        return None
    policy, rule = policy or Policy(), metric.rule
    evidence = Evidence(metric, _counted(metric, level, rows, run), run.task)
    # New rows count towards these two.
    evidence.drops["floor"] = [] if rule.floor is None else [Drop(rule.floor - level)]
    evidence.drops["ceiling"] = [] if rule.ceiling is None else [Drop(level - rule.ceiling)]
    if metric.label == LEAK_METRIC:
        evidence.new_leaks = _new_leaks(rows, pairs)
    pairs = [pair for pair in pairs if metric.covers(*pair)]
    pair_up = ratio_pairs if metric.summary == "ratio" else scored_pairs
    if scored := list(pair_up(metric, pairs)):
        _compare(evidence, scored, policy)
        if run.settled == "pass":
            evidence.unseen = 1 - len(scored) / sum(
                metric.value(was) is not None for was, _ in pairs
            )
        if metric.compared and metric.by_row:
            _by_row(evidence, scored)
            _at_worst(evidence, pairs, run.stopped_early is not None)
    if metric.summary == "macro_f1":
        was, now = [row.was for row in scored], [row.now for row in scored]
        evidence.result.confusion = confusion_of(metric, was, now or rows)
    return evidence


def _counted(metric: Metric, level: float, rows: list[RowRecord], run: Run) -> MetricResult:
    better, ends = metric.scale.better, metric.scale.range
    result = MetricResult(metric.label, level, unit=metric.unit, direction=better, range=ends)
    for row in rows:
        if metric.value(row) is not None:
            result.rows += 1
        elif any(metric.score in attempt.scores for attempt in row.attempts):
            result.unscored += 1
        elif metric.score and not run.stopped_early:
            result.not_applicable += 1
    return result


def _compare(evidence: Evidence, rows: list[Scored], policy: Policy) -> None:
    metric, result = evidence.metric, evidence.result
    evidence.change = change = change_of(metric, rows)
    evidence.tolerance, evidence.hard_limit = metric.limits(policy, change.before)
    result.baseline, result.candidate = change.before, change.after
    result.delta, result.p = change.after - change.before, change.drop.p
    result.low, result.high = change.interval or (None, None)
    if metric.summary != "figure":
        slight = TOLERANCE if metric.rule.tolerance is None else metric.rule.tolerance
        result.worse, result.better = moved(metric, rows, slight if metric.use else 0.0)
        if not metric.by_row:
            change.drop.rows_worth = result.worse
    if metric.compared:
        evidence.drops["baseline"] = [change.drop]


def _by_row(evidence: Evidence, rows: list[Scored]) -> None:
    metric, result = evidence.metric, evidence.result
    evidence.critical_worse = [row.now.id for row in rows if is_critical_and_worse(metric, row)]
    if any(metric.name in row.was.anchor for row in rows):
        anchored = [against_anchor(metric, row) for row in rows]
        units = by_unit(anchored)
        # A slide that was accepted so far is not held against a change that adds nothing to it.
        adds_to_it = evidence.drops["baseline"][0].size > TIE
        evidence.drops["anchor"] = [drop_in_mean(metric, units)] * adds_to_it
        result.since_anchor = fmean(fmean(row.after - row.before for row in one) for one in units)
    if metric.tag is not None:
        return
    found = [(drop, drop.slice) for drop in slice_drops(metric, rows) if drop.slice]
    evidence.drops["slices"] = [
        drop for drop, one in found if is_tested(metric, one.kind, one.name)
    ]
    result.slices = [one for _, one in found]
    result.where = concentration(result.slices, len(rows), result.worse)
    if metric.source is None:  # the epochs of any other share one value, so they are no tries
        evidence.flips = flips = flips_of(metric, rows)
        evidence.drops["steady rows"] = [flips.shown(evidence.drops["baseline"][0])]
        result.broken = [row.now.id for row in flips.broken]


def against_anchor(metric: Metric, row: Scored) -> Scored:
    """The slide so far is added to `before`, which in a replayed row is only some epochs'."""
    if (first := row.was.anchor.get(metric.name)) is None:
        return row
    return row._replace(before=row.before + first - (row.was.score(metric.name) or 0.0))


def is_critical_and_worse(metric: Metric, row: Scored) -> bool:
    """In most of its epochs."""
    if not (row.was.critical or row.now.critical) or abs(row.after - row.before) <= TIE:
        return False
    gains = [metric.scale.sign * (value - row.before) for value in metric.values(row.now.attempts)]
    signs = (1,) if metric.scale.better else (1, -1)
    return any(2 * sum(sign * gain < -TIE for gain in gains) > len(gains) for sign in signs)


def _at_worst(evidence: Evidence, pairs: list[Pair], stopped_early: bool) -> None:
    metric = evidence.metric
    hiding = {now.id: now for was, now in pairs if _could_hide(metric, was, now, stopped_early)}
    if not hiding:
        return
    evidence.hiding = list(hiding.values())
    for worst in metric.ends if metric.worst is None else (metric.worst,):
        rows = []
        for was, now in pairs:
            before, values = metric.value(like_for_like(was, now)), metric.values(now.attempts)
            values += [worst] * (len(now.attempts) - len(values)) * (now.id in hiding)
            if before is not None and (values or not stopped_early):
                rows.append(Scored(was, now, before, fmean(values or [before])))
        evidence.hidden_drop = max(evidence.hidden_drop, drop_in_mean(metric, by_unit(rows)).size)


def _could_hide(metric: Metric, was: RowRecord, now: RowRecord, stopped_early: bool) -> bool:
    """Whether it has a new answer with no score, where the baseline has a score."""
    gaps = [one for one in now.attempts if metric.of(one) is None and not one.failure]
    if not gaps or metric.value(was) is None or same_reply(was, now):
        return False
    due = not stopped_early and all(metric.score in one.scores for one in was.attempts)
    return due or any(metric.score in one.scores for one in gaps)


def _new_leaks(rows: list[RowRecord], pairs: list[Pair]) -> list[str]:
    """A row that the baseline lacks counts too: there is nothing to excuse it."""
    known = {was.id for was, _ in pairs if leaks(was)}
    return [row.id for row in rows if leaks(row) and row.id not in known]


def leaks(row: RowRecord) -> bool:
    """A system that failed scores zero, but it leaked nothing."""
    every = row.attempts + row.tries
    return any(one.scores.get(LEAK_METRIC) == 0 and not one.failure for one in every)
