"""Where the yardsticks of two runs differ."""

from dataclasses import dataclass, field

from evaltasks.gate.pairs import Pair
from evaltasks.record.pairing import counterparts, same_content
from evaltasks.record.run import RowRecord, Run

READ_COLUMNS = ("forbidden", "patterns", "criteria", "classification", "final_state", "json_fields")
"""Our scorers that also take what they expect from a column of its own."""


@dataclass
class Difference:
    """From an older run to a newer. A pair is the older row, then the newer."""

    same: list[Pair] = field(default_factory=list)
    edited: list[Pair] = field(default_factory=list)
    added: list[RowRecord] = field(default_factory=list)
    removed: list[RowRecord] = field(default_factory=list)
    redefined: list[str] = field(default_factory=list)
    """Metrics with other settings, another rubric or judge, or another version."""
    recoded: list[str] = field(default_factory=list)
    """The project's scorers whose code differs."""

    @property
    def alters(self) -> bool:
        """Whether it could excuse a worse system. Added rows and metrics cannot."""
        return bool(self.edited or self.removed or self.redefined or self.recoded)

    def is_redefined(self, metric: str) -> bool:
        """Nothing says which metrics a scorer's code decides, so it stands for all."""
        return bool(self.recoded) or metric in self.redefined


def difference(old: Run, new: Run) -> Difference:
    found = Difference(redefined=redefined(new, old), recoded=_recoded(old, new))
    old_ids = counterparts(new, old)
    # A baseline from before `code` was kept has no hashes of columns either.
    columns = old.code is not None and reads_columns(new)
    for now in new.rows.values():
        if now.id not in old_ids:
            found.added.append(now)
            continue
        was = old.rows[old_ids[now.id]]
        same = same_content(was, now, old.format)
        same = same and not (columns and was.columns_hash != now.columns_hash)
        (found.same if same else found.edited).append((was, now))
    if not new.stopped_early:
        kept, whole = set(old_ids.values()), covers(new, old)
        missing = (row for row in old.rows.values() if row.id not in kept)
        found.removed = [row for row in missing if whole or row.critical]  # smoke has each critical
    if not covers(old, new):
        found.added = []
    return found


def covers(run: Run, other: Run) -> bool:
    """Whether a row that only `other` has is gone from the set, and not just left out."""
    part = run.dataset.tier == "smoke" != other.dataset.tier
    return not (part or run.stopped_early)


def redefined(run: Run, baseline: Run) -> list[str]:
    """The metrics that both have, and define differently."""
    both = ((name, run.metrics[name], baseline.metrics.get(name)) for name in run.measured)
    return [
        name
        for name, now, was in both
        if was and not was.not_run
        if (now.definition, now.version) != (was.definition, was.version)
    ]


def reads_columns(run: Run) -> bool:
    """Whether any of its scores may hang on a row's other columns."""
    if any(code.reads_columns for code in (run.code or {}).values()):
        return True
    return any(
        call.name.rpartition("/")[2] in READ_COLUMNS or call.options.get("template")
        for call in run.scorers
    )


def _recoded(old: Run, new: Run) -> list[str]:
    if old.code is None or new.code is None:
        return []
    # A scorer that takes the place of a library's under the same name is an edit too.
    takes_over = {name for name in new.code if name in old.metrics}
    gives_way = {name for name in old.code if name in new.metrics}
    names = (old.code.keys() & new.code.keys()) | takes_over | gives_way
    return sorted(name for name in names if old.code.get(name) != new.code.get(name))
