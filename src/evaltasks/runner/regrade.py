"""Scoring saved answers anew, without calling the system."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from inspect_ai import Task, task_with
from inspect_ai.solver import Solver, solver

from evaltasks.calls.session import Session
from evaltasks.common.hashing import digest
from evaltasks.common.wording import count, some
from evaltasks.gate.comparable import redefined
from evaltasks.gate.evidence import shared_rows
from evaltasks.gate.result import Comparison
from evaltasks.record.run import Attempt, RowRecord, Run, SystemInfo
from evaltasks.record.samples import question_of
from evaltasks.record.withhold import is_masked
from evaltasks.runner.evaluate import REGRADED_FOLDER, Adapt, evaluate
from evaltasks.runner.jobs import Job
from evaltasks.scorers.judges.measure import RubricCheck
from evaltasks.scorers.wrapper import Measure, measure_of
from evaltasks.systems.recorded import Replies, replay, replies_in_log
from evaltasks.systems.reply import Reply


def replaying(run: Run) -> Adapt:
    """The task as it is now, on the replies of an earlier run."""

    def adapt(loaded: Task) -> Task:
        asked = {str(sample.id): question_of(sample.input) for sample in loaded.dataset}
        replies = {
            row_id: epochs
            for row_id, epochs in _replies(run).items()
            if run.rows[row_id].question in (None, asked.get(row_id))
        }
        return task_with(loaded, solver=saved_replies(replies, run.system), epochs=run.epochs)

    return adapt


def like_with_like(comparison: Comparison, job: Job, session: Session, log_dir: str) -> None:
    """Give the baseline's answers the run's judges, where the two differ."""
    run, baseline = comparison.run, comparison.baseline
    if not run or not baseline or run.faults or baseline.holdout:
        return
    if not (changed := redefined(run, baseline)):
        return
    measures = _measures(job.create_outside_an_eval(), changed)
    pairs = shared_rows(run, baseline)
    if len(measures) < len(changed) or not pairs:
        return  # the gate reports it
    replies = _baseline_replies([was for was, _ in pairs], run, any(map(_reads_context, measures)))
    if len(pairs) - len(replies) > session.policy.max_unscored * len(pairs):
        comparison.errors.append(
            f"{some(changed)} changed, and so did the retrieved context (or a masked answer) of "
            f"{count(len(pairs) - len(replies), 'row')}. A baseline keeps neither, so they cannot "
            "be regraded. Make them two changes, with a new baseline in between"
        )
        return

    def adapt(loaded: Task) -> Task:
        return task_with(
            loaded,
            dataset=loaded.dataset.filter(lambda sample: str(sample.id) in replies),
            solver=saved_replies(replies, SystemInfo("the baseline's answers")),
            scorer=[s for s in loaded.scorer or () if (m := measure_of(s)) and m.name in changed],
            epochs=max(map(len, replies.values())),
        )

    regraded = evaluate(job, session, f"{log_dir}/{REGRADED_FOLDER}", adapt)
    _take_over(comparison, regraded, changed)


def _take_over(comparison: Comparison, regraded: Run, changed: list[str]) -> None:
    run, baseline = comparison.run, comparison.baseline
    assert run is not None and baseline is not None
    rows = {row_id: row.without(changed) for row_id, row in baseline.rows.items()}
    for row in regraded.rows.values():
        for old, new in zip(rows[row.id].attempts, row.attempts, strict=False):
            old.scores |= new.scores
    comparison.baseline = replace(baseline, rows=rows, metrics=baseline.metrics | regraded.metrics)
    comparison.errors += regraded.faults
    comparison.regraded = regraded
    comparison.notes.append(
        f"{some(changed)} changed, so the baseline's answers were regraded the same way. "
        "It needs a new baseline, from the merge or from: evaltasks baseline"
    )


def saved_replies(replies: Replies, system: SystemInfo) -> Solver:
    @solver(name="saved_replies")
    def without_parameters() -> Solver:  # Inspect would copy them into the log's header
        return replay(replies, system)

    return without_parameters()


def _replies(run: Run) -> Replies:
    replies: Replies = {}
    for log in run.logs:
        for row_id, epochs in replies_in_log(log).items():
            replies.setdefault(row_id, []).extend(epochs)
    return replies


def _measures(loaded: Task, names: Sequence[str]) -> list[Measure]:
    return [m for m in map(measure_of, loaded.scorer or ()) if m and m.name in names]


def _reads_context(measure: Measure) -> bool:
    return not isinstance(measure.check, RubricCheck) or "context" in measure.check.settings.sees


def _baseline_replies(rows: list[RowRecord], run: Run, with_context: bool) -> Replies:
    """A baseline keeps only hashes of its context and of an answer that it masked.

    The run's own texts stand in where those are the same. Other such rows are left out.
    """
    needed = with_context or any(is_masked(one) for row in rows for one in row.attempts)
    replies_now = _replies(run) if needed else {}
    found: Replies = {}
    for row in rows:
        now = list(filter(None, replies_now.get(row.id, [])))
        with suppress(KeyError):
            found[row.id] = [_reply(attempt, now, with_context) for attempt in row.attempts]
    return found


def _reply(attempt: Attempt, now: list[Reply], with_context: bool) -> Reply | None:
    if attempt.failure or attempt.answer is None:
        return None
    answers = {digest(reply.answer, 12): reply.answer for reply in now}
    contexts = {reply.context_hash: reply for reply in [*now, Reply()]}
    answer = answers[attempt.answer_hash] if is_masked(attempt) else attempt.answer
    return contexts[attempt.context_hash if with_context else ""].model_copy(
        update={"answer": answer}
    )
