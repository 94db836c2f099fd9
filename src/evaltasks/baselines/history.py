"""The history of a task's baselines, one line for each that was accepted."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from evaltasks.baselines.file import baseline_path
from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import read_jsonl, write_jsonl
from evaltasks.common.files.versions import check_format
from evaltasks.common.validation import explain
from evaltasks.record.packing import pack, unpack
from evaltasks.record.usage import Usage

FORMAT = 1


@dataclass
class Override:
    by: str
    reason: str
    accepted: list[str] = field(default_factory=list)
    """What would have been refused."""
    sources: list[str] = field(default_factory=list)
    """The pull requests or commits that asked for it."""


@dataclass
class Moved:
    """The rows whose score moved since the baseline before, by the metric's direction."""

    worse: int = 0
    better: int = 0
    worse_ids: list[str] = field(default_factory=list)
    """The ten that moved furthest. None of a holdout."""
    better_ids: list[str] = field(default_factory=list)


@dataclass
class HistoryEntry:
    format: int
    created: str
    dataset_hash: str
    rows: int
    metrics: dict[str, float]
    commit: str | None = None
    model: str | None = None
    prompt_hash: str | None = None
    system: str | None = None
    verdict: str | None = None
    """Against the baseline before it; None for the first."""
    anchor_moved: bool = False
    override: Override | None = None
    usage: Usage | None = None
    moved: dict[str, Moved] = field(default_factory=dict)
    slices: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each metric, the means of its largest slices."""
    since_anchor: dict[str, float] = field(default_factory=dict)
    seconds: float | None = None
    """The median of an answer."""
    usd: float | None = None
    """The mean of an answer, like `tokens`."""
    tokens: float | None = None
    edits: list[str] = field(default_factory=list)
    """Of the yardstick, such as `3 rows added`."""


def history_path(baselines: Path, name: str) -> Path:
    return baseline_path(baselines / "history", name)


def read_history(path: Path) -> list[HistoryEntry]:
    entries = []
    for place, line in read_jsonl(path) if path.exists() else ():
        check_format(line.get("format"), FORMAT, "history", path)
        try:
            entries.append(unpack(HistoryEntry, line))
        except ValidationError as error:
            raise UserError(explain(error), path, place) from None
    return entries


def append_history(path: Path, entry: HistoryEntry) -> None:
    write_jsonl(path, map(pack, [*read_history(path), entry]))


def sort_history(path: Path) -> None:
    """By the time of measuring, for refreshes that landed out of order."""
    write_jsonl(path, map(pack, sorted(read_history(path), key=lambda entry: entry.created)))
