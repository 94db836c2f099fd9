"""The sentences and cells that every form of the gate's report shares, as plain text."""

from collections.abc import Iterator
from pathlib import Path

from evaltasks.common.errors import short_path
from evaltasks.common.wording import amount, count, one_line
from evaltasks.gate.failures import FAILURES
from evaltasks.gate.metric_result import MetricResult, Verdict
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.record.run import Origin
from evaltasks.record.usage import Usage
from evaltasks.report.model import Tone
from evaltasks.report.phrases import change_of, directed, not_run, sentence, spending

TONES: dict[Verdict, Tone] = {
    "pass": "good",
    "inconclusive": "doubt",
    "regressed": "bad",
    "error": "error",
}
FIRST_RUN: tuple[str, Tone] = ("NO BASELINE", "doubt")
"""It has no verdict, and yet nothing went wrong."""
METRIC_HEADINGS = ("metric", "baseline", "now", "change (95% interval)", "worse", "better", "")
METRIC_ALIGNMENT = "<>><>><"


def verdict_word(result: GateResult) -> tuple[str, Tone]:
    if result.next_step and result.next_step.kind == "baseline":
        return FIRST_RUN
    overridden = ", overridden" * bool(result.failed and result.override)
    return result.verdict.upper() + overridden, TONES[result.verdict]


def subject(task: TaskResult) -> str:
    """`policy_qa against main@3f2a1c9, 200 rows`"""
    parts = [one_line(task.task, 80) + (f" against {origin(task.against)}" if task.against else "")]
    if task.rows:
        tier = {"full": "", "smoke": "smoke ", "release": "holdout "}[task.tier]
        fewer = f"{task.compared:,} of " * (0 < task.compared < task.rows)
        rows = count(max(task.rows, task.compared), f"{tier}row")
        parts.append(fewer + rows)
    if task.epochs > 1:
        parts.append(count(task.epochs, "epoch"))
    return ", ".join(parts)


def origin(made: Origin) -> str:
    if made.commit:
        return one_line("@".join(filter(None, (made.branch, made.commit[:7]))), 80)
    return f"the baseline of {one_line(made.created[:10], 10)}"


def metric_cells(metric: MetricResult) -> list[str]:
    # That less time and cost are better goes without saying.
    name = directed(one_line(metric.name, 60), metric.direction if metric.unit == "score" else None)
    now = amount(metric.candidate, metric.unit)
    if metric.baseline is None:
        verdict = "new" if metric.verdict == "pass" else metric.verdict
        return [name, "-", now, "not in the baseline", "-", "-", verdict]
    change = amount(metric.delta or 0, metric.unit, signed=True)
    if metric.low is not None and metric.high is not None:
        change = change_of(metric.delta or 0, metric.low, metric.high, metric.unit)
    was = amount(metric.baseline, metric.unit)
    moved = [f"{metric.worse:,}", f"{metric.better:,}"]
    if metric.low is None:  # a figure of the whole set, to which no row belongs
        moved = ["-", "-"]
    elif metric.direction is None:
        moved = [f"{metric.worse:,} fell", f"{metric.better:,} rose"]
    return [name, was, now, change, *moved, metric.verdict]


def findings(task: TaskResult) -> Iterator[str]:
    """Why the task did not pass, or what its pass is worth."""
    yield from (sentence(error) for error in task.errors)
    for metric in task.metrics:
        yield from (f"{metric.name}: {reason}." for reason in metric.reasons)
        if where := metric.where:
            share = "all" if where.rows == where.of else f"{where.rows:,} of"
            place = f"{share} {where.of:,} in {one_line(where.slice, 80)}"
            yield f"{metric.name}, rows that got worse: {place}."
        if metric.rows_to_settle:
            yield f"{metric.name}: about {count(metric.rows_to_settle, 'row')} would settle it."
    caught = [
        f"{amount(m.detectable_drop, m.unit)} in {m.name}"
        for m in task.metrics
        if m.detectable_drop
    ]
    if task.verdict == "pass" and caught:
        yield f"The smallest drop that this run could have caught: {', '.join(caught)}."
    if task.verdict == "pass" and (blind := [m.name for m in task.metrics if m.too_few_rows]):
        yield f"Too few rows to catch any drop in {', '.join(blind)}: it takes three or more."


def remarks(task: TaskResult) -> Iterator[str]:
    if task.measured_with and task.metrics:
        yield f"The verdict is by the yardstick of {one_line(task.measured_with, 80)[:7]}."
    if task.stopped_early:
        yield f"Stopped early: {task.stopped_early}."
    yield from not_run(task.not_run)
    left_out = [
        f"{metric.name} {rows:,} {why}"
        for metric in task.metrics
        for rows, why in ((metric.unscored, "unscored"), (metric.not_applicable, "not applicable"))
        if rows
    ]
    if left_out:
        yield f"Rows without a score: {', '.join(left_out)}."
    yield from task.notes
    usages = {"System": task.system_usage, "Judges": task.judge_usage}
    used = {who: one for who, one in usages.items() if one.calls or one.saved or one.replayed}
    if task.rows and not used:
        used = {"Model use": Usage()}
    yield from (f"{who}: {spending(usage)}." for who, usage in used.items())


def viewer_command(task: TaskResult) -> str:
    folder = task.logs[0].rpartition("/")[0] if task.logs else ""
    return f"inspect view --log-dir {folder if '://' in folder else short_path(Path(folder))}"


def next_step(result: GateResult) -> str | None:
    if result.failed and result.override:
        return f"Overridden, so it does not block: {one_line(result.override, 300)}"
    if step := result.next_step:
        return f"{step.when}: {step.do}"
    if result.verdict == "inconclusive":
        doubted = (m for task in result.tasks for m in task.metrics if m.verdict == "inconclusive")
        if all(metric.name == FAILURES.name for metric in doubted):  # its reason gives the step
            return "This does not block."
        repeated = any(task.epochs > 1 for task in result.tasks)
        how = "More rows" if repeated else "More rows, or repeats with `evaltasks run`,"
        return f"This does not block. {how} would settle it."
    return None
