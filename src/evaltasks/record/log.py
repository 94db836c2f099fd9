"""The one place where an Inspect log becomes a record."""

from collections.abc import Iterator

from inspect_ai.log import EvalLog, EvalSample
from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.validation import explain
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.record.builder import LoggedScore, RunBuilder, scored_from, with_facts
from evaltasks.record.carried import carried_count, carried_scores
from evaltasks.record.declared_metrics import add_declared
from evaltasks.record.log_file import header_of, samples_in
from evaltasks.record.log_metrics import LogMetrics
from evaltasks.record.log_usage import add_logged_usage
from evaltasks.record.packing import unpack
from evaltasks.record.part import Part
from evaltasks.record.run import Origin, Run, SystemInfo
from evaltasks.record.samples import failure_of, question_of, targets_of
from evaltasks.record.scorer_call import ScorerCall
from evaltasks.record.stamp import (
    KEY,
    TRIAL_KEY,
    Stamp,
    choices_hash,
    columns_hash,
    reply_facts,
    stamp_of,
)
from evaltasks.record.withhold import withhold_private_text

FROM_A_TRIAL = "this log is from `evaltasks try`, which gives no verdict. Make one: evaltasks run"


def read_run(location: str) -> Run:
    return run_of(header_of(location), location)


def run_of(log: EvalLog, location: str) -> Run:
    """The record of a log whose header, at least, is loaded."""
    spec = log.eval
    part = (spec.metadata or {}).get(KEY)
    run = Run(
        task=spec.task,
        origin=Origin(spec.created, spec.revision.commit if spec.revision else None),
        logs=[location],
        task_file=spec.task_file,
        part=unpack(Part, part) if part else None,
        task_args=spec.task_args_passed,
        scorers=[ScorerCall(one.name, one.options or {}) for one in spec.scorers or []],
    )
    if log.status != "success" or log.invalidated:
        status = "invalidated" if log.invalidated else log.status
        cause = f": {one_line(mask_error(log.error.message), 200)}" if log.error else ""
        run.faults.append(f"the log did not finish (status {status}{cause})")
        return run
    names = LogMetrics(log)
    builder = RunBuilder(run, names)
    try:
        for sample in _from_scores(log) or _from_samples(location):
            builder.add(sample)
    except ValidationError as error:
        raise UserError(f"its evaltasks metadata is damaged ({explain(error)})", location) from None
    except UserError as error:
        raise UserError(error.cause, location) from None
    builder.finish()
    add_declared(run, log, names)
    _describe(run, log)
    if (spec.metadata or {}).get(TRIAL_KEY):
        run.faults.insert(0, FROM_A_TRIAL)
    withhold_private_text(run)
    return run


def _from_scores(log: EvalLog) -> list[LoggedScore] | None:
    """The quick way: in one epoch of our system and our scorers, the header has everything."""
    config = log.eval.config
    if (config.epochs or 1) > 1 or config.epochs_reducer not in (None, ["mean"]) or not log.results:
        return None
    reductions = log.reductions or []
    if len(reductions) != len(log.eval.scorers or []):
        return None
    sampled = log.results.total_samples - _skipped(log) - carried_count(log)
    if any(len(one.samples) != sampled for one in reductions):
        return None
    if not all(step.solver.startswith(f"{KEY}/") for step in log.plan.steps):
        return None  # the calls of Inspect's own solvers are in the samples
    by_row = carried_scores(log)
    for reduction in reductions:
        for score in reduction.samples:
            by_row.setdefault(str(score.sample_id), []).append((reduction.scorer, score))
    samples = []
    for row_id, scores in by_row.items():
        sample = scored_from(row_id, scores)
        if not (sample and sample.stamp.reply.system and all(one[2] for one in sample.scores)):
            return None
        samples.append(sample)
    places = {str(row_id): at for at, row_id in enumerate(log.eval.dataset.sample_ids or ())}
    return sorted(samples, key=lambda sample: places.get(sample.id, 0))


def _from_samples(location: str) -> Iterator[LoggedScore]:
    for sample in samples_in(location):
        scores = with_facts((sample.scores or {}).items())
        yield LoggedScore(str(sample.id), sample.output.completion, _stamp(sample), scores)


def _stamp(sample: EvalSample) -> Stamp:
    target = targets_of(sample)
    stamp = stamp_of(question_of(sample.input), target, sample.metadata, reply_facts(sample.store))
    stamp.row.choices_hash = choices_hash(stamp.question, target, sample.choices)
    if KEY not in sample.metadata:  # a solver may have added to the metadata
        loaded = next((e.sample for e in sample.events if e.event == "sample_init"), sample)
        stamp.row.columns_hash = columns_hash(loaded.metadata or {})
    stamp.reply.failure = failure_of(sample)
    add_logged_usage(stamp.reply, sample)
    return stamp


def _skipped(log: EvalLog) -> int:
    """Samples that our early stop left out. Any other manager's are missing rows."""
    stopping = log.results and log.results.early_stopping
    return len(stopping.early_stops) if stopping and stopping.manager == KEY else 0


def _describe(run: Run, log: EvalLog) -> None:
    """Add what only the log's header knows: the system, an early stop, and missing rows."""
    spec = log.eval
    if not run.system.name:
        steps = [(step.solver, step.params) for step in log.plan.steps]
        fingerprint = digest([spec.model, steps, spec.task_version])
        run.system = SystemInfo(spec.model, fingerprint, spec.model)
    planned = len(spec.dataset.sample_ids or run.rows)
    if run.dataset.path is None:
        run.hash_rows()
    else:
        planned = spec.dataset.samples or planned  # so --limit leaves rows missing
    if (stopping := log.results and log.results.early_stopping) and (
        stopping.manager == KEY and stopping.metadata.get("reason")
    ):
        run.stopped_early = str(stopping.metadata["reason"])
        # In format 1 a log has only the sentence.
        by_reason = "pass" if run.stopped_early.endswith("would pass") else "regressed"
        run.settled = (
            "pass" if stopping.metadata.get("verdict", by_reason) == "pass" else "regressed"
        )
    epochs = spec.config.epochs or 1
    whole = sum(len(row.attempts) >= epochs for row in run.rows.values())
    if (missing := planned - whole - _skipped(log)) > 0:
        run.faults.append(f"{missing:,} of {planned:,} rows are missing from the log")
