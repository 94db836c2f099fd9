"""What a reader of the verdict should know, though it decides nothing."""

from collections.abc import Iterator

from evaltasks.common.wording import amount, count, one_line
from evaltasks.gate.agreement import same_model
from evaltasks.gate.evidence import Evidence
from evaltasks.gate.pairs import Pair
from evaltasks.gate.replay import replay_notes
from evaltasks.gate.use import USES, typical_use
from evaltasks.record.run import Run

GROWTH = 1.5
CLOCK_NOISE = 0.05
"""Seconds that a busy machine adds to anything."""
AGREES_WITHIN = 5e-4
ONLY_SHARED = "only the rows that the baseline has are compared"
NO_NUMBER = "a value that is no number is unscored, and not 0"


def notes_on(run: Run, baseline: Run) -> Iterator[str]:
    if failed := [
        (row.id, one.failure) for row in run.rows.values() for one in row.attempts if one.failure
    ]:
        first = one_line(": ".join(failed[0]), 200)
        yield f"The system failed {count(len(failed), 'time')}, which scores the worst ({first})"
    if run.system.model != baseline.system.model:
        was, now = (one_line(side.system.model or "none", 80) for side in (baseline, run))
        yield f"The model changed from {was} to {now}."
    for name, info in run.metrics.items():
        if info.judge and run.system.model and same_model(info.judge, run.system.model):
            yield f"{name} is judged by the model under test, {info.judge}: it may favour itself."
    yield from _growth(run, baseline)
    yield from replay_notes(run, baseline)


def notes_on_metrics(evidence: list[Evidence], run: Run, pairs: list[Pair]) -> Iterator[str]:
    """Also fills in Inspect's figure, where it is not ours."""
    figures: dict[str, list[str]] = {}
    for found in (one for one in evidence if one.metric.tag is None):
        name, shown = found.metric.name, run.inspect_figures.get(found.metric.name)
        if not found.metric.compared:
            yield f"{name} is only shown: the task declares metrics of its own, not this mean."
        if shown is not None and abs(shown - found.result.candidate) > AGREES_WITHIN:
            found.result.inspect_figure = shown
            cause = " and ".join(_why_not_inspects(found, run, pairs))
            cause = cause or (NO_NUMBER if found.result.unscored else ONLY_SHARED)
            figures.setdefault(cause, []).append(f"{amount(shown)} for {name}")
    for cause, parts in figures.items():
        yield f"Inspect shows {' and '.join(parts)}, since here {cause}."


def _why_not_inspects(found: Evidence, run: Run, pairs: list[Pair]) -> Iterator[str]:
    rows, metric = run.rows.values(), found.metric
    if len(run.logs) > 1:
        yield f"{count(len(run.logs), 'log')} are taken together"
    compared = sum(metric.value(was) is not None for was, _ in pairs)
    if found.change and compared < found.result.rows:
        yield ONLY_SHARED
    if len({row.unit for row in rows}) < len(rows):
        yield "the rows of a group count once"
    if any(one.failure for row in rows for one in row.attempts):
        yield "a row on which the system failed " + (
            "gets the worst score" if metric.scale.better else "is left out"
        )


def _growth(run: Run, baseline: Run) -> Iterator[str]:
    """Gated or not."""
    before, grown = baseline.typical_use or typical_use(baseline), []
    for name, now in typical_use(run).items():
        was, unit = before.get(name), USES[name].unit
        if was and now >= GROWTH * was and now - was > CLOCK_NOISE * (unit == "seconds"):
            grown.append(f"{name} from {amount(was, unit)} to {amount(now, unit)}")
    if grown:
        yield f"A row takes more than it did: {', '.join(grown)}."
