"""Where on a scale a pass should start."""

from collections.abc import Sequence

import numpy as np

from evaltasks.common.hashing import digest
from evaltasks.record.metric import MetricInfo
from evaltasks.stats.agreement import share
from evaltasks.tools.labels.calibrate.answers import Answer
from evaltasks.tools.labels.calibrate.result import Cut, Thresholds

FOLDS = 10
MOST_CUTS = 10


def thresholds(answers: Sequence[Answer], scorer: str, info: MetricInfo) -> Thresholds | None:
    """None for a scorer that only passes and fails."""
    raw = np.array([answer.said[scorer].raw for answer in answers], dtype=float)
    scored = ~np.isnan(raw)
    if not (cuts := _cuts(raw[scored], info)):
        return None
    correct = np.array([answer.correct for answer in answers], dtype=bool)
    passed = raw >= np.array(cuts)[:, None]
    agrees = (passed == correct) & scored
    each = [
        Cut(cut, float(hit.mean()), int((ok & ~correct).sum()), int((~ok & correct & scored).sum()))
        for cut, ok, hit in zip(cuts, passed, agrees, strict=True)
    ]
    # Of equally good thresholds, the one in use stays.
    totals = agrees.sum(axis=1) + 0.5 * (np.array(cuts) == info.threshold)
    folds = np.array(_folds(answers))
    parts = [agrees[:, folds == fold].sum(axis=1) for fold in range(folds.max() + 1)]
    held_out = sum(int(part[np.argmax(totals - part)]) for part in parts)
    estimate = share(held_out, len(answers)) if len(parts) > 1 else None
    return Thresholds(len(answers), each, cuts[np.argmax(totals)], estimate, info.threshold)


def _cuts(scores: np.ndarray, info: MetricInfo) -> list[float]:
    if not scores.size:
        return []
    if info.scale:
        return list(range(info.scale[0] + 1, info.scale[1] + 1))
    seen = np.unique(scores)
    if set(seen) <= {0, 1}:
        return []
    if len(seen) > MOST_CUTS + 1:
        seen = np.linspace(seen[0], seen[-1], MOST_CUTS + 1).round(4)
    return [float(cut) for cut in seen[1:]]


def _folds(answers: Sequence[Answer]) -> list[int]:
    """Paraphrases stay together, or one would choose the threshold that its twin then tests."""
    units = sorted({answer.row.unit for answer in answers}, key=digest)
    fold = {unit: place % FOLDS for place, unit in enumerate(units)}
    return [fold[answer.row.unit] for answer in answers]
