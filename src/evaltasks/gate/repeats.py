"""When another epoch could change the verdict."""

from evaltasks.common.policy import Policy
from evaltasks.gate.result import TaskResult
from evaltasks.record.run import Run


def worth_repeating(run: Run, result: TaskResult, policy: Policy, for_baseline: bool) -> bool:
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
