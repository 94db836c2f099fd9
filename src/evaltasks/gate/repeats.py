"""What to run next, while that could change the verdict."""

from dataclasses import dataclass

from evaltasks.common.policy import Policy
from evaltasks.gate.result import TaskResult
from evaltasks.record.run import Run
from evaltasks.stats.sign_flip import TIE

MOST_RESCORES = 1


@dataclass(frozen=True)
class Repeat:
    rows: tuple[str, ...] = ()
    """The rows to try again, whose attempts land in `tries`. Empty for an epoch of every row."""
    same_answers: bool = False
    """Only the scorers are asked again, about the answers that went unscored."""
    anew: bool = False
    """The run stopped early and should not have. It starts over, and takes every row."""


def next_repeat(run: Run, result: TaskResult, policy: Policy, for_baseline: bool) -> Repeat | None:
    """None when the verdict stands."""
    if run.faults:
        return None
    if result.verdict == "error" and (unscored := _to_rescore(run, policy)):
        return Repeat(unscored, same_answers=True)
    doubtful = {row for metric in result.metrics for row in metric.try_again}
    if doubtful and not any(metric.beyond_noise for metric in result.metrics):
        return Repeat(tuple(sorted(doubtful)))
    if result.verdict != "regressed" and any(one.needs_every_row for one in result.metrics):
        return Repeat(anew=True)
    return Repeat() if _needs_an_epoch(run, result, policy, for_baseline) else None


def _to_rescore(run: Run, policy: Policy) -> tuple[str, ...]:
    """A scorer that failed on more rows than the policy allows is broken, and not unlucky."""
    unscored = [
        row
        for row in run.rows.values()
        if any(one.scores.get(name, 0) is None for one in row.attempts for name in run.measured)
    ]
    if len(unscored) > policy.max_unscored * len(run.rows) * run.epochs + TIE:
        return ()
    return tuple(row.id for row in unscored if len(row.tries) < MOST_RESCORES)


def _needs_an_epoch(run: Run, result: TaskResult, policy: Policy, for_baseline: bool) -> bool:
    """A baseline takes its epochs whatever the verdict.

    Were only its unlucky first epochs repeated, the lucky ones would stand, and block later runs.
    """
    wanted = result.could_be_noise or (for_baseline and not run.faults)
    if not wanted or run.stopped_early or run.epochs >= policy.repeats:
        return False
    # The same answers would only get the same scores; their times and costs still vary.
    varies = any(len({one.reply_hash for one in row.attempts}) > 1 for row in run.rows.values())
    by_expense = any(m.unit != "score" and m.verdict != "pass" for m in result.metrics)
    return run.epochs == 1 or varies or by_expense
