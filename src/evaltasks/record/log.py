"""The one place where an Inspect log becomes a record."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import ChatMessage
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, PARTIAL, Score
from pydantic import ValidationError

from evaltasks.errors import UserError
from evaltasks.files.validation import explain
from evaltasks.hashing import digest
from evaltasks.record.log_file import header_of, samples_in
from evaltasks.record.privacy import withhold_private_text
from evaltasks.record.run import (
    Attempt,
    MetricInfo,
    Origin,
    Part,
    RowRecord,
    Run,
    SystemInfo,
    Usage,
)
from evaltasks.record.stamp import (
    KEY,
    NOT_APPLICABLE,
    ScoreFacts,
    Stamp,
    reply_facts,
    score_facts,
    stamp_of,
    unpack,
)
from evaltasks.redaction import Redactor
from evaltasks.wording import one_line

GRADES = {CORRECT: 1.0, INCORRECT: 0.0, PARTIAL: 0.5, NOANSWER: 0.0}
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(slots=True)
class _Sample:
    id: str
    answer: str
    stamp: Stamp
    scores: list[tuple[str, Score, ScoreFacts | None]]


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
    )
    if log.status != "success" or log.invalidated:
        status = "invalidated" if log.invalidated else log.status
        cause = f": {one_line(Redactor()(log.error.message), 200)}" if log.error else ""
        run.faults.append(f"the log did not finish (status {status}{cause})")
        return run
    builder = _Builder(run, log)
    try:
        for sample in _from_scores(log) or _from_samples(location):
            builder.add(sample)
    except ValidationError as error:
        raise UserError(f"its evaltasks metadata is damaged ({explain(error)})", location) from None
    except UserError as error:
        raise UserError(error.cause, location) from None
    builder.finish()
    withhold_private_text(run)
    return run


def targets_of(sample: Sample | EvalSample) -> list[str]:
    return [sample.target] if isinstance(sample.target, str) else sample.target


def question_of(given: str | list[ChatMessage]) -> str:
    if isinstance(given, str):
        return given
    return "\n".join(f"{message.role}: {message.text}" for message in given)


def _from_scores(log: EvalLog) -> list[_Sample] | None:
    """The quick way: in one epoch of our system and our scorers, the header has everything."""
    config = log.eval.config
    if (config.epochs or 1) > 1 or config.epochs_reducer not in (None, ["mean"]) or not log.results:
        return None
    reductions = log.reductions or []
    if len(reductions) != len(log.eval.scorers or []):
        return None
    samples: dict[str, _Sample] = {}
    for reduction in reductions:
        if len(reduction.samples) != log.results.total_samples - _skipped(log):
            return None
        for score in reduction.samples:
            facts, row_id = score_facts(score.metadata), str(score.sample_id)
            if facts and facts.stamp and row_id not in samples:
                samples[row_id] = _Sample(row_id, score.answer or "", facts.stamp, [])
            if facts is None or row_id not in samples or not samples[row_id].stamp.reply.system:
                return None
            samples[row_id].scores.append((reduction.scorer, score, facts))
    return list(samples.values())


def _from_samples(location: str) -> Iterator[_Sample]:
    for sample in samples_in(location):
        scores = [
            (name, score, score_facts(score.metadata))
            for name, score in (sample.scores or {}).items()
        ]
        yield _Sample(str(sample.id), sample.output.completion, _stamp(sample), scores)


def _stamp(sample: EvalSample) -> Stamp:
    target = targets_of(sample)
    stamp = stamp_of(question_of(sample.input), target, sample.metadata, reply_facts(sample.store))
    reply = stamp.reply
    reply.failure = failure_of(sample)
    answering, judging = _foreign_usage(sample)
    if reply.system is None:
        reply.seconds = sample.output.time or sample.working_time
        reply.usage = answering
        reply.usd = answering.usd if answering.calls and not answering.unpriced else None
    if judging.calls:
        reply.usage = (reply.usage or Usage()) + judging
    return stamp


def failure_of(sample: EvalSample) -> str | None:
    """Inspect scores what is there, and an answer that is not there leaks and invents nothing."""
    if sample.error:
        return one_line(Redactor()(sample.error.message), 300)
    if KEY in sample.store:
        return reply_facts(sample.store).failure
    output = sample.output
    if output.choices and output.stop_reason == "model_length":
        return "the request does not fit the model's context window"
    if sample.limit and not output.completion:
        return f"it reached Inspect's {sample.limit.type} limit before it answered"
    return None


def _foreign_usage(sample: EvalSample) -> tuple[Usage, Usage]:
    """The model calls of the solver, and of Inspect's own scorers. Our judges count their own."""
    ours = {name for name, score in (sample.scores or {}).items() if KEY in (score.metadata or {})}
    scorers: dict[str | None, str] = {}
    answering = judging = Usage()
    for event in sample.events:
        if event.event == "span_begin" and event.type == "scorer":
            scorers[event.id] = event.name
        elif event.event == "model" and (used := event.output.usage):
            usd = used.total_cost
            call = Usage(1, tokens=used.total_tokens, usd=usd or 0, unpriced=int(usd is None))
            if event.span_id not in scorers:
                answering += call
            elif scorers[event.span_id] not in ours:
                judging += call
    return answering, judging


def _skipped(log: EvalLog) -> int:
    """Samples that our early stop left out. Any other manager's are missing rows."""
    stopping = log.results and log.results.early_stopping
    return len(stopping.early_stops) if stopping and stopping.manager == KEY else 0


def _number(value: object) -> float | None:
    """Unlike Inspect's own conversion, what is no number is unscored, not zero."""
    if isinstance(value, str):
        value = GRADES.get(value, WORDS.get(value.lower(), value))
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


class _Builder:
    """Gathers samples into a run."""

    def __init__(self, run: Run, log: EvalLog) -> None:
        self.run, self.log = run, log
        self.faults: dict[str, None] = {}
        self.owners: dict[str, tuple[str, str | None]] = {}
        self.unmarked: list[Attempt] = []
        self.options = (
            {score.scorer: score.params for score in log.results.scores} if log.results else {}
        )

    def add(self, sample: _Sample) -> None:
        run, stamp, reply = self.run, sample.stamp, sample.stamp.reply
        attempt = Attempt(
            sample.answer,
            answer_hash=digest(sample.answer, 12),
            context_hash=reply.context_hash,
            failure=reply.failure,
            seconds=reply.seconds,
            usd=reply.usd,
        )
        if sample.id not in run.rows:
            run.rows[sample.id] = RowRecord(
                sample.id,
                stamp.row.hash,
                [],
                stamp.question,
                stamp.tags,
                stamp.group,
                stamp.critical,
            )
        run.rows[sample.id].attempts.append(attempt)
        run.dataset = stamp.row.dataset or run.dataset
        if reply.system and not (reply.failure and run.system.name):  # a failure names no model
            run.system = reply.system
        if reply.usage:
            run.system_usage += reply.usage
        if reply.fault:
            self.faults[reply.fault] = None
        for scorer, score, facts in sample.scores:
            if facts:
                self._add_ours(attempt, scorer, score, facts)
            else:
                self._add_foreign(attempt, scorer, score)
        if reply.failure and len(sample.scores) < len(self.options):
            self.unmarked.append(attempt)

    def _add_ours(self, attempt: Attempt, scorer: str, score: Score, facts: ScoreFacts) -> None:
        name = self._name(facts.metric, scorer, facts.scoring_pass)
        self.run.metrics[name] = facts.info
        attempt.verdicts.pop(name, None)
        if score.reason == NOT_APPLICABLE:
            attempt.scores.pop(name, None)
            return
        value = score.value[facts.metric] if isinstance(score.value, Mapping) else score.value
        attempt.scores[name] = 0.0 if attempt.failure else _number(value)
        attempt.why[name] = score.explanation or ""
        if facts.verdict:
            attempt.verdicts[name] = facts.verdict
        if facts.usage:
            self.run.judge_usage[name] = self.run.judge_usage.get(name, Usage()) + facts.usage
        if facts.fault:
            self.faults[facts.fault] = None

    def _add_foreign(self, attempt: Attempt, scorer: str, score: Score) -> None:
        values = score.value if isinstance(score.value, Mapping) else {scorer: score.value}
        for key, value in values.items():
            name = self._name(key, scorer, None)
            if name not in self.run.metrics:
                self.run.metrics[name] = self._foreign_metric(scorer)
            attempt.scores[name] = 0.0 if attempt.failure else _number(value)
            attempt.why[name] = score.explanation or ""

    def _name(self, metric: str, scorer: str, scoring_pass: str | None) -> str:
        """A regrade takes over its metric; a second scorer of the same name gets its own."""
        owner, owner_pass = self.owners.setdefault(metric, (scorer, scoring_pass))
        regraded = scoring_pass and owner_pass and scoring_pass != owner_pass
        return metric if owner == scorer or regraded else f"{scorer}/{metric}"

    def _foreign_metric(self, scorer: str) -> MetricInfo:
        options: dict[str, Any] = self.options.get(scorer, {})
        if not scorer.startswith("model_graded"):
            return MetricInfo(digest([scorer, options]))
        role = (self.log.eval.model_roles or {}).get(options.get("model_role") or "grader")
        judge = str(options.get("model") or getattr(role, "model", self.log.eval.model))
        return MetricInfo(digest([scorer, options, judge]), judged=True, judge=judge)

    def _drop_shadows(self) -> None:
        """A scorer of several metrics gives one bare NaN for a row that it could not score."""
        for scorer in {owner for name, (owner, _) in self.owners.items() if name != owner}:
            if scorer in self.run.metrics and not self.run.has_scores(scorer):
                del self.run.metrics[scorer]

    def finish(self) -> None:
        run, spec = self.run, self.log.eval
        self._drop_shadows()
        for attempt in self.unmarked:  # Inspect does not score a sample that raised
            attempt.scores = dict.fromkeys(run.measured, 0.0)
        if not run.system.name:
            steps = [(step.solver, step.params) for step in self.log.plan.steps]
            fingerprint = digest([spec.model, steps, spec.task_version])
            run.system = SystemInfo(spec.model, fingerprint, spec.model)
        planned = len(spec.dataset.sample_ids or run.rows)
        if run.dataset.path is None:
            run.hash_rows()
        else:
            planned = spec.dataset.samples or planned  # so --limit leaves rows missing
        if (stopping := self.log.results and self.log.results.early_stopping) and (
            stopping.manager == KEY and stopping.metadata.get("reason")
        ):
            run.stopped_early = str(stopping.metadata["reason"])
        epochs = spec.config.epochs or 1
        whole = sum(len(row.attempts) >= epochs for row in run.rows.values())
        if (missing := planned - whole - _skipped(self.log)) > 0:
            self.faults[f"{missing:,} of {planned:,} rows are missing from the log"] = None
        run.faults += self.faults
