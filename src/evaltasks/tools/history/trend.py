"""A task's history as a trend: each accepted baseline, and where its anchor stood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evaltasks.baselines.history import HistoryEntry
from evaltasks.common.policy import Better


@dataclass
class Merge:
    """One baseline that was accepted."""

    entry: HistoryEntry
    anchored: bool
    """It became the anchor."""
    anchor: dict[str, float]
    """Each metric at the anchor, as this merge's yardstick would measure it."""
    edits: list[str]
    """What changed in the yardstick."""
    subject: str = ""
    """Its commit's, where this clone has the commit."""


@dataclass
class Trend:
    task: str
    merges: list[Merge]
    """The oldest first. There is at least one."""
    better: Mapping[str, Better | None] = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        """Today's first, then those that were removed."""
        return list(dict.fromkeys(name for one in self.merges[::-1] for name in one.entry.metrics))


def merges_of(entries: Sequence[HistoryEntry], anchored_at: str | None = None) -> list[Merge]:
    """`anchored_at` is when today's anchor was measured: a release moves it, and adds no entry."""
    merges: list[Merge] = []
    for entry in entries:
        if not merges:
            merges.append(Merge(entry, True, dict(entry.metrics), entry.edits))
            continue
        last = merges[-1]
        edits = entry.edits or _edits_between(last.entry, entry)
        anchored = entry.anchor_moved or entry.created == anchored_at
        anchor = {
            name: value if anchored else _anchor(name, entry, last, bool(edits))
            for name, value in entry.metrics.items()
        }
        merges.append(Merge(entry, anchored, anchor, edits))
    return merges


def _anchor(metric: str, entry: HistoryEntry, last: Merge, edited: bool) -> float:
    """Older entries do not store their distance from the anchor, so it is worked out."""
    value = entry.metrics[metric]
    if metric in entry.since_anchor:
        return value - entry.since_anchor[metric]
    if metric not in last.anchor:
        return value
    # An edit changes the figure and not the system, so the slide so far is carried over it.
    return last.anchor[metric] + (value - last.entry.metrics[metric] if edited else 0)


def _edits_between(old: HistoryEntry, new: HistoryEntry) -> list[str]:
    """What shows without a list of edits."""
    edits = [f"{name} added" for name in new.metrics if name not in old.metrics]
    edits += [f"{name} removed" for name in old.metrics if name not in new.metrics]
    if old.rows != new.rows:
        edits.append(f"{old.rows:,} rows became {new.rows:,}")
    elif old.dataset_hash != new.dataset_hash:
        edits.append("rows edited")
    return edits
