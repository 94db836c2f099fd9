"""What a reader of the verdict should know, though it decides nothing."""

from collections.abc import Iterator

from evaltasks.common.wording import count, one_line
from evaltasks.gate.agreement import same_model
from evaltasks.gate.errors import dataset_changed
from evaltasks.gate.evidence import Pair
from evaltasks.record.run import Run


def notes_on(run: Run, baseline: Run, pairs: list[Pair]) -> Iterator[str]:
    left_out = len(run.rows) - len(pairs)
    if dataset_changed(run, baseline):
        yield (
            f"The dataset changed: {count(len(pairs), 'unchanged row')} compared, and {left_out:,} "
            "new or edited left out. They need a new baseline, from the merge or from: "
            "evaltasks baseline"
        )
    elif left_out:
        yield (
            f"The baseline is a smoke run, so {count(left_out, 'row')} had nothing to be held "
            "against. Take a full one: evaltasks baseline"
        )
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
