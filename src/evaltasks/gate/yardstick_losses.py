"""Edits that make a yardstick smaller. Each takes an override."""

from collections.abc import Iterator

from evaltasks.common.policy import Policy
from evaltasks.common.wording import count, some
from evaltasks.gate.yardstick_diff import Difference, difference
from evaltasks.record.metric import scale_of
from evaltasks.record.run import Run

MOST_REMOVED = 0.1


def smaller_tier(run: Run, asked: str | None) -> Iterator[str]:
    """`asked` is the tier that the command named, or else the one that the base runs, if known."""
    if asked == "release" and not run.holdout and run.dataset.path:
        yield f"the holdout was asked for, and the task ran the {run.dataset.tier} tier"
    if run.dataset.tier == "smoke" and asked == "full":
        yield "the task runs only its smoke tier, where the full one is due"


def lost_rows(old: Run, edit: Difference) -> Iterator[str]:
    """A holdout is meant to be rotated."""
    if old.holdout:
        return
    # A new row displaces an old one from a smoke tier, which removes nothing.
    displaced = len(edit.added) if old.dataset.tier == "smoke" else 0
    if len(edit.removed) - displaced > MOST_REMOVED * len(old.rows):
        ids = some([row.id for row in edit.removed])
        of_all = f"{len(edit.removed):,} of the baseline's {len(old.rows):,}"
        yield f"{of_all} rows are missing, which is over a tenth: {ids}"
    if gone := [row.id for row in edit.removed if row.critical]:
        yield f"it removes {count(len(gone), 'critical row')}: {some(gone)}"
    pairs = (*edit.same, *edit.edited)
    if unflagged := [now.id for was, now in pairs if was.critical and not now.critical]:
        yield f"it takes the critical flag off {count(len(unflagged), 'row')}: {some(unflagged)}"


def lost_metrics(run: Run, baseline: Run) -> dict[str, str]:
    """Each of the baseline's metrics that the run does not measure, with how it is missing."""
    lost = {}
    whole = run.dataset.tier != "smoke" and not run.stopped_early
    for name in baseline.metrics:
        now = run.metrics.get(name)
        if now is None:
            lost[name] = missing_metric(name)
        elif now.waived:
            continue
        elif now.not_run:
            lost[name] = f"the baseline's metric {name} was not run: {now.not_run}"
        elif whole and not run.has_scores(name) and baseline.has_scores(name):
            lost[name] = f"the baseline's metric {name} scored no row of this run"
    return lost


def missing_metric(name: str) -> str:
    return f"the baseline's metric {name} is missing from this run"


def never_measured(run: Run, baseline: Run, policy: Policy) -> Iterator[str]:
    """The rows and metrics that the baseline lacks, where their scores could hide a drop."""
    added, entry = difference(baseline, run).added, policy.entry(run.task)
    for name in run.measured:
        scale = scale_of(run.metrics[name], entry.metrics.get(name))
        rows = added if name in baseline.metrics else list(run.rows.values())
        scored = [(row, score) for row in rows if (score := row.score(name)) is not None]
        short = [(row, abs(scale.best - s) if scale.best is not None else 1) for row, s in scored]
        allowed = policy.tolerance * (scale.size(1) or 1) * len(run.rows)
        if sum(gap for _, gap in short) > allowed or any(r.critical and gap for r, gap in short):
            yield count(len(added), "row") if name in baseline.metrics else f"the metric {name}"
