"""When a run cannot be judged: in itself, or against this baseline."""

import math
from collections.abc import Iterator

from evaltasks.common.policy import EXPENSE_METRICS, Policy
from evaltasks.common.wording import count, did_you_mean, one_line, some
from evaltasks.gate.evidence import Pair
from evaltasks.gate.result import Verdict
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


def lost_metrics(run: Run, baseline: Run) -> Iterator[str]:
    for name, _was in baseline.metrics.items():
        now = run.metrics.get(name)
        if now and now.waived:
            continue
        if now is None:
            yield f"the baseline's metric {name} is missing from this run"
        elif now.not_run:
            yield f"the baseline's metric {name} was not run: {now.not_run}"
        elif not run.has_scores(name) and baseline.has_scores(name) and not _is_part(run):
            yield f"the baseline's metric {name} scored no row of this run"


def incomparable(run: Run, baseline: Run, pairs: list[Pair]) -> Iterator[str]:
    """The run may be sound, but this baseline says nothing about it."""
    for name in redefined(run, baseline):
        was, now = baseline.metrics[name], run.metrics[name]
        yield (
            f"{name} has another {'judge' if was.judge != now.judge else 'definition'} than in "
            "the baseline. To compare like with like on the baseline's answers: evaltasks run"
        )
    changed = dataset_changed(run, baseline)
    # Only a golden set's hash tells a row that was deleted from one that was left out.
    whole = not _is_part(run) and not (changed and run.dataset.path)
    if whole and (missing := sorted(baseline.rows.keys() - run.rows.keys())):
        of_all = f"{len(missing):,} of the baseline's {len(baseline.rows):,}"
        yield f"{of_all} rows are missing: {some(missing)}"
        return
    # Two releases lie far apart, so both will have changed; their shared rows still compare.
    if changed and system_changed(run, baseline) and not run.holdout:
        yield _both_changed(run, baseline)
    elif not pairs:
        yield "no row is the same as in the baseline; take a new one: evaltasks baseline"
    elif not any(_scored_in_both(pair, name) for pair in pairs for name in run.measured):
        yield "no metric scored the same row in this run and in the baseline"


def stopped_too_soon(run: Run, verdict: Verdict) -> Iterator[str]:
    """Rows that were left out because the run would fail must not help it through."""
    if run.stopped_early and not run.stopped_early.endswith(WOULD_PASS) and verdict != "regressed":
        yield (
            f"it stopped early ({run.stopped_early}), but the rows that it has do not regress. "
            "Run it without --early-stop"
        )


def redefined(run: Run, baseline: Run) -> list[str]:
    shared = (name for name in run.measured if name in baseline.metrics)
    return [n for n in shared if run.metrics[n].definition != baseline.metrics[n].definition]


def dataset_changed(run: Run, baseline: Run) -> bool:
    return run.dataset.hash != baseline.dataset.hash


def system_changed(run: Run, baseline: Run) -> bool:
    now, was = run.system, baseline.system
    return now.fingerprint is None or (now.fingerprint, now.model) != (was.fingerprint, was.model)


def _is_part(run: Run) -> bool:
    return run.dataset.tier == "smoke" or run.stopped_early is not None


def _scored_in_both(pair: Pair, metric: str) -> bool:
    return all(row.score(metric) is not None for row in pair)


def _both_changed(run: Run, baseline: Run) -> str:
    if run.system.fingerprint is None or baseline.system.fingerprint is None:
        return (
            "the dataset changed, and the system counts as changed too, because nothing names its "
            "files. Name them with sources=[globs] and take a new baseline"
        )
    return (
        "the dataset and the system both changed, so new rows could excuse a worse system. "
        "Make them two changes, with a new baseline in between"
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
