"""Which rows to try."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from inspect_ai.dataset import Sample

from evaltasks.common.errors import UserError
from evaltasks.common.policy import TaskEntry
from evaltasks.common.wording import did_you_mean, some
from evaltasks.record.metric import Scale, scale_of
from evaltasks.record.run import RowRecord, Run

DEFAULT_LIMIT = 10


@dataclass(frozen=True)
class Selection:
    """Rows that fit all that is given."""

    ids: Sequence[str] = ()
    tags: Sequence[str] = ()
    failing: bool = False
    limit: int | None = None

    def of(self, samples: Sequence[Sample], failing: Sequence[str]) -> list[Sample]:
        """Before the limit. `failing` has the ids of the failing rows, in the order to try them."""
        found = {str(one.id): one for one in samples if not _held_out(one)}
        _require(self.ids, found, "there is no row {} outside the holdout")
        _require(
            self.tags, {t for one in found.values() for t in _tags(one)}, "no row is tagged {}"
        )
        order = self.ids or (failing if self.failing else found)
        allowed = set(failing) & found.keys() if self.failing else found.keys()
        chosen = (found[row_id] for row_id in dict.fromkeys(order) if row_id in allowed)
        return [one for one in chosen if not self.tags or set(self.tags) & set(_tags(one))]

    @property
    def most(self) -> int:
        return self.limit or len(self.ids) or DEFAULT_LIMIT


def failing_rows(run: Run, baseline: Run | None, entry: TaskEntry) -> list[str]:
    """The rows that got worse than in the baseline, then the others that are short of the best."""
    scales = {name: scale_of(run.metrics[name], entry.metrics.get(name)) for name in run.measured}
    before = baseline.rows if baseline else {}
    losses = {row.id: _losses(row, before.get(row.id), scales) for row in run.rows.values()}
    return sorted(
        filter(lambda id_: any(losses[id_]), losses), key=losses.__getitem__, reverse=True
    )


def _losses(row: RowRecord, was: RowRecord | None, scales: dict[str, Scale]) -> tuple[float, float]:
    """How far it is below the baseline, and how far below the best."""
    worse = short = float(any(one.failure or None in one.scores.values() for one in row.attempts))
    for name, scale in scales.items():
        if (score := row.score(name)) is not None:
            if was and (before := was.score(name)) is not None:
                worse += max(0, round(scale.sign * (before - score), 9))
            short += 0 if scale.best is None else abs(scale.best - score)
    return worse, short


def _require(asked: Sequence[str], known: Collection[str], message: str) -> None:
    if unknown := [name for name in asked if name not in known]:
        raise UserError(message.format(some(unknown)) + did_you_mean(unknown[0], known))


def _tags(sample: Sample) -> list[str]:
    tags = (sample.metadata or {}).get("tags")
    return [str(tag) for tag in tags] if isinstance(tags, list) else []


def _held_out(sample: Sample) -> bool:
    return str((sample.metadata or {}).get("split")).lower() == "holdout"
