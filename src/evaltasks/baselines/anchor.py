"""The anchor's scores in a new baseline. An edit of the yardstick carries the slide over."""

from collections.abc import Iterator
from dataclasses import replace

from evaltasks.gate.yardstick_diff import difference
from evaltasks.record.pairing import counterparts
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sign_flip import TIE


def with_anchor(run: Run, old: Run, by_old_yardstick: Run | None) -> Run:
    """The run, with each row as far from its anchor as the old yardstick says that it has slid."""
    rows = {row_id: replace(row, anchor={}) for row_id, row in run.rows.items()}
    new_ids = counterparts(old, run)
    homeless: list[tuple[str, float]] = []
    for old_id, metric, slide in _slides(old, by_old_yardstick or run, bool(by_old_yardstick)):
        if old_id not in new_ids:
            homeless.append((metric, slide))
        elif (score := rows[new_ids[old_id]].score(metric)) is not None:
            if abs(slide) > TIE:
                rows[new_ids[old_id]].anchor[metric] = score + slide
        elif metric in run.measured and (first := _first(old.rows[old_id], metric)) is not None:
            rows[new_ids[old_id]].anchor[metric] = first
    if not run.holdout:  # it is meant to be rotated
        _hand_on(homeless, [rows[row_id] for row_id in sorted(rows)])
    return replace(run, rows=rows)


def _slides(old: Run, now: Run, measured: bool) -> Iterator[tuple[str, str, float]]:
    """Each old row's anchor score less its score now, or less its last that can be compared."""
    edit = difference(old, now)
    same = {was.id: row for was, row in edit.same}
    for metric in sorted(old.metrics):
        for was in old.rows.values():
            if (first := _first(was, metric)) is None:
                continue
            comparable = measured or not edit.is_redefined(metric)
            latest = same[was.id].score(metric) if comparable and was.id in same else None
            latest = was.score(metric) if latest is None else latest
            yield was.id, metric, 0.0 if latest is None else first - latest


def _first(row: RowRecord, metric: str) -> float | None:
    return row.anchor.get(metric, row.score(metric))


def _hand_on(slides: list[tuple[str, float]], rows: list[RowRecord]) -> None:
    """Deleting the rows that broke must not undo the slide, so a steady row takes each over."""
    steady = {metric: iter(rows) for metric, _ in slides}
    for metric, slide in slides:
        for row in steady[metric] if abs(slide) > TIE else ():
            if metric not in row.anchor and (score := row.score(metric)) is not None:
                row.anchor[metric] = score + slide
                break
