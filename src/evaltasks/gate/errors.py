"""When a run cannot be judged, because too much of it was not measured."""

import math
from collections.abc import Iterator

from evaltasks.common.policy import Policy
from evaltasks.common.wording import amount, count, one_line
from evaltasks.gate.evidence import Evidence
from evaltasks.gate.metric import Metric
from evaltasks.gate.metric_result import Verdict
from evaltasks.gate.pairs import Pair
from evaltasks.gate.policy_faults import faults_of_policy
from evaltasks.gate.rules import past
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.stats.sign_flip import TIE


def unmeasured(run: Run, pairs: list[Pair], policy: Policy) -> Iterator[str]:
    """Such a run can be neither gated nor taken as a baseline."""
    if run.faults:
        yield from run.faults
    else:
        yield from unscored_rows(run, pairs, policy)
        yield from faults_of_policy(run, policy.entry(run.task))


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
        yield ". ".join(filter(None, ["no metric scored any row", run.dataset.note]))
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


def hidden_drop(e: Evidence) -> str | None:
    """A judge that fails on just the bad answers must not make them pass."""
    if not past(e.hidden_drop, e.tolerance):
        return None
    first, unit = e.hiding[0], e.metric.unit
    cause = next(
        filter(None, (_unscored(one, [e.metric.name], None) for one in first.attempts)), ""
    )
    return (
        f"{e.metric.label} has no score on {count(len(e.hiding), 'row')} whose answers changed, "
        f"which could hide a drop of {amount(e.hidden_drop, unit)}, past the tolerance of "
        f"{amount(e.tolerance, unit)} (row {one_line(first.id, 60)}: "
        f"{one_line(cause, 300) or 'scored in the baseline, but not now'})"
    )


def unmeasured_use(metric: Metric, run: Run) -> str | None:
    """A time or cost must be known for every row that the system answered."""
    if not metric.use:
        return None
    rows = (row for row in run.rows.values() if metric.covers(row))
    answered = [row for row in rows if not all(one.failure for one in row.attempts)]
    if not answered or all(metric.value(row) is not None for row in answered):
        return None
    return (
        f"the policy gates {metric.name}, which this run did not measure on every row. "
        f"{metric.use.origin}"
    )


def stopped_too_soon(run: Run, verdict: Verdict) -> Iterator[str]:
    """Rows that were left out because the run would fail must not help it through."""
    if run.stopped_early and run.settled != "pass" and verdict != "regressed":
        yield (
            f"it stopped early ({run.stopped_early}), but the rows that it has do not regress. "
            "Run it without --early-stop"
        )


def _gaps(run: Run, pairs: list[Pair], metrics: list[str]) -> dict[str, list[str]]:
    """For each row, why each of its epochs that failed or went unscored did."""
    before = {} if run.stopped_early else {was.id: was for was, _ in pairs}
    # Which rows a task's own rate counts may depend on the answers, as with precision.
    metrics = [name for name in metrics if run.metrics[name].kind != "rate"]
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
