"""A scorer across runs: its biases, and how it compares with the others."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from statistics import StatisticsError, correlation, fmean, median

from evaltasks.gate.agreement import same_model
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Run
from evaltasks.record.usage import Usage
from evaltasks.stats.agreement import Figure, favour, share
from evaltasks.stats.intervals import difference_interval
from evaltasks.tools.labels.calibrate.answers import Answer
from evaltasks.tools.labels.calibrate.result import Pair, Side

Key = tuple[str, str, str]


@dataclass
class Pooled:
    """One definition of one scorer, with every answer that it was given."""

    name: str
    info: MetricInfo
    answers: dict[Key, Answer] = field(default_factory=dict)
    own: dict[Key, bool] = field(default_factory=dict)
    """Whether the judge's own model wrote the answer, where its author is known."""
    usage: Usage = field(default_factory=Usage)

    def add(self, run: Run, answers: Sequence[Answer]) -> None:
        self.usage += run.judge_usage.get(self.name, Usage())
        for answer in answers:
            if self.name in answer.said:
                self.answers.setdefault(answer.key, answer)
                if run.system.model and self.info.judge:
                    own = same_model(run.system.model, self.info.judge)
                    self.own[answer.key] = own or self.own.get(answer.key, False)

    def own_model_bias(self) -> Figure | None:
        return _favour([(own, self.answers[key]) for key, own in self.own.items()], self.name)


def length_bias(answers: Sequence[Answer], scorer: str) -> Figure | None:
    """The longer half against the shorter."""
    sized = [(len(one.attempt.answer), one) for one in answers if one.attempt.answer is not None]
    if not sized:
        return None
    middle = median(size for size, _ in sized)
    # Where half the answers share the greatest length, they are the longer half.
    longest = max(size for size, _ in sized)
    return _favour([(size > middle or size == longest, one) for size, one in sized], scorer)


def pairs(scorers: Sequence[Pooled]) -> Iterator[Pair]:
    """The cheaper of two comes first."""
    for first, second in combinations(sorted(scorers, key=_cost_order), 2):
        shared = [
            (a, second.answers[key]) for key, a in first.answers.items() if key in second.answers
        ]
        if shared:
            yield _pair(first, second, shared)


def _favour(answers: Sequence[tuple[bool, Answer]], scorer: str) -> Figure | None:
    return favour(
        (of_kind, answer.label.correct, passed)
        for of_kind, answer in answers
        if answer.label and (passed := answer.said[scorer].passed) is not None
    )


def _cost_order(scorer: Pooled) -> tuple[bool, float]:
    return scorer.info.judged, scorer.usage.usd / max(1, scorer.usage.calls)


def _pair(first: Pooled, second: Pooled, shared: list[tuple[Answer, Answer]]) -> Pair:
    said = [(a.said[first.name], b.said[second.name]) for a, b in shared]
    raws = [(a.raw, b.raw) for a, b in said if a.raw is not None and b.raw is not None]
    related = difference = None
    with suppress(StatisticsError):  # one of them always says the same
        related = correlation([a for a, _ in raws], [b for _, b in raws])
    agreed = [
        (a.agrees(first.name), b.agrees(second.name)) for a, b in shared if a.label and b.label
    ]
    if gains := [float(b - a) for a, b in agreed]:
        low, high = difference_interval(gains)
        difference = Figure(fmean(gains), max(-1.0, low), min(1.0, high))
    return Pair(
        _side(first, [a for a, _ in agreed]),
        _side(second, [b for _, b in agreed]),
        len(shared),
        len(agreed),
        related,
        fmean(a.passed is not None and a.passed == b.passed for a, b in said),
        difference,
    )


def _side(scorer: Pooled, agreed: list[bool]) -> Side:
    usage = scorer.usage
    usd = usage.usd / usage.calls if usage.calls and not usage.unpriced else None
    seconds = usage.seconds / usage.calls if usage.calls else None
    return Side(scorer.name, scorer.info.judge, share(sum(agreed), len(agreed)), usd, seconds)
