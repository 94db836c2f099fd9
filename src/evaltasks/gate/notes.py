"""What a reader of the verdict should know, though it decides nothing."""

from collections.abc import Iterator

from evaltasks.common.wording import count, one_line
from evaltasks.gate.agreement import same_model
from evaltasks.record.run import Run


def notes_on(run: Run, baseline: Run) -> Iterator[str]:
    if failed := [
        (row.id, one.failure) for row in run.rows.values() for one in row.attempts if one.failure
    ]:
        first = one_line(": ".join(failed[0]), 200)
        yield f"The system failed {count(len(failed), 'time')}, which scores zero ({first})"
    if run.system.model != baseline.system.model:
        was, now = (one_line(side.system.model or "none", 80) for side in (baseline, run))
        yield f"The model changed from {was} to {now}."
    for name, info in run.metrics.items():
        if info.judge and run.system.model and same_model(info.judge, run.system.model):
            yield f"{name} is judged by the model under test, {info.judge}: it may favour itself."
