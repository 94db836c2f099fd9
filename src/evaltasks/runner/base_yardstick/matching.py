"""Which of a run's replies answer the base's rows, and how those rows differ."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from inspect_ai.dataset import Sample

from evaltasks.common.hashing import digest
from evaltasks.gate.yardstick_edit import FieldEdit
from evaltasks.privacy.masking import mask
from evaltasks.record.log_file import header_of
from evaltasks.record.run import Attempt, Run
from evaltasks.record.samples import question_of, targets_of
from evaltasks.record.stamp import KEY
from evaltasks.runner.saved import SavedRow, saved_rows

SEEN_BY_OUR_SYSTEMS = ("vars", "turns", "goal")
LABELS = (KEY, "tags", "group", "critical", "split")
SEE_NO_METADATA = ("generate", "multiple_choice", "chain_of_thought", "recorded", "conversation")


@dataclass
class Answered:
    row: SavedRow
    attempts: list[Attempt]


class Requests:
    """Tells rows apart by what the task's solver sees of them."""

    def __init__(self, log: str) -> None:
        steps = (step.solver.rpartition("/")[2] for step in header_of(log).plan.steps)
        self._sees_columns = not all(s.endswith("_system") or s in SEE_NO_METADATA for s in steps)

    def key(self, sample: Sample) -> str:
        metadata = sample.metadata or {}
        seen = (
            metadata.keys() - {*LABELS, "expected"} if self._sees_columns else SEEN_BY_OUR_SYSTEMS
        )
        columns = {name: metadata[name] for name in seen if name in metadata}
        return digest([question_of(sample.input), sorted(sample.choices or ()), columns])


class Replies:
    """Those of one pass over a task."""

    def __init__(self, requests: Requests) -> None:
        self._requests = requests
        self._by_request: dict[str, dict[str, Answered]] = {}

    def add(self, runs: Iterable[Run]) -> None:
        for run in runs:
            for row_id, row in saved_rows(run.logs).items():
                answered = Answered(row, run.rows[row_id].attempts)
                self._by_request.setdefault(self._requests.key(row.sample), {})[row_id] = answered

    def to(self, sample: Sample, epochs: int) -> Answered | None:
        """Of several rows that ask the same, the one with its id."""
        rows = self._by_request.get(self._requests.key(sample), {})
        found = (rows.get(str(sample.id)), *rows.values())
        return next((one for one in found if one and len(one.attempts) >= epochs), None)


def in_order_of(sample: Sample, asked: Sample) -> Sample:
    """The row with its choices in the order in which the system got them."""
    if not (sample.choices and asked.choices and sorted(sample.choices) == sorted(asked.choices)):
        return sample
    letters = {
        _letter(place): _letter(asked.choices.index(choice))
        for place, choice in enumerate(sample.choices)
    }
    target = [letters.get(one.strip().upper(), one) for one in targets_of(sample)]
    given = target[0] if isinstance(sample.target, str) else target
    return sample.model_copy(update={"choices": asked.choices, "target": given})


def field_edits(before: Sample, after: Sample) -> list[FieldEdit]:
    old, new = dict(_fields(in_order_of(before, after))), dict(_fields(after))
    names = (name for name in old | new if old.get(name) != new.get(name))
    return [FieldEdit(name, mask(old.get(name)), mask(new.get(name))) for name in names]


def _fields(sample: Sample) -> Iterator[tuple[str, str]]:
    metadata = {k: v for k, v in (sample.metadata or {}).items() if k not in LABELS}
    expected = metadata.pop("expected") if isinstance(metadata.get("expected"), dict) else {}
    fields = {"input": question_of(sample.input), "choices": sample.choices}
    fields |= {"reference": sample.target, **metadata, **expected}
    return ((str(name), _text(value)) for name, value in fields.items() if value not in (None, ""))


def _text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _letter(place: int) -> str:
    return chr(ord("A") + place)
