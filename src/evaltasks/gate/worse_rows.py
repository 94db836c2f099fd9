"""The rows that got worse, in the order in which a person should read them."""

from evaltasks.gate.evidence import Evidence, Pair
from evaltasks.gate.metric_result import MILDEST_FIRST, RowChange
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sign_flip import TIE


def worse_rows(run: Run, pairs: list[Pair], evidence: list[Evidence]) -> list[RowChange]:
    gravity = dict.fromkeys(run.measured, 0)
    for one in evidence:
        metric = one.result.name.partition("[")[0]
        if metric in gravity:
            gravity[metric] = max(gravity[metric], MILDEST_FIRST.index(one.result.verdict))
    before = {was.id: was for was, _ in pairs}
    leaks = dict.fromkeys(row_id for one in evidence for row_id in one.new_leaks)
    ranked = []
    for was, now in pairs:
        drops = [
            (gravity[metric], old - new, metric)
            for metric in gravity
            if (old := was.score(metric)) is not None
            and (new := now.score(metric)) is not None
            and new < old - TIE
        ]
        if drops and now.id not in leaks:
            grave, drop, metric = max(drops)
            change = _change(was, now, metric)
            ranked.append(((change.critical, grave, drop), change))
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    leaked = [_change(before.get(row_id), run.rows[row_id], LEAK_METRIC) for row_id in leaks]
    return leaked + [change for _, change in ranked]


def _change(was: RowRecord | None, now: RowRecord, metric: str) -> RowChange:
    """Of several epochs, the baseline's best and the run's worst show what broke."""
    scored = [attempt for attempt in now.attempts if attempt.scores.get(metric) is not None]
    lowest = min(scored, key=lambda attempt: attempt.scores[metric] or 0)
    best = was and max(was.attempts, key=lambda attempt: attempt.scores.get(metric) or 0)
    return RowChange(
        now.id,
        metric,
        was.score(metric) if was else None,
        now.score(metric) or 0.0,
        lowest.why.get(metric) or lowest.failure or "",
        now.question,
        best.answer if best else None,
        lowest.answer,
        now.critical or bool(was and was.critical),
    )
