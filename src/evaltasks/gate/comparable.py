"""Making a baseline comparable with a run, row by row and metric by metric."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from evaltasks.common.wording import count
from evaltasks.gate.pairs import Pair
from evaltasks.gate.yardstick_diff import Difference
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.stats.sign_flip import TIE

FEWEST_COMPARED = 0.5


def answers_changed(edit: Difference) -> bool:
    """Whether any row has a reply that the baseline never gave."""
    return any(
        not any(map(one.same_reply, was.attempts))
        for was, now in (*edit.same, *edit.edited)
        for one in now.attempts
    )


def unedited_part(baseline: Run, run: Run, edit: Difference) -> Run:
    """What the edit leaves of the baseline, with each row under its id in the run."""
    changed = [name for name in baseline.metrics if edit.is_redefined(name)]
    rows = (_named_as(was.without(changed) if changed else was, now) for was, now in edit.same)
    metrics = {name: info for name, info in baseline.metrics.items() if name not in changed}
    return replace(baseline, rows={row.id: row for row in rows}, metrics=metrics)


def rescored(baseline: Run, run: Run, edit: Difference) -> Run:
    """The baseline by the run's yardstick. The replies must be the same in both."""
    shared = [name for name in baseline.metrics if name in run.measured]
    changed = [name for name in shared if edit.is_redefined(name)]
    rows = [_with_scores_of(was, now, changed) for was, now in edit.same]
    rows += [_with_scores_of(was, now, shared) for was, now in edit.edited]
    metrics = baseline.metrics | {name: run.metrics[name] for name in changed}
    return replace(baseline, rows={row.id: row for row in rows}, metrics=metrics)


def carried_anchor(was: RowRecord, now: RowRecord, metrics: Collection[str]) -> dict[str, float]:
    """The anchor's scores that put `now` as far from them as `was` is from its own."""
    anchor = {name: first for name, first in was.anchor.items() if name not in metrics}
    for name in sorted(was.anchor.keys() & set(metrics)):
        before, after = was.score(name), now.score(name)
        if before is not None and after is not None and abs(before - after) > TIE:
            anchor[name] = was.anchor[name] + after - before
        else:
            anchor[name] = was.anchor[name]
    return anchor


def too_few_compared(run: Run, baseline: Run, pairs: list[Pair]) -> Iterator[str]:
    """`baseline` is the whole one, and `pairs` are what is left to compare."""
    due = min(len(run.rows), len(baseline.rows))
    if not pairs or (len(pairs) < FEWEST_COMPARED * due and not run.holdout):
        yield (
            f"only {len(pairs):,} of the {count(len(run.rows), 'row')} are the same as in the "
            "baseline, too few to compare"
        )
    elif not any(_scored_in_both(pair, name) for pair in pairs for name in run.measured):
        yield "no metric scored the same row in this run and in the baseline"


def _named_as(was: RowRecord, now: RowRecord) -> RowRecord:
    same = (was.id, was.hash) == (now.id, now.hash)
    return was if same else replace(was, id=now.id, hash=now.hash)


def _with_scores_of(was: RowRecord, now: RowRecord, metrics: Collection[str]) -> RowRecord:
    attempts = [
        scored_as(one, twin_of(one, now) or now.attempts[0], metrics) for one in was.attempts
    ]
    row = replace(was, id=now.id, hash=now.hash, attempts=attempts)
    return replace(row, anchor=carried_anchor(was, row, metrics))


def twin_of(attempt: Attempt, now: RowRecord) -> Attempt | None:
    """The run's attempt with the same reply as this one of the baseline."""
    return next((one for one in now.attempts if one.same_reply(attempt)), None)


def scored_as(attempt: Attempt, other: Attempt, metrics: Collection[str]) -> Attempt:
    """A copy with the other's scores of these metrics."""

    def taken[T](own: dict[str, T], theirs: dict[str, T]) -> dict[str, T]:
        kept = {name: value for name, value in own.items() if name not in metrics}
        return kept | {name: value for name, value in theirs.items() if name in metrics}

    return replace(
        attempt,
        scores=taken(attempt.scores, other.scores),
        parts=taken(attempt.parts, other.parts),
        classes=taken(attempt.classes, other.classes),
    )


def _scored_in_both(pair: Pair, metric: str) -> bool:
    return all(row.score(metric) is not None for row in pair)
