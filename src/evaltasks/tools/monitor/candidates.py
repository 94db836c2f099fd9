"""Traces that a person should look at, and maybe make a golden row of."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

from pydantic import TypeAdapter

from evaltasks.common.hashing import digest
from evaltasks.dataset.row import Row
from evaltasks.privacy.masking import Masker
from evaltasks.scorers.matching import fold
from evaltasks.tools.monitor.alarm import Example
from evaltasks.tools.monitor.trace import Input, transcript

Reason = Literal["escalated", "thumbs down", "new cohort", "low score", "high score", "no verdict"]
"""The most telling first."""
REASONS = get_args(Reason)

KEPT_PER_REASON = 1000
LONGEST_INPUT = 20_000
ANSWER_KEPT = 2000


@dataclass
class Candidate:
    example: Example
    reason: Reason
    detail: str = ""
    model: str | None = None
    seen: int = 1

    @property
    def key(self) -> str:
        return key_of(self.example.input, self.example.vars)


_CANDIDATE = TypeAdapter(Candidate)


def key_of(given: Input, variables: Mapping[str, Any] | None = None) -> str:
    """The same for a question in another case or spacing, or with another mark at its end."""
    question = fold(transcript(given)).rstrip("?!. ")
    return digest([question, sorted(variables.items())] if variables else question, 12)


def key_of_row(row: Row) -> str:
    """The key of the candidates that the row covers."""
    return key_of(row.plain_input, row.variables)


def masker() -> Callable[[Example], Example]:
    return partial(_masked, Masker())


def _masked(mask: Masker, example: Example) -> Example:
    """An input too long to review is left empty. Cutting it would make it another question."""
    given, variables = example.input, example.vars
    if len(transcript(given)) + len(str(variables)) > LONGEST_INPUT:
        given, variables = "", {}
    answer = example.answer and mask(example.answer[: 2 * ANSWER_KEPT])[:ANSWER_KEPT]
    return Example(example.trace, example.time, mask(given), answer, variables and mask(variables))


class Candidates:
    """The table of them. Nothing here commits."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, masked: Iterable[Candidate], golden: set[str]) -> None:
        keyed = ((one.key, one) for one in masked if one.example.question)
        self._db.executemany(
            "insert into candidates values (?, ?, ?, 1, 'waiting', null) "
            "on conflict (key) do update "
            "set seen = seen + 1, rowid = (select max(rowid) + 1 from candidates) "
            # One trace can be offered twice: for its score, and for its cohort.
            "where json_extract(json, '$.example.trace') "
            "is not json_extract(excluded.json, '$.example.trace')",
            (
                (key, one.reason, _CANDIDATE.dump_json(one).decode())
                for key, one in keyed
                if key not in golden
            ),
        )

    def trim(self, spared: set[str]) -> None:
        """Keep those seen last for each reason, and the traces in `spared`."""
        self._db.executemany(
            "delete from candidates where rowid in (select rowid from candidates "
            "where status = 'waiting' and reason = ? order by rowid desc limit -1 offset ?) "
            "and json_extract(json, '$.example.trace') not in (select value from json_each(?))",
            [(reason, KEPT_PER_REASON, json.dumps(list(spared))) for reason in REASONS],
        )

    def waiting(self, first: set[str]) -> list[Candidate]:
        """The traces named in `first`, then the most telling, most frequent and newest."""
        sql = "select json, seen from candidates where status = 'waiting' order by rowid desc"
        found = []
        for text, seen in self._db.execute(sql):
            found.append(candidate := _CANDIDATE.validate_json(text))
            candidate.seen = seen
        return sorted(
            found,
            key=lambda one: (one.example.trace not in first, REASONS.index(one.reason), -one.seen),
        )

    def count(self, *statuses: str) -> int:
        sql = "select count(*) from candidates where status = ?"
        return sum(self._db.execute(sql, [status]).fetchone()[0] for status in statuses)

    def decide(self, candidate: Candidate, row: Row | None) -> None:
        """Only the key of a rejected one stays, so that it does not come back."""
        status, text = ("accepted", row.model_dump_json()) if row else ("rejected", None)
        self._db.execute(
            "replace into candidates values (?, ?, null, ?, ?, ?)",
            [candidate.key, candidate.reason, candidate.seen, status, text],
        )

    def accepted(self) -> list[Row]:
        sql = "select row from candidates where status = 'accepted' order by rowid"
        return [Row.model_validate_json(text) for (text,) in self._db.execute(sql)]

    def mark_written(self) -> None:
        sql = "update candidates set status = 'written', row = null where status = 'accepted'"
        self._db.execute(sql)
