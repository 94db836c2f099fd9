"""Whether this baseline says anything about this run."""

from collections.abc import Iterator

from evaltasks.common.wording import count, some
from evaltasks.gate.evidence import Pair
from evaltasks.record.run import Run


def lost_metrics(run: Run, baseline: Run) -> Iterator[str]:
    for name, _was in baseline.metrics.items():
        now = run.metrics.get(name)
        if now and now.waived:
            continue
        if now is None:
            yield f"the baseline's metric {name} is missing from this run"
        elif now.not_run:
            yield f"the baseline's metric {name} was not run: {now.not_run}"
        elif not run.has_scores(name) and baseline.has_scores(name) and not _is_part(run):
            yield f"the baseline's metric {name} scored no row of this run"


def incomparable(run: Run, baseline: Run, pairs: list[Pair]) -> Iterator[str]:
    """The run may be sound, but this baseline says nothing about it."""
    for name in redefined(run, baseline):
        was, now = baseline.metrics[name], run.metrics[name]
        yield (
            f"{name} has another {'judge' if was.judge != now.judge else 'definition'} than in "
            "the baseline. To compare like with like on the baseline's answers: evaltasks run"
        )
    changed = dataset_changed(run, baseline)
    # Only a golden set's hash tells a row that was deleted from one that was left out.
    whole = not _is_part(run) and not (changed and run.dataset.path)
    if whole and (missing := sorted(baseline.rows.keys() - run.rows.keys())):
        of_all = f"{len(missing):,} of the baseline's {len(baseline.rows):,}"
        yield f"{of_all} rows are missing: {some(missing)}"
        return
    # Two releases lie far apart, so both will have changed; their shared rows still compare.
    if changed and system_changed(run, baseline) and not run.holdout:
        yield _both_changed(run, baseline)
    elif not pairs:
        yield "no row is the same as in the baseline; take a new one: evaltasks baseline"
    elif not any(_scored_in_both(pair, name) for pair in pairs for name in run.measured):
        yield "no metric scored the same row in this run and in the baseline"


def redefined(run: Run, baseline: Run) -> list[str]:
    shared = (name for name in run.measured if name in baseline.metrics)
    return [n for n in shared if run.metrics[n].definition != baseline.metrics[n].definition]


def dataset_changed(run: Run, baseline: Run) -> bool:
    return run.dataset.hash != baseline.dataset.hash


def system_changed(run: Run, baseline: Run) -> bool:
    now, was = run.system, baseline.system
    return now.fingerprint is None or (now.fingerprint, now.model) != (was.fingerprint, was.model)


def _is_part(run: Run) -> bool:
    return run.dataset.tier == "smoke" or run.stopped_early is not None


def _scored_in_both(pair: Pair, metric: str) -> bool:
    return all(row.score(metric) is not None for row in pair)


def _both_changed(run: Run, baseline: Run) -> str:
    if run.system.fingerprint is None or baseline.system.fingerprint is None:
        return (
            "the dataset changed, and the system counts as changed too, because nothing names its "
            "files. Name them with sources=[globs] and take a new baseline"
        )
    return (
        "the dataset and the system both changed, so new rows could excuse a worse system. "
        "Make them two changes, with a new baseline in between"
    )


def left_out_notes(run: Run, baseline: Run, pairs: list[Pair]) -> Iterator[str]:
    left_out = len(run.rows) - len(pairs)
    if dataset_changed(run, baseline):
        yield (
            f"The dataset changed: {count(len(pairs), 'unchanged row')} compared, and {left_out:,} "
            "new or edited left out. They need a new baseline, from the merge or from: "
            "evaltasks baseline"
        )
    elif left_out:
        yield (
            f"The baseline is a smoke run, so {count(left_out, 'row')} had nothing to be held "
            "against. Take a full one: evaltasks baseline"
        )
