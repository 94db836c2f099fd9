"""What a policy declares that this run cannot honour. A typo must not switch its rule off."""

from collections.abc import Iterator

from evaltasks.common.policy import EVERY_TAG, MetricRule, TaskEntry
from evaltasks.common.wording import amount, did_you_mean, one_line
from evaltasks.gate.catalog import classifiers
from evaltasks.gate.use import USES
from evaltasks.record.metric import MetricInfo, scale_of
from evaltasks.record.run import Run


def faults_of_policy(run: Run, entry: TaskEntry) -> Iterator[str]:
    yield from _rules_on_nothing(run, entry)
    yield from _scores_out_of_range(run, entry)
    if entry.slices and _has_every_row(run):
        columns = {name for row in run.rows.values() for name in row.columns}
        for name in entry.slices:
            if name not in columns:
                hint = did_you_mean(name, columns)
                yield f"the policy slices by {name}, which is no column of any row{hint}"


def _rules_on_nothing(run: Run, entry: TaskEntry) -> Iterator[str]:
    if not (rules := entry.rules()):
        return
    tags = {tag for row in run.rows.values() for tag in row.tags}
    known = [*run.metrics, *classifiers(run), *USES]
    for metric, tag, rule in rules:
        info = run.metrics.get(metric)
        if metric not in known:
            cause = f"{metric}, which this run does not have{did_you_mean(metric, known)}"
            yield f"the policy has a rule for {cause}"
        elif not (info and info.waived) and (
            found := _misfit(metric, tag, rule, info) or _no_rows(metric, tag, run, tags)
        ):
            yield f"the policy has a rule for {found}"


def _misfit(metric: str, tag: str | None, rule: MetricRule, info: MetricInfo | None) -> str | None:
    if info and info.not_run:
        return f"{metric}, which was not run: {info.not_run}"
    if tag is not None and (rule.better or rule.range):
        return f"{metric} on a tag, with a direction or range. Those belong under metrics"
    if info is None and rule.range:
        return f"{metric} with a range, which only a scorer's metric takes"
    if tag is not None and info and info.kind == "figure":
        return f"{metric} on a tag, but its log has it only for all rows together"
    return None


def _no_rows(metric: str, tag: str | None, run: Run, tags: set[str]) -> str | None:
    if not _has_every_row(run):
        return None
    if tag == EVERY_TAG and not tags:
        return "every tag, and no row has one"
    if tag is not None and tag not in (EVERY_TAG, *tags):
        return f"the tag {tag}, which no row has{did_you_mean(tag, tags)}"
    if metric in run.metrics and run.mean(metric, None if tag == EVERY_TAG else tag) is None:
        return f"{metric}, which scored none of its rows"
    return None


def _scores_out_of_range(run: Run, entry: TaskEntry) -> Iterator[str]:
    for name in run.measured:
        if not (ends := scale_of(run.metrics[name], entry.metrics.get(name)).range):
            continue
        outside = (
            (row.id, value)
            for row in run.rows.values()
            for one in row.attempts
            if not one.failure
            and (value := one.scores.get(name)) is not None
            and not ends[0] <= value <= ends[1]
        )
        if found := next(outside, None):
            yield (
                f"{name} is {amount(found[1])} on row {one_line(found[0], 60)}, outside its range "
                f"of {ends[0]:g} to {ends[1]:g}"
            )


def _has_every_row(run: Run) -> bool:
    """Other rows need not hold every tag and column."""
    return not (run.holdout or run.stopped_early)
