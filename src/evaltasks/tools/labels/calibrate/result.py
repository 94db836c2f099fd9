"""What `calibrate` finds. These fields are its JSON."""

from dataclasses import dataclass, field
from pathlib import Path

from evaltasks.record.usage import Usage
from evaltasks.stats.agreement import Figure
from evaltasks.stats.corrected import Corrected


@dataclass
class Agreement:
    labelled: int
    agree: int
    false_pass: int
    false_fail: int
    no_verdict: int
    kappa: float | None
    """Over the answers that got a verdict."""
    intervals: dict[str, Figure | None]
    """Of `agree` and `no_verdict` among all, of `false_pass` among what people failed, of
    `false_fail` among what they passed, and of `kappa`."""


@dataclass
class Disagreement:
    """A holdout row has no text."""

    id: str
    kind: str
    label: str
    tags: list[str]
    question: str | None
    answer: str | None
    why: str


@dataclass
class Cut:
    threshold: float
    """The lowest score that passes."""
    agreement: float
    false_pass: int
    false_fail: int


@dataclass
class Thresholds:
    labelled: int
    each: list[Cut]
    best: float
    held_out: Figure | None
    """The agreement of the best, on labels that did not choose it."""
    current: float | None


@dataclass
class ScorerResult(Agreement):
    name: str
    judge: str | None
    task: str
    log: str
    score: float | None
    """The scorer's own mean over the run."""
    corrected: Corrected | None
    sample: Agreement | None
    """On the labels that stand for the whole run."""
    tags: dict[str, Agreement]
    thresholds: Thresholds | None
    length_bias: Figure | None
    own_model_bias: Figure | None
    usage: Usage | None
    disagreements: list[Disagreement]


@dataclass
class CalibratedRun:
    task: str
    log: str
    model: str | None
    answers: int
    labelled: int
    sampled: int
    labels_alone: Corrected | None
    scorers: list[ScorerResult]
    notes: list[str]
    labelled_by: dict[str, int] = field(default_factory=dict)
    """How many labels each source gave. A source may be a model, so none is called a person."""


@dataclass
class Side:
    name: str
    judge: str | None
    agreement: Figure | None
    usd_per_call: float | None
    seconds_per_call: float | None


@dataclass
class Pair:
    """Two scorers on the answers that both were given."""

    first: Side
    second: Side
    answers: int
    labelled: int
    correlation: float | None
    same_verdict: float
    difference: Figure | None
    """The second's agreement with people, less the first's."""


@dataclass
class Result:
    runs: list[CalibratedRun]
    pairs: list[Pair]
    notes: list[str] = field(default_factory=list)
    stored: list[Path] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)
    """Where the policy's `min_agreement` is not met."""
