"""A run's answers, each with what its scorers and people made of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.tools.labels.file import Label, Labels

# A wrong answer can be short, valid and well retrieved, so these contradict no other scorer.
NOT_ABOUT_CORRECTNESS = frozenset(
    (
        "ndcg",
        "recall",
        "mrr",
        "max_length",
        "json_schema",
        "pii_leak",
        "invented_numbers",
        "forbidden",
    )
)


@dataclass(slots=True, frozen=True)
class Said:
    """One scorer on one answer. All is None when it gave no verdict."""

    score: float | None = None
    """From 0, the worst, to 1."""
    raw: float | None = None
    """On the scorer's own scale."""
    passed: bool | None = None


@dataclass(slots=True)
class Answer:
    row: RowRecord
    attempt: Attempt
    label: Label | None
    said: dict[str, Said] = field(default_factory=dict)
    """A scorer that does not apply to the row has no entry."""

    @property
    def key(self) -> tuple[str, str, str]:
        """The same in every run that gave this answer to this question."""
        return self.row.id, self.row.hash, self.attempt.answer_hash

    @property
    def correct(self) -> bool | None:
        return self.label.correct if self.label else None

    def agrees(self, scorer: str) -> bool:
        """Only for a labelled answer. No verdict is no agreement."""
        return self.said[scorer].passed == self.correct

    @property
    def doubtful(self) -> bool:
        """A scorer gave no verdict, or two of them disagree."""
        verdicts = {
            said.passed
            for name, said in self.said.items()
            if said.passed is None or name.partition("@")[0] not in NOT_ABOUT_CORRECTNESS
        }
        return None in verdicts or len(verdicts) > 1


def answers_of(run: Run, labels: Labels) -> list[Answer]:
    """An answer that several epochs repeat is there once. A system's failure is no answer."""
    spans = {name: _span(run, name) for name in run.measured}
    return [
        Answer(
            row,
            attempt,
            labels.of(row.id, attempt),
            {
                name: _said(name, run.metrics[name], attempt, span)
                for name, span in spans.items()
                if name in attempt.scores
            },
        )
        for row in run.rows.values()
        for attempt in _distinct(row)
    ]


def _distinct(row: RowRecord) -> Iterator[Attempt]:
    seen = set()
    for attempt in row.attempts:
        if not attempt.failure and attempt.answer_hash not in seen:
            seen.add(attempt.answer_hash)
            yield attempt


def _span(run: Run, name: str) -> tuple[float, float]:
    """The metric's range, or where it has none, that of its values."""
    if known := run.metrics[name].range:
        return known
    values = [0.0, 1.0, *(value for row in run.rows.values() for value in row.values(name))]
    return min(values), max(values)


def _said(name: str, info: MetricInfo, attempt: Attempt, span: tuple[float, float]) -> Said:
    if (raw := attempt.scores[name]) is None:
        return Said()
    score = (raw - span[0]) / (span[1] - span[0])
    score = 1 - score if info.better == "lower" else score
    if info.scale:
        low, high = info.scale
        verdict = attempt.verdicts.get(name)
        raw = int(verdict.value) if verdict else low + score * (high - low)
    # An answer that lacks one of its facts is not correct.
    return Said(score, raw, score >= 1 if name == "key_facts" else score > 0.5)
