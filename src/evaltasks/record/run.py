"""One run of one task, whether it comes from a log or a baseline."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from evaltasks.hashing import digest
from evaltasks.policy import Tier

LEAK_METRIC = "pii_leak"


@dataclass(slots=True, frozen=True)
class Verdict:
    """What a judge said, under the hash of all that could change it."""

    key: str
    value: str | int
    reason: str = ""


@dataclass(slots=True)
class Usage:
    calls: int = 0
    saved: int = 0
    """Calls that a known verdict or a kept reply made needless."""
    tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0
    """Calls to a model with no known price, which `usd` leaves out."""
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.saved + other.saved,
            self.tokens + other.tokens,
            self.usd + other.usd,
            self.unpriced + other.unpriced,
            self.seconds + other.seconds,
        )


@dataclass(slots=True)
class Attempt:
    """One epoch of one row."""

    answer: str | None = None
    """None on a holdout row."""
    scores: dict[str, float | None] = field(default_factory=dict)
    """None is unscored. A metric that is not applicable has no entry."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    answer_hash: str = ""
    context_hash: str = ""
    """Covers the rest of the reply: retrieved ids, context and tool calls."""
    failure: str | None = None
    seconds: float | None = None
    usd: float | None = None
    why: dict[str, str] = field(default_factory=dict)

    @property
    def reply_hash(self) -> str:
        return self.answer_hash + self.context_hash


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

    def without(self, metrics: Collection[str]) -> "RowRecord":
        """A copy that has no scores of these metrics."""
        attempts = [
            replace(one, scores={k: v for k, v in one.scores.items() if k not in metrics})
            for one in self.attempts
        ]
        anchor = {name: score for name, score in self.anchor.items() if name not in metrics}
        return replace(self, attempts=attempts, anchor=anchor)


@dataclass(slots=True, frozen=True)
class Sources:
    """Files, named from the project root, and the hash that they had."""

    hash: str
    globs: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    """Python files, each standing for the project's files that it imports too."""


@dataclass(slots=True, frozen=True)
class DatasetInfo:
    hash: str = ""
    path: str | None = None
    """None when the rows did not come from `golden`."""
    tier: Tier = "full"
    sources: Sources | None = None


@dataclass(slots=True, frozen=True)
class SystemInfo:
    name: str = ""
    fingerprint: str | None = None
    """None when nothing names the system's files, so that it always counts as changed."""
    model: str | None = None
    model_digest: str | None = None
    prompt_hash: str | None = None
    sources: Sources | None = None


@dataclass(slots=True, frozen=True)
class MetricInfo:
    definition: str = ""
    """Hashes the scorer's settings; for a judge, its rubric and model."""
    judged: bool = False
    judge: str | None = None
    scale: tuple[int, int] | None = None
    threshold: float | None = None
    not_run: str | None = None
    """Why not, and how to turn it on."""
    sources: Sources | None = None
    """A project's rubric file."""


@dataclass(slots=True, frozen=True)
class Part:
    """A log's place in an `evaltasks run` that wrote several."""

    batch: str
    round: int = 1
    shard: int = 1
    shards: int = 1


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
