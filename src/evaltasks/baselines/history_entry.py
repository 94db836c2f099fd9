"""What the history keeps of an accepted run, for `evaltasks history` to draw."""

from statistics import fmean

from evaltasks.baselines.history import FORMAT, HistoryEntry, Moved
from evaltasks.common.policy import TaskEntry
from evaltasks.gate.catalog import metric_named, metric_names
from evaltasks.gate.evidence import shared_rows
from evaltasks.gate.metric import Metric
from evaltasks.gate.pairs import Pair, Scored, by_unit, scored_pairs, unit_means
from evaltasks.gate.result import TaskResult
from evaltasks.gate.slices import in_slice, slices_of
from evaltasks.gate.summaries import level_of
from evaltasks.gate.yardstick_diff import redefined
from evaltasks.gate.yardstick_edit import RowEdit, ScoreEdit, YardstickEdit
from evaltasks.record.run import Run
from evaltasks.stats.sign_flip import TIE

MOST_IDS = 10
MOST_SLICES = 20


def history_entry(
    new: Run, old: Run | None, entry: TaskEntry, result: TaskResult | None, anchor_moved: bool
) -> HistoryEntry:
    """`new` is the baseline that replaces `old`, and `result` is the gate's word on it."""
    metrics = [metric_named(name, new, entry) for name in metric_names(new)]
    levels = {metric.name: level_of(metric, new.rows.values()) for metric in metrics}
    means = [metric for metric in metrics if metric.by_row]
    pairs = shared_rows(new, old) if old else []
    changed = set(redefined(new, old)) if old else set()
    moved = {m.name: _moved(m, pairs, new.holdout) for m in means if m.name not in changed}
    slices = {m.name: _slices(m, new) for m in means}
    gated = result.metrics if result and not anchor_moved else []
    return HistoryEntry(
        FORMAT,
        new.origin.created,
        new.dataset.hash,
        len(new.rows),
        {name: level for name, level in levels.items() if level is not None},
        commit=new.origin.commit,
        model=new.system.model,
        prompt_hash=new.system.prompt_hash,
        system=new.system.fingerprint,
        verdict=result.verdict if result else None,
        anchor_moved=anchor_moved,
        usage=new.usage,
        moved={name: rows for name, rows in moved.items() if rows.worse or rows.better},
        slices={name: found for name, found in slices.items() if found},
        since_anchor={
            one.name: round(one.since_anchor, 6)
            for one in gated
            if one.name in levels and one.since_anchor is not None
        },
        seconds=new.typical_use.get("latency_p50"),
        usd=new.typical_use.get("cost"),
        tokens=new.typical_use.get("tokens"),
        edits=_edit(new, old, pairs, changed).summary() if old else [],
    )


def _moved(metric: Metric, pairs: list[Pair], holdout: bool) -> Moved:
    gains = {
        row.now.id: metric.scale.sign * (row.after - row.before)
        for row in scored_pairs(metric, pairs)
    }
    furthest = sorted(gains, key=lambda row_id: -abs(gains[row_id]))
    worse = [row_id for row_id in furthest if gains[row_id] < -TIE]
    better = [row_id for row_id in furthest if gains[row_id] > TIE]
    named = 0 if holdout else MOST_IDS
    return Moved(len(worse), len(better), worse[:named], better[:named])


def _slices(metric: Metric, run: Run) -> dict[str, float]:
    members: dict[str, list[Scored]] = {}
    for row in scored_pairs(metric, ((row, row) for row in run.rows.values())):
        for slice_ in slices_of(metric, row.was, row.now):
            if member := in_slice(metric, row, slice_):
                members.setdefault(slice_[1], []).append(member)
    largest = sorted(members, key=lambda name: (-len(members[name]), name))[:MOST_SLICES]
    return {name: round(fmean(unit_means(by_unit(members[name]))[1]), 4) for name in largest}


def _edit(new: Run, old: Run, pairs: list[Pair], changed: set[str]) -> YardstickEdit:
    kept, paired = {was.id for was, _ in pairs}, {now.id for _, now in pairs}
    came, went = new.rows.keys() - paired, old.rows.keys() - kept
    rows = [RowEdit(row_id, "edited" if row_id in went else "added") for row_id in came]
    rows += [RowEdit(row_id, "removed") for row_id in went - came]
    scores = [ScoreEdit(name, "redefined", None, None) for name in sorted(changed)]
    scores += [ScoreEdit(n, "added", None, None) for n in new.measured if n not in old.metrics]
    scores += [ScoreEdit(n, "removed", None, None) for n in old.measured if n not in new.metrics]
    return YardstickEdit(rows, scores=scores)
