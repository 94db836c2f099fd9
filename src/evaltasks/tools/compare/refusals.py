"""When runs cannot be compared."""

from collections.abc import Iterator, Sequence

from evaltasks.common.errors import UserError
from evaltasks.common.policy import Policy
from evaltasks.common.wording import count, some
from evaltasks.gate.errors import unscored_rows
from evaltasks.gate.yardstick_diff import redefined
from evaltasks.record.run import Run
from evaltasks.tools.compare.entrants import Entrant


def refuse_unlike(entrants: Sequence[Entrant], policy: Policy) -> None:
    for entrant in entrants:
        if cause := unfit(entrant.run, policy):
            raise UserError(f"{entrant.name} cannot be compared: {cause}", entrant.run.logs[0])
    for at, second in enumerate(entrants):
        for first in entrants[:at]:
            for cause in _unlike(first.run, second.run):
                raise UserError(f"{first.name} and {second.name} cannot be compared: {cause}")


def unfit(run: Run, policy: Policy) -> str | None:
    """By the gate's rules: an outage must not read as a poor model."""
    if run.stopped_early:
        return "it stopped early, so it lacks rows. Run it without --early-stop"
    return next(iter(run.faults or unscored_rows(run, [], policy)), None)


def _unlike(first: Run, second: Run) -> Iterator[str]:
    if first.dataset.tier != second.dataset.tier:
        yield f"they ran on different tiers, {first.dataset.tier} and {second.dataset.tier}"
    if alone := sorted(first.rows.keys() ^ second.rows.keys()):
        yield (
            f"they ran on different datasets, with {count(len(alone), 'row')} in only one "
            f"({some(alone)}). Run both on the same rows"
        )
    if edited := [row.id for row in first.rows.values() if row.hash != second.rows[row.id].hash]:
        yield (
            f"they ran on different datasets, which ask or expect something else in "
            f"{count(len(edited), 'row')} ({some(edited)}). Run both on the same rows"
        )
    for name in redefined(first, second):
        one, other = first.metrics[name], second.metrics[name]
        if other.not_run:
            continue
        if one.judge != other.judge:
            yield f"{name} has different judges, {one.judge} and {other.judge}. Use one for both"
        what = "judges: the rubric or its settings differ" if one.judged else "definitions"
        yield f"{name} has different {what}. Score both the same way"
