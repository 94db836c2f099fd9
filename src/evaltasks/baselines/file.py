"""The baseline file: a header line, then one line a row in id order."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import read_jsonl, write_jsonl
from evaltasks.common.files.versions import check_format
from evaltasks.common.heap import building
from evaltasks.common.validation import explain
from evaltasks.record.metric import MetricInfo
from evaltasks.record.packing import pack, unpack
from evaltasks.record.run import FORMAT, Attempt, DatasetInfo, Origin, RowRecord, Run, SystemInfo
from evaltasks.record.scorer_call import ScorerCode
from evaltasks.record.usage import Usage


@dataclass
class _Header:
    format: int
    task: str
    rows: int
    origin: Origin
    dataset: DatasetInfo
    system: SystemInfo
    metrics: dict[str, MetricInfo] = field(default_factory=dict)
    anchor: Origin | None = None
    system_usage: Usage = field(default_factory=Usage)
    code: dict[str, ScorerCode] | None = None
    typical_use: dict[str, float] = field(default_factory=dict)


def baseline_path(folder: Path, name: str) -> Path:
    safe = re.sub(r"[^\w.@-]", "_", name)
    return folder / f"{safe}.jsonl"


def baseline_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.jsonl"))


@building()
def read_baseline(path: Path) -> Run:
    lines = read_jsonl(path)
    place, first = next(lines, ("line 1", {}))
    check_format(first.get("format"), FORMAT, "baseline", path)
    rows: dict[str, RowRecord] = {}
    try:
        header = unpack(_Header, first)
        for place, line in lines:
            row = _unpack_row(line)
            if row.id in rows:
                raise UserError(f"the row {row.id} is there twice", path, place)
            rows[row.id] = row
    except ValidationError as error:
        raise UserError(explain(error).removeprefix("attempts.0."), path, place) from None
    except ValueError as error:
        raise UserError(str(error), path, place) from None
    if not math.isfinite(header.system_usage.usd):
        raise UserError("system_usage.usd is not a finite number", path, "line 1")
    if len(rows) != header.rows:
        raise UserError(
            f"it holds {len(rows):,} rows and its header says {header.rows:,}; "
            "restore it from git, or delete it and run: evaltasks baseline",
            path,
        )
    return Run(
        header.task,
        rows,
        header.metrics,
        header.dataset,
        header.system,
        header.origin,
        header.anchor,
        system_usage=header.system_usage,
        code=header.code,
        typical_use=header.typical_use,
        format=header.format,
    )


def write_baseline(path: Path, run: Run) -> None:
    metrics = {name: run.metrics[name] for name in run.measured}
    header = _Header(
        run.format,
        run.task,
        len(run.rows),
        run.origin,
        run.dataset,
        run.system,
        metrics,
        run.anchor,
        replace(run.system_usage, seconds=0),
        run.code,
        run.typical_use,
    )
    rows = (_pack_row(run.rows[row_id], metrics) for row_id in sorted(run.rows))
    write_jsonl(path, [pack(header), *rows])


def _pack_row(row: RowRecord, metrics: dict[str, MetricInfo]) -> dict[str, Any]:
    """The first epoch stands in the row itself, so that the usual diff reads well."""
    first, *repeats = (_pack_attempt(attempt, metrics) for attempt in row.attempts)
    line = {
        "id": row.id,
        **first,
        **pack(replace(row, attempts=[], question=None, vars={}, columns={}, tries=[])),
    }
    return {**line, "repeats": repeats} if repeats else line


def _pack_attempt(attempt: Attempt, metrics: dict[str, MetricInfo]) -> dict[str, Any]:
    scores = {name: value for name, value in attempt.scores.items() if name in metrics}
    return {
        "scores": scores,
        **pack(replace(attempt, scores={}, why={}, replayed=False, legacy_hash=None)),
    }


def _unpack_row(line: dict[str, Any]) -> RowRecord:
    repeats = line.get("repeats", [])
    if "scores" not in line or not isinstance(repeats, list):
        raise ValueError("a row needs scores, and its repeats must be a list")
    row = unpack(RowRecord, {**line, "attempts": [line, *repeats]})
    scores = [*row.anchor.values(), *(v for one in row.attempts for v in one.scores.values())]
    spent = [value for one in row.attempts for value in (one.seconds, one.usd)]
    if not all(value is None or math.isfinite(value) for value in scores):
        raise ValueError("a score is not a finite number")
    if not all(value is None or math.isfinite(value) for value in spent):
        raise ValueError("a time or a cost is not a finite number")
    return row
