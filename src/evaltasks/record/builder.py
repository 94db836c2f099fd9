"""The one way from a scored sample to a row's attempt, in a log or while an eval runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from inspect_ai.scorer import Score

from evaltasks.common.hashing import digest
from evaltasks.record.log_metrics import LogMetrics, number_of
from evaltasks.record.run import Attempt, Run
from evaltasks.record.stamp import NOT_APPLICABLE, ScoreFacts, Stamp, score_facts
from evaltasks.record.usage import Usage

INSPECTS_SCORERS = "Inspect's scorers"


@dataclass(slots=True)
class LoggedScore:
    """One epoch of one row, as Inspect scored it."""

    id: str
    answer: str
    stamp: Stamp
    scores: list[tuple[str, Score, ScoreFacts | None]]


def with_facts(scores: Iterable[tuple[str, Score]]) -> list[tuple[str, Score, ScoreFacts | None]]:
    return [(scorer, score, score_facts(score.metadata)) for scorer, score in scores]


def scored_from(row_id: str, scores: Iterable[tuple[str, Score]]) -> LoggedScore | None:
    """A sample from its scores alone. None unless one of them holds the stamp."""
    known = with_facts(scores)
    for _, score, facts in known:
        if facts and facts.stamp:
            return LoggedScore(row_id, score.answer or "", facts.stamp, known)
    return None


class RunBuilder:
    """Gathers samples into a run."""

    def __init__(self, run: Run, metrics: LogMetrics) -> None:
        self.run, self._metrics = run, metrics
        self._faults: dict[str, None] = {}
        self._unmarked: list[Attempt] = []

    def add(self, sample: LoggedScore) -> Attempt:
        run, stamp, reply = self.run, sample.stamp, sample.stamp.reply
        attempt = Attempt(
            sample.answer,
            answer_hash=digest(sample.answer, 12),
            context_hash=reply.context_hash,
            failure=reply.failure,
            seconds=reply.seconds,
            usd=reply.usd,
            tokens=reply.tokens,
            steps=reply.steps,
            first_token=reply.first_token,
            calls=reply.calls,
            replayed=reply.replayed,
            legacy_hash=reply.legacy_hash,
        )
        if sample.id not in run.rows:
            run.rows[sample.id] = stamp.row_record(sample.id)
        run.rows[sample.id].attempts.append(attempt)
        run.dataset = stamp.row.dataset or run.dataset
        if reply.system and not (reply.failure and run.system.name):  # a failure names no model
            run.system = reply.system
        if reply.usage:
            run.system_usage += reply.usage
        if reply.judging:
            self._add_judge_usage(INSPECTS_SCORERS, reply.judging)
        if reply.fault:
            self._faults[reply.fault] = None
        for scorer, score, facts in sample.scores:
            if facts:
                self._add_ours(attempt, scorer, score, facts)
            else:
                self._add_foreign(attempt, scorer, score)
        if reply.failure and len(sample.scores) < len(self._metrics.options):
            self._unmarked.append(attempt)
        return attempt

    def finish(self) -> None:
        self._metrics.finish(self.run)
        for attempt in self._unmarked:  # Inspect does not score a sample that raised
            attempt.scores = {name: self.run.metrics[name].on_failure for name in self.run.measured}
        self.run.faults += self._faults

    def _add_ours(self, attempt: Attempt, scorer: str, score: Score, facts: ScoreFacts) -> None:
        name = self._metrics.name(facts.metric, scorer, facts.scoring_pass)
        info = self.run.metrics[name] = self._metrics.ours(facts.info)
        attempt.verdicts.pop(name, None)
        if score.reason == NOT_APPLICABLE:
            attempt.scores.pop(name, None)
            return
        value = score.value[facts.metric] if isinstance(score.value, Mapping) else score.value
        attempt.scores[name] = info.on_failure if attempt.failure else number_of(value)
        attempt.why[name] = score.explanation or ""
        if facts.verdict:
            attempt.verdicts[name] = facts.verdict
        for turn, verdict in enumerate(facts.more_verdicts, 1):
            attempt.verdicts[f"{name}@{turn}"] = verdict
        if facts.parts:
            attempt.parts[name] = facts.parts
        if facts.classes:
            attempt.classes[name] = facts.classes
        if facts.usage:
            self._add_judge_usage(name, facts.usage)
        if facts.fault:
            self._faults[facts.fault] = None

    def _add_judge_usage(self, name: str, usage: Usage) -> None:
        self.run.judge_usage[name] = self.run.judge_usage.get(name, Usage()) + usage

    def _add_foreign(self, attempt: Attempt, scorer: str, score: Score) -> None:
        values = score.value if isinstance(score.value, Mapping) else {scorer: score.value}
        for key, value in values.items():
            name = self._metrics.name(key, scorer, None)
            info = self._metrics.foreign(scorer, value, self.run.metrics.get(name))
            self.run.metrics[name] = info
            attempt.scores[name] = info.on_failure if attempt.failure else number_of(value)
            attempt.why[name] = score.explanation or ""
