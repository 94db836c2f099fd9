"""The holdout: how far the dev rows flatter the system, and how often it has been looked at."""

from collections.abc import Iterator

from evaltasks.common.wording import amount, count
from evaltasks.gate.metric import Metric
from evaltasks.gate.summaries import level_of
from evaltasks.record.run import Run
from evaltasks.stats.holm import holm
from evaltasks.stats.two_shares import Level, p_of_gap
from evaltasks.tools.health.result import Check, Records, finding
from evaltasks.tools.health.shares import ends_of, share_of

MOST_USES = 5
RELEASE = "At a release, run the rows that have `split: holdout`: evaltasks run --tier release"
ROTATE = "Move the used rows to dev and fresh ones in: evaltasks dataset rotate"


def check_gap(records: Records) -> Iterator[Check]:
    if (holdout := records.holdout) is None:
        yield Check("holdout_gap", "not_checked", "there is no run of a holdout", RELEASE)
        return
    levels = {}
    for name, metric in records.means.items():
        held = _level(holdout, metric) if records.scores_alike(holdout, name) else None
        if held and (dev := _dev_level(records, holdout, metric)):
            levels[name] = dev, held
        else:
            cause = "no dev and holdout scores, within a range, of one system and scorer"
            action = "Run both on one commit: evaltasks run, then evaltasks run --tier release"
            yield Check("holdout_gap", "not_checked", cause, action, name)
    adjusted = holm([_p(records.means[name], *pair) for name, pair in levels.items()])
    for (name, ((dev_mean, _), (mean, units))), p in zip(levels.items(), adjusted, strict=True):
        gap = records.means[name].scale.sign * (dev_mean - mean)
        yield finding(
            "holdout_gap",
            p <= records.policy.alpha and abs(gap) > records.tolerance(records.means[name]),
            f"dev {amount(dev_mean)}, holdout {amount(mean)} on {count(units, 'row')} (p {p:.2g})",
            "The system may be tuned to the dev rows. Trust the holdout's figure, and add new rows",
            name,
            dev=dev_mean,
            holdout=mean,
            gap=gap,
            p=p,
        )


def _p(metric: Metric, dev: Level, held: Level) -> float:
    """That dev does better or, where the direction is not known, otherwise."""
    first, second = ((share_of(metric, mean), units) for mean, units in (dev, held))
    p = p_of_gap(first, second)
    return p if metric.scale.better else min(1.0, 2 * p, 2 * p_of_gap(second, first))


def _level(run: Run, metric: Metric) -> Level | None:
    rows = [row for row in run.rows.values() if metric.value(row) is not None]
    mean = level_of(metric, rows)
    if mean is None or not ends_of(metric) or not 0 <= share_of(metric, mean) <= 1:
        return None
    return mean, len({row.unit for row in rows})


def _dev_level(records: Records, holdout: Run, metric: Metric) -> Level | None:
    """Of the system that the holdout ran on. Once main has moved on, the history still has it."""

    def same(fingerprint: str | None, model: str | None, commit: str | None) -> bool:
        if fingerprint is None:
            return commit is not None and commit == holdout.origin.commit
        return (fingerprint, model) == (holdout.system.fingerprint, holdout.system.model)

    for run in sorted(records.runs, key=lambda run: -len(run.rows)):
        whole = not run.stopped_early and records.scores_alike(run, metric.name)
        if whole and same(run.system.fingerprint, run.system.model, run.origin.commit):
            return _level(run, metric)
    today = _level(records.baseline, metric)
    for entry in reversed(records.history):
        if today and metric.name in entry.metrics and same(entry.system, entry.model, entry.commit):
            units = today[1] * entry.rows // len(records.baseline.rows)
            return entry.metrics[metric.name], max(1, units)
    return None


def check_uses(records: Records) -> Iterator[Check]:
    if not records.holdout_uses:
        if records.holdout:
            action = "Commit holdout-uses.jsonl after each release run, or read CI's with --base"
            yield Check("holdout_uses", "not_checked", "it ran, but no use is on record", action)
        else:
            yield Check("holdout_uses", "not_applicable", "no use is on record")
        return
    runs_of_row: dict[str, set[str]] = {}
    for use in records.holdout_uses:
        for row in use.rows:
            runs_of_row.setdefault(row, set()).add(use.run)
    last = max(records.holdout_uses, key=lambda use: use.time)
    # Rows that the last use left out, or that are dev rows by now, have been rotated out.
    held = (r for r, runs in runs_of_row.items() if last.run in runs)
    most = max((len(runs_of_row[r]) for r in held if r not in records.baseline.rows), default=0)
    total = len({use.run for use in records.holdout_uses})
    summary = (
        f"{count(most, 'use')} of today's rows, {total:,} in all; the last on {last.time[:10]}"
    )
    yield finding("holdout_uses", most > MOST_USES, summary, ROTATE, uses=most, total=total)
