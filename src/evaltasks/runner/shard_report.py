"""What one shard did. The verdict comes when all are joined."""

from evaltasks.common.wording import count
from evaltasks.record.run import Run
from evaltasks.report.model import Group, Headline, Notes
from evaltasks.report.phrases import sentence, spending
from evaltasks.report.terminal import to_terminal

NO_VERDICT = "There is no verdict yet. With every shard's log in one folder: evaltasks gate"


def render(runs: list[Run]) -> str:
    return to_terminal([*map(_shard, runs), Notes([NO_VERDICT], "plain")])


def _shard(run: Run) -> Group:
    place = f", shard {run.part.shard}/{run.part.shards}" if run.part else ""
    subject = f"{run.task}{place}, {count(len(run.rows), 'row')}"
    headline = Headline("ERROR", subject, "error") if run.faults else Headline("DONE", subject)
    return Group(
        [headline, Notes([*map(sentence, run.faults), f"Model use: {spending(run.usage)}."])]
    )
