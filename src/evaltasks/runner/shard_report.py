"""What one shard did. The verdict comes when all are joined."""

from evaltasks.common.wording import count
from evaltasks.record.run import Run
from evaltasks.report.phrases import sentence, spending


def render(runs: list[Run]) -> str:
    lines = []
    for run in runs:
        place = f", shard {run.part.shard}/{run.part.shards}" if run.part else ""
        lines.append(
            f"{'ERROR' if run.faults else 'DONE'}  {run.task}{place}, {count(len(run.rows), 'row')}"
        )
        lines += [*map(sentence, run.faults), f"Model use: {spending(run.usage)}.", ""]
    return "\n".join(
        [
            *lines,
            "There is no verdict yet. With every shard's log in one folder: evaltasks gate",
            "",
        ]
    )
