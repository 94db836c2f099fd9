"""How much scores move between identical runs, and what drop the gate can see through that."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from statistics import fmean

from evaltasks.common.wording import amount, count, some
from evaltasks.gate.metric import Metric
from evaltasks.gate.result import Comparison, TaskResult
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sign_flip import TIE
from evaltasks.tools.health.result import Check, Records, finding

FLIP = 0.1
MOST_FLIPS = 0.10
DROP_WORTH_CATCHING = 0.05
LEAST_COVERED = 0.9

Repeats = dict[str, dict[str, list[float]]]
"""For each metric, the rows that one system answered more than once, and their scores."""


def repeats_of(records: Records) -> Repeats:
    systems: dict[object, list[Run]] = {}
    for run in records.runs:
        if run is not records.baseline and _is_regrade(run):
            continue
        # With no fingerprint, only a run's own epochs are known to share a system.
        systems.setdefault(run.system if run.system.fingerprint else id(run), []).append(run)
    return {
        metric: max((_repeated(records, runs, metric) for runs in systems.values()), key=len)
        for metric in records.means
    }


def _is_regrade(run: Run) -> bool:
    """A regrade's answers are copies, and would make any system look steady. None was timed."""
    return all(one.seconds is None for row in run.rows.values() for one in row.attempts)


def _repeated(records: Records, runs: list[Run], metric: str) -> dict[str, list[float]]:
    scores: dict[str, list[float]] = {}
    for run in runs:
        for row in run.rows.values() if records.scores_alike(run, metric) else ():
            if (known := records.baseline.rows.get(row.id)) and known.hash == row.hash:
                scores.setdefault(row.id, []).extend(_fresh_values(records.means[metric], run, row))
    return {row_id: values for row_id, values in scores.items() if len(values) > 1}


def _fresh_values(metric: Metric, run: Run, row: RowRecord) -> list[float]:
    """A replayed answer is a copy of the baseline's, and a row's epochs share one reduced score."""
    values = metric.values([one for one in row.attempts if not one.replayed])
    return values[:1] if run.metrics[metric.name].kind == "reduced" else values


def check_flips(records: Records, repeats: Repeats) -> Iterator[Check]:
    for metric, rows in repeats.items():
        if not rows:
            action = _to_learn_the_noise(records)
            yield Check("flips", "not_checked", "no two runs of one system", action, metric)
            continue
        step = FLIP * _size(records.means[metric])
        chances = {row_id: _chance_of_a_flip(values, step) for row_id, values in rows.items()}
        flipped = sorted((row for row in rows if chances[row]), key=lambda r: (-chances[r], r))
        critical = [row for row in flipped if records.baseline.rows[row].critical]
        rate = fmean(chances.values())
        summary = f"{rate:.1%} of {count(len(rows), 'row')} flip from run to run"
        summary += f" (critical: {some(critical)})" if critical else ""
        summary += f" ({some(flipped)})" if flipped and not critical else ""
        yield finding(
            "flips",
            rate > MOST_FLIPS or bool(critical),
            summary,
            "Lower the system's temperature, or reword these rows so that one answer is right",
            metric,
            rate=rate,
            rows=len(rows),
            flipped=flipped,
        )


def _to_learn_the_noise(records: Records) -> str:
    if records.baseline.system.fingerprint is None:
        return "Name the system's files with sources=[globs], then run it twice"
    return "Run it twice with no change between, and keep the logs: evaltasks run --fresh"


def _size(metric: Metric) -> float:
    """What a flip and a drop are shares of. Scores with no range are at least on 0 to 1."""
    return metric.span if metric.scale.range else max(1.0, metric.span)


def _chance_of_a_flip(values: list[float], step: float) -> float:
    return fmean(abs(one - other) > step - TIE for one, other in combinations(values, 2))


def harmless_change(baseline: Run, repeats: Repeats) -> Comparison:
    """The baseline's rows in two identical runs, so that the gate itself says what it can catch."""

    def side(which: int) -> Run:
        rows = {}
        for row in baseline.rows.values():
            seen = {m: found[row.id][which] for m, found in repeats.items() if row.id in found}
            first = row.attempts[0]
            rows[row.id] = replace(row, attempts=[replace(first, scores=first.scores | seen)])
        return replace(baseline, rows=rows)

    return Comparison(baseline.task, side(0), side(1))


def check_smallest_drop(records: Records, repeats: Repeats, gated: TaskResult) -> Iterator[Check]:
    for error in gated.errors[:1]:
        action = "Mend that, and take a new baseline"
        yield Check("smallest_drop", "not_checked", f"the gate would refuse: {error}", action)
    for result in gated.metrics:
        if result.name not in repeats or (drop := result.detectable_drop) is None:
            continue
        metric = records.means[result.name]
        limit = max(DROP_WORTH_CATCHING * _size(metric), 2 * records.tolerance(metric))
        noise_known = len(repeats[result.name]) >= LEAST_COVERED * result.rows
        summary = f"{amount(drop)} on {count(result.rows, 'row')}"
        summary += "" if noise_known else " at best, as its noise is not known"
        action = f"Add rows, until a drop of {amount(limit)} shows"
        check = finding(
            "smallest_drop", drop > limit + TIE, summary, action, result.name, drop=drop
        )
        if check.status == "ok" and not noise_known:
            check = replace(check, status="not_checked", action=_to_learn_the_noise(records))
        yield check
