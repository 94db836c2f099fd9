"""The rows that got worse, in the order in which a person should read them."""

from evaltasks.gate.evidence import Evidence
from evaltasks.gate.metric import Metric
from evaltasks.gate.metric_result import MILDEST_FIRST, RowChange
from evaltasks.gate.pairs import Pair, Scored, scored_pairs
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.stats.sign_flip import TIE


def worse_rows(run: Run, pairs: list[Pair], evidence: list[Evidence]) -> list[RowChange]:
    """Leaks, new failures, then rows that were right; among those, critical ones first."""
    gravity: dict[str, int] = {}
    for one in evidence:
        for name in filter(None, (one.metric.score, one.metric.source)):
            gravity[name] = max(gravity.get(name, 0), MILDEST_FIRST.index(one.result.verdict))
    whole = [
        one for one in evidence if one.metric.by_row and one.metric.score and not one.metric.tag
    ]
    failing = {row.id for one in evidence for row in one.new_failures}
    worse: dict[str, list[tuple[tuple[int, bool, float], Metric, Scored]]] = {}
    imperfect = set()
    for one in whole:
        metric, sign = one.metric, _sign(one)
        for row in scored_pairs(metric, pairs):
            if row.before != metric.scale.best:
                imperfect.add(row.now.id)
            if (drop := sign * (row.before - row.after)) > TIE:
                explained = any(attempt.why.get(metric.name) for attempt in row.now.attempts)
                rank = (gravity[metric.name], explained, drop / metric.span)
                worse.setdefault(row.now.id, []).append((rank, metric, row))
    before = {was.id: was for was, _ in pairs}
    leaked = {
        row_id: _change(before.get(row_id), run.rows[row_id], one.metric)
        for one in whole
        for row_id in one.new_leaks
    }
    ranked = []
    for row_id in worse.keys() - leaked.keys():
        (grave, _, drop), metric, row = max(worse[row_id], key=lambda found: found[0])
        change = _change(row.was, row.now, metric)
        first = (row_id in failing, row_id not in imperfect, change.critical, grave, drop)
        ranked.append((first, change))
    ranked.sort(key=lambda entry: entry[1].id)
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    return [*leaked.values(), *(change for _, change in ranked)]


def _sign(one: Evidence) -> int:
    """With no known direction, the rows to read are those that moved as the metric did."""
    scale = one.metric.scale
    return scale.sign if scale.better or (one.result.delta or 0) <= 0 else -1


def _change(was: RowRecord | None, now: RowRecord, metric: Metric) -> RowChange:
    """Of several epochs, the baseline's best and the run's worst show what broke."""
    sign, name = metric.scale.sign, metric.name

    def ordered(row: RowRecord) -> list[Attempt]:
        scored = (one for one in row.attempts + row.tries if metric.of(one) is not None)
        return sorted(scored, key=lambda one: sign * (metric.of(one) or 0)) or row.attempts

    lowest = ordered(now)[0]
    before = metric.value(was) if was else None
    return RowChange(
        now.id,
        name,
        before,
        metric.value(now) or 0.0,
        lowest.why.get(metric.source or name) or lowest.failure or "",
        now.question,
        ordered(was)[-1].answer if was else None,
        lowest.answer,
        now.critical or bool(was and was.critical),
        broke=before is not None and before == metric.scale.best,
        vars=now.vars,
    )
