"""How the change's rows differ from the base's, field by field."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from inspect_ai.dataset import Sample

from evaltasks.gate.yardstick_edit import FieldEdit
from evaltasks.privacy.masking import mask
from evaltasks.record.pairing import counterparts
from evaltasks.record.run import Run
from evaltasks.record.samples import question_of
from evaltasks.runner.base_yardstick.matching import LABELS, in_order_of
from evaltasks.runner.saved import saved_rows


def edits_by_row(
    samples: Sequence[Sample], scored: Run, run: Run, logs: Sequence[str]
) -> dict[str, list[FieldEdit]]:
    """By the base's ids. `scored` has the base's `samples`, and `logs` have the rows of `run`."""
    theirs = {str(sample.id): sample for sample in samples}
    edited = {
        own_id: base_id
        for base_id, own_id in counterparts(scored, run).items()
        if (scored.rows[base_id].hash, scored.rows[base_id].columns_hash)
        != (run.rows[own_id].hash, run.rows[own_id].columns_hash)
    }
    ours = saved_rows(logs, edited) if edited else {}
    found = {edited[n]: field_edits(theirs[edited[n]], row.sample) for n, row in ours.items()}
    return {row_id: edits for row_id, edits in found.items() if edits}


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
    if isinstance(value, list) and value and all(isinstance(one, str) for one in value):
        return "; ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
