"""One run of one task, whether it comes from a log or a baseline."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from evaltasks.common.hashing import digest
from evaltasks.common.policy import Tier
from evaltasks.record.metric import MetricInfo
from evaltasks.record.part import Part
from evaltasks.record.recorded_call import RecordedCall
from evaltasks.record.scorer_call import ScorerCall, ScorerCode
from evaltasks.record.sources import Sources
from evaltasks.record.usage import Usage

FORMAT = 2


@dataclass(slots=True, frozen=True)
class JudgeVerdict:
    """What a judge said, under the hash of all that could change it."""

    key: str
    value: str | int
    reason: str = ""


@dataclass(slots=True)
class Attempt:
    """One epoch of one row."""

    answer: str | None = None
    """None on a holdout row."""
    scores: dict[str, float | None] = field(default_factory=dict)
    """None is unscored. A metric that is not applicable has no entry."""
    verdicts: dict[str, JudgeVerdict] = field(default_factory=dict)
    answer_hash: str = ""
    context_hash: str = ""
    """Covers the rest of the reply: retrieved ids, context and tool calls."""
    failure: str | None = None
    seconds: float | None = None
    usd: float | None = None
    why: dict[str, str] = field(default_factory=dict)
    tokens: int | None = None
    steps: int | None = None
    """Model and tool calls."""
    first_token: float | None = None
    """Seconds until a stream began."""
    parts: dict[str, dict[str, float]] = field(default_factory=dict)
    """For a metric that is a share of named parts, such as fields: each part's score."""
    classes: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a classifier's metric: the expected class, and the one given."""
    calls: list[RecordedCall] = field(default_factory=list)
    """The system's model calls, whose replies a later run replays."""
    replayed: bool = False
    """Every model call got the baseline's reply, so this is no new draw. No baseline keeps it."""
    legacy_hash: str | None = None
    """`context_hash` as format 1 has it, where that differs. No baseline keeps it."""

    @property
    def reply_hash(self) -> str:
        return self.answer_hash + self.context_hash

    def same_reply(self, was: Attempt) -> bool:
        """Whether a baseline's attempt has this very reply."""
        same_answer = bool(self.answer_hash) and self.answer_hash == was.answer_hash
        return same_answer and was.context_hash in (self.context_hash, self.legacy_hash)


@dataclass(slots=True)
class RowRecord:
    id: str
    hash: str = ""
    """Covers the input and what is expected."""
    attempts: list[Attempt] = field(default_factory=list)
    question: str | None = None
    """None in a baseline and on a holdout row."""
    tags: list[str] = field(default_factory=list)
    group: str | None = None
    critical: bool = False
    anchor: dict[str, float] = field(default_factory=dict)
    """In a baseline: the anchor's scores, where they differ from the row's own."""
    vars: dict[str, Any] = field(default_factory=dict)
    """What the system saw besides the input. Like `columns`, it is not kept in a baseline."""
    columns: dict[str, str] = field(default_factory=dict)
    """The row's short metadata and variables, by which a policy may slice it."""
    tries: list[Attempt] = field(default_factory=list)
    """Extra tries of a row that flipped or failed. They never enter a mean."""
    columns_hash: str = ""
    """Covers the row's other columns, which a scorer may read."""
    choices_hash: str = ""
    """Of a multiple-choice row: covers what it asks and expects, in any order of the choices."""

    @property
    def unit(self) -> tuple[bool, str]:
        """Paraphrases count once."""
        return (self.group is not None, self.id if self.group is None else self.group)

    def values(self, metric: str) -> list[float]:
        return [value for one in self.attempts if (value := one.scores.get(metric)) is not None]

    def score(self, metric: str) -> float | None:
        """The mean over the epochs that were scored."""
        if len(self.attempts) == 1:  # the gate asks this several times for each row and metric
            return self.attempts[0].scores.get(metric)
        values = self.values(metric)
        return sum(values) / len(values) if values else None

    def without(self, metrics: Collection[str]) -> RowRecord:
        """A copy that has no scores of these metrics."""
        attempts = [
            replace(one, scores={k: v for k, v in one.scores.items() if k not in metrics})
            for one in self.attempts
        ]
        anchor = {name: score for name, score in self.anchor.items() if name not in metrics}
        return replace(self, attempts=attempts, anchor=anchor)


@dataclass(slots=True, frozen=True)
class DatasetInfo:
    hash: str = ""
    path: str | None = None
    """None when the rows did not come from `golden`."""
    tier: Tier = "full"
    sources: Sources | None = None
    note: str | None = None
    """The column that may hold the references, where the rows expect nothing."""


@dataclass(slots=True, frozen=True)
class SystemInfo:
    name: str = ""
    fingerprint: str | None = None
    """None when nothing names the system's files, so that it always counts as changed."""
    model: str | None = None
    model_digest: str | None = None
    prompt_hash: str | None = None
    sources: Sources | None = None
    gateway: bool = False
    """It was given the gateway, whether or not a call came through it."""


@dataclass(slots=True, frozen=True)
class Origin:
    """When and from what a run was made."""

    created: str = ""
    commit: str | None = None
    branch: str | None = None


@dataclass(slots=True)
class Run:
    task: str
    rows: dict[str, RowRecord] = field(default_factory=dict)
    metrics: dict[str, MetricInfo] = field(default_factory=dict)
    dataset: DatasetInfo = field(default_factory=DatasetInfo)
    system: SystemInfo = field(default_factory=SystemInfo)
    origin: Origin = field(default_factory=Origin)
    anchor: Origin | None = None
    """In a baseline: the run against which small losses add up."""
    faults: list[str] = field(default_factory=list)
    """Why the run as a whole cannot be judged: unfinished, rows missing, budget reached."""
    stopped_early: str | None = None
    system_usage: Usage = field(default_factory=Usage)
    judge_usage: dict[str, Usage] = field(default_factory=dict)
    logs: list[str] = field(default_factory=list)
    task_file: str | None = None
    part: Part | None = None
    task_args: dict[str, Any] = field(default_factory=dict)
    """Those that were passed. Like `scorers`, they are not kept in a baseline."""
    scorers: list[ScorerCall] = field(default_factory=list)
    code: dict[str, ScorerCode] | None = None
    """For each of the project's own scorers. None where it was not looked up."""
    settled: Literal["pass", "regressed"] | None = None
    """The verdict on which it stopped early."""
    inspect_figures: dict[str, float] = field(default_factory=dict)
    """What its first log shows for each metric."""
    typical_use: dict[str, float] = field(default_factory=dict)
    """In a baseline: the median time, and a row's tokens and cost."""
    format: int = FORMAT
    """In format 1, a row's hash leaves out its variables and turns."""

    @property
    def holdout(self) -> bool:
        return self.dataset.tier == "release"

    @property
    def baseline_name(self) -> str:
        return baseline_name(self.task, self.dataset.tier)

    @property
    def not_run(self) -> dict[str, str]:
        """The metrics that did not run, each with why."""
        return {name: info.not_run for name, info in self.metrics.items() if info.not_run}

    @property
    def measured(self) -> list[str]:
        """The metrics that ran."""
        return [name for name, info in self.metrics.items() if info.not_run is None]

    @property
    def epochs(self) -> int:
        return max((len(row.attempts) for row in self.rows.values()), default=0)

    @property
    def usage(self) -> Usage:
        return sum(self.judge_usage.values(), self.system_usage)

    def waiving(self, reasons: Mapping[str, str]) -> Run:
        """A copy in which these judged metrics count as not run, and are not missed."""
        waived = {
            name: MetricInfo(judged=True, not_run=self.not_run.get(name, why), waived=True)
            for name, why in reasons.items()
        }
        return replace(self, metrics=self.metrics | waived)

    def hash_rows(self) -> None:
        """Rows that did not come from `golden` are all that identifies their dataset."""
        hashes = {row.id: row.hash for row in self.rows.values()}
        self.dataset = replace(self.dataset, hash=digest(hashes))

    def unit_scores(self, metric: str, tag: str | None = None) -> list[float]:
        """One score for each group of paraphrases, and for each row outside any."""
        units: dict[tuple[bool, str], list[float]] = {}
        for row in self.rows.values():
            if (tag is None or tag in row.tags) and (score := row.score(metric)) is not None:
                units.setdefault(row.unit, []).append(score)
        return [sum(scores) / len(scores) for scores in units.values()]

    def has_scores(self, metric: str) -> bool:
        return any(row.score(metric) is not None for row in self.rows.values())

    def mean(self, metric: str, tag: str | None = None) -> float | None:
        scores = self.unit_scores(metric, tag)
        return sum(scores) / len(scores) if scores else None


def baseline_name(task: str, tier: str) -> str:
    """The holdout has a baseline of its own."""
    return f"{task}.release" if tier == "release" else task
