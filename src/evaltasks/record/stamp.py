"""What measuring leaves in a log for deciding to read.

`golden` leaves `RowFacts` in a sample's metadata, a system leaves `ReplyFacts` in its store, and a
scorer leaves `ScoreFacts` in its score. The first of our scorers adds a `Stamp` of the whole row,
because Inspect reads scores far faster than it reads samples.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any
from uuid import uuid4

from pydantic_core import from_json, to_jsonable_python

from evaltasks.common.files.versions import check_format
from evaltasks.common.hashing import digest
from evaltasks.record.metric import MetricInfo
from evaltasks.record.packing import unseal
from evaltasks.record.recorded_call import RecordedCall
from evaltasks.record.run import DatasetInfo, JudgeVerdict, RowRecord, SystemInfo
from evaltasks.record.usage import Usage

KEY = "evaltasks"
TRIAL_KEY = "evaltasks_try"
"""In the metadata of a task that `evaltasks try` ran."""
FORMAT = 1
NO_COLUMNS = (KEY, "critical", "split")
OWN_FIELDS = (*NO_COLUMNS, "expected", "tags", "group", "vars", "turns", "goal")
LONGEST_COLUMN = 80
NOT_APPLICABLE = "not_applicable"


@dataclass(slots=True)
class RowFacts:
    hash: str
    dataset: DatasetInfo | None = None
    columns_hash: str = ""
    choices_hash: str = ""
    columns: list[str] = field(default_factory=list)
    """Every column and variable name of the row's golden set."""


@dataclass(slots=True)
class ReplyFacts:
    system: SystemInfo | None = None
    context_hash: str = ""
    seconds: float | None = None
    usd: float | None = None
    usage: Usage | None = None
    failure: str | None = None
    fault: str | None = None
    tokens: int | None = None
    steps: int | None = None
    first_token: float | None = None
    calls: list[RecordedCall] = field(default_factory=list)
    replayed: bool = False
    legacy_hash: str | None = None
    judging: Usage | None = None
    """The model calls of Inspect's own scorers."""


@dataclass(slots=True)
class Stamp:
    row: RowFacts
    reply: ReplyFacts
    question: str
    tags: list[str] = field(default_factory=list)
    group: str | None = None
    critical: bool = False
    vars: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)

    def row_record(self, row_id: str) -> RowRecord:
        """The row, with no attempts yet."""
        return RowRecord(
            row_id,
            self.row.hash,
            question=self.question,
            tags=self.tags,
            group=self.group,
            critical=self.critical,
            vars=self.vars,
            columns=self.columns,
            columns_hash=self.row.columns_hash,
            choices_hash=self.row.choices_hash,
        )


@dataclass(slots=True)
class ScoreFacts:
    metric: str
    info: MetricInfo
    scoring_pass: str
    verdict: JudgeVerdict | None = None
    usage: Usage | None = None
    fault: str | None = None
    stamp: Stamp | None = None
    parts: dict[str, float] = field(default_factory=dict)
    classes: tuple[str, str] | None = None
    more_verdicts: list[JudgeVerdict] = field(default_factory=list)
    """On the turns that have expectations of their own."""
    format: int = 1
    """Format 1 is not written out, so that it costs a row nothing."""


def columns_hash(metadata: Mapping[str, Any]) -> str:
    """Empty for a row that has no columns besides our own fields."""
    columns = {str(name): value for name, value in metadata.items() if name not in OWN_FIELDS}
    return digest(to_jsonable_python(columns, serialize_unknown=True), 12) if columns else ""


def choices_hash(question: str, target: list[str], choices: list[str] | None) -> str:
    """Empty for a row with no choices. A target names a choice by its letter."""
    if not choices:
        return ""
    by_letter = {chr(ord("A") + place): choice for place, choice in enumerate(choices)}
    right = sorted(by_letter.get(one.strip().upper(), one) for one in target)
    return digest([question, sorted(choices), right], 12)


def stamp_of(
    question: str, target: list[str], metadata: Mapping[str, Any], reply: ReplyFacts
) -> Stamp:
    """Works on any Inspect sample, with or without our dataset and solver."""
    row = metadata.get(KEY)
    tags, group = metadata.get("tags"), metadata.get("group")
    variables = given if isinstance(given := metadata.get("vars"), dict) else {}
    return Stamp(
        replace(unseal(RowFacts, row), columns=[])
        if row
        else RowFacts(digest([question, target]), None, columns_hash(metadata)),
        reply,
        question,
        tags=[str(tag) for tag in tags] if isinstance(tags, list) else [],
        group=None if group in (None, "") else str(group),
        critical=metadata.get("critical") is True,
        vars=variables,
        columns={
            str(name): str(value)
            for name, value in {**metadata, **variables}.items()
            if name not in NO_COLUMNS
            and isinstance(value, str | int | float)
            and len(str(value)) <= LONGEST_COLUMN
        },
    )


def reply_facts(store: Any) -> ReplyFacts:
    """Empty when the solver was not ours."""
    return unseal(ReplyFacts, store.get(KEY) or "{}")  # a default would be stored


def score_facts(metadata: Mapping[str, Any] | None) -> ScoreFacts | None:
    """None when the scorer was not ours."""
    if not (sealed := (metadata or {}).get(KEY)):
        return None
    if '"format":' in sealed:
        check_format(from_json(sealed).get("format", 1), FORMAT, "log", "")
    return unseal(ScoreFacts, sealed)


def scoring_pass() -> str:
    """Tells the scores of this process from those that another, such as `inspect score`, gave."""
    return _name_of_process(os.getpid())


@cache
def _name_of_process(pid: int) -> str:
    return uuid4().hex[:8]
