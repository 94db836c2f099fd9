"""When a run cannot be judged, because too much of it was not measured."""

import math
from collections.abc import Iterator

from evaltasks.common.policy import EXPENSE_METRICS, Policy
from evaltasks.common.wording import count, did_you_mean, one_line
from evaltasks.gate.evidence import Pair
from evaltasks.gate.metric_result import Verdict
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.stats.sign_flip import TIE

WOULD_PASS = "the whole run would pass"
"""How a run that stopped early on a pass ends its reason."""


def unmeasured(run: Run, pairs: list[Pair], policy: Policy) -> Iterator[str]:
    """Such a run can be neither gated nor taken as a baseline."""
    if run.faults:
        yield from run.faults
    else:
        yield from unscored_rows(run, pairs, policy)
        yield from _rules_on_nothing(run, policy)


def unscored_rows(run: Run, pairs: list[Pair], policy: Policy) -> Iterator[str]:
    metrics = run.measured
    gaps = _gaps(run, pairs, metrics)
    rows = _rows_worth(gaps, run)
    critical = {was.id for was, _ in pairs if was.critical}
    critical |= {row.id for row in run.rows.values() if row.critical}
    lost = [
        id_ for id_ in gaps if id_ in critical and len(gaps[id_]) == len(run.rows[id_].attempts)
    ]
    if rows > policy.max_unscored * len(run.rows) + TIE:
        yield (
            f"{math.ceil(rows - TIE):,} of {len(run.rows):,} rows failed or got no verdict, and "
            f"max_unscored is {policy.max_unscored:.0%} ({_first_cause(list(gaps), gaps)})"
        )
    elif lost:
        yield f"{count(len(lost), 'critical row')} went unscored ({_first_cause(lost, gaps)})"
    elif not any(map(run.has_scores, metrics)):
        yield "no metric scored any row"
    elif gaps:
        yield from (cause for m in metrics for cause in _thinly_scored(m, run, pairs, policy))


def _thinly_scored(metric: str, run: Run, pairs: list[Pair], policy: Policy) -> Iterator[str]:
    """A metric for a few rows could lose most of them within the whole run's allowance."""
    gaps = _gaps(run, pairs, [metric])
    due = {row.id for row in run.rows.values() if any(metric in a.scores for a in row.attempts)}
    due |= {was.id for was, _ in pairs if _always_scored(was, metric) and not run.stopped_early}
    gaps = {row_id: causes for row_id, causes in gaps.items() if row_id in due}
    if (rows := _rows_worth(gaps, run)) > policy.max_unscored * len(due) + TIE:
        yield (
            f"{metric} has no score on {math.ceil(rows - TIE):,} of its {count(len(due), 'row')}, "
            f"and max_unscored is {policy.max_unscored:.0%} ({_first_cause(list(gaps), gaps)})"
        )


def _rows_worth(gaps: dict[str, list[str]], run: Run) -> float:
    return sum(len(causes) / len(run.rows[row_id].attempts) for row_id, causes in gaps.items())


def stopped_too_soon(run: Run, verdict: Verdict) -> Iterator[str]:
    """Rows that were left out because the run would fail must not help it through."""
    if run.stopped_early and not run.stopped_early.endswith(WOULD_PASS) and verdict != "regressed":
        yield (
            f"it stopped early ({run.stopped_early}), but the rows that it has do not regress. "
            "Run it without --early-stop"
        )


def _gaps(run: Run, pairs: list[Pair], metrics: list[str]) -> dict[str, list[str]]:
    """For each row, why each of its epochs that failed or went unscored did."""
    before = {} if run.stopped_early else {was.id: was for was, _ in pairs}
    gaps: dict[str, list[str]] = {}
    for row in run.rows.values():
        for attempt in row.attempts:
            if cause := attempt.failure or _unscored(attempt, metrics, before.get(row.id)):
                gaps.setdefault(row.id, []).append(cause)
    return gaps


def _unscored(attempt: Attempt, metrics: list[str], was: RowRecord | None) -> str | None:
    for name in metrics:
        if attempt.scores.get(name) is not None:
            continue
        if name in attempt.scores:
            return f"{name}: {attempt.why.get(name) or 'no score'}"
        if was and _always_scored(was, name):
            return f"{name}: scored in the baseline, but not now"
    return None


def _always_scored(row: RowRecord, metric: str) -> bool:
    return len(row.values(metric)) == len(row.attempts)


def _first_cause(ids: list[str], gaps: dict[str, list[str]]) -> str:
    return f"row {one_line(ids[0], 60)}: {one_line(gaps[ids[0]][0], 300)}"


def _rules_on_nothing(run: Run, policy: Policy) -> Iterator[str]:
    """A typo in the policy must not switch its rule off."""
    tags = {tag for row in run.rows.values() for tag in row.tags}
    for metric, tag, _ in policy.entry(run.task).rules():
        info = run.metrics.get(metric)
        if info is None and metric not in EXPENSE_METRICS:
            hint = did_you_mean(metric, [*run.metrics, *EXPENSE_METRICS])
            yield f"the policy has a rule for {metric}, which this run does not have{hint}"
        elif info and info.waived:
            continue
        elif info and info.not_run:
            yield f"the policy has a rule for {metric}, which was not run: {info.not_run}"
        elif run.holdout or run.stopped_early:
            continue  # these rows need not hold every tag
        elif tag is not None and tag not in tags:
            hint = did_you_mean(tag, tags)
            yield f"the policy has a rule for the tag {tag}, which no row has{hint}"
        elif info and run.mean(metric, tag) is None:
            yield f"the policy has a rule for {metric}, which scored none of its rows"
