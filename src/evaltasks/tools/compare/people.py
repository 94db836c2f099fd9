"""People's score for a run, from the labels of its answers."""

from collections import Counter
from dataclasses import replace
from math import hypot

from evaltasks.record.metric import MetricInfo, Scale, scale_of
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.stats.corrected import corrected_mean
from evaltasks.stats.intervals import share_interval
from evaltasks.stats.sign_flip import TIE
from evaltasks.tools.compare.result import PEOPLE, Figure
from evaltasks.tools.labels.file import Labels

SHARE = Scale("higher", (0.0, 1.0))
"""People's scale. Only a metric on it can guide the estimate."""


def with_people(run: Run, labels: Labels, max_unlabelled: float) -> Run:
    """A run that people labelled all through has their labels as one more metric."""
    scores = {
        row.id: [_score(labels, row, one) for one in row.attempts] for row in run.rows.values()
    }
    unlabelled = sum(of_row.count(None) / len(of_row) for of_row in scores.values())
    if not labels.all or unlabelled > max_unlabelled * len(scores) + TIE:
        return run
    rows = {
        row.id: replace(
            row,
            attempts=[
                replace(one, scores={**one.scores, PEOPLE: score})
                for one, score in zip(row.attempts, scores[row.id], strict=True)
            ],
        )
        for row in run.rows.values()
    }
    return replace(
        run,
        rows=rows,
        metrics={**run.metrics, PEOPLE: MetricInfo(PEOPLE, better=SHARE.better, range=SHARE.range)},
    )


def estimate_people(run: Run, labels: Labels) -> Figure | None:
    """From a sample of labels. Those picked for being doubtful are no sample, and are left out."""
    answers = [(row, one) for row in run.rows.values() for one in row.attempts]
    found = [labels.of(row.id, one) for row, one in answers]
    sampled = [label.correct if label and label.picked != "doubt" else None for label in found]
    if not (labelled := len(sampled) - sampled.count(None)):
        return None
    # Labels of the few answers that two systems share are no random sample of either.
    ever = {label.id for label in labels.all if label.picked != "doubt"} & run.rows.keys()
    if 2 * labelled < len(ever):
        return None
    shares = [name for name in run.measured if scale_of(run.metrics[name]) == SHARE]
    guide = max(shares, key=lambda name: (run.metrics[name].judged, _spread(run, name)), default="")
    sizes = Counter(row.unit for row in run.rows.values())
    estimate = corrected_mean(
        [one.scores.get(guide) for _, one in answers],
        [False if one.failure else label for (_, one), label in zip(answers, sampled, strict=True)],
        [bool(one.failure) for _, one in answers],
        [1 / sizes[row.unit] / len(row.attempts) for row, _ in answers],
    )
    if estimate is None:
        return None
    # That interval is for these very rows. The others in the table allow for the draw of the rows.
    mean, (low, high) = estimate.mean, share_interval(estimate.mean, len(sizes))
    below, above = hypot(mean - low, mean - estimate.low), hypot(high - mean, estimate.high - mean)
    return Figure(mean, max(0.0, mean - below), min(1.0, mean + above), labelled)


def _score(labels: Labels, row: RowRecord, attempt: Attempt) -> float | None:
    if attempt.failure:
        return 0.0
    label = labels.of(row.id, attempt)
    return None if label is None else float(label.correct)


def _spread(run: Run, metric: str) -> float:
    """A metric that nearly every answer passes says little about which are right."""
    mean = run.mean(metric) or 0.0
    return mean * (1 - mean)
