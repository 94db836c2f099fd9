"""From files in any order to whole traces in the order of their times.

The pieces are sorted in a temporary database, so memory does not grow with the files.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from evaltasks.common.errors import UserError
from evaltasks.privacy.secrets import Redactor
from evaltasks.tools.monitor.joining import joined
from evaltasks.tools.monitor.readers.feed import Skipped, files_in, read_traces
from evaltasks.tools.monitor.scales import Scales
from evaltasks.tools.monitor.state import State
from evaltasks.tools.monitor.trace import Trace

BATCH = 5000
BATCH_BYTES = 16 * 2**20
SKIPPED_NAMED = 100
QUIET_SECONDS = 600
LONGEST_WAIT_SECONDS = 3600

_PIECE, _PIECES = TypeAdapter(Trace), TypeAdapter(list[Trace])


@dataclass
class Reading:
    traces: int = 0
    new: int = 0
    updated: int = 0
    """Known traces that brought something new, such as a late score."""
    waiting: int = 0
    redacted: int = 0
    unreadable: int = 0
    newly_unreadable: int = 0
    skipped: list[str] = field(default_factory=list)
    broken_files: list[str] = field(default_factory=list)
    other_files: int = 0
    """In the folders named, with a name that no feed has."""


class Intake:
    def __init__(self, state: State, scales: Scales, now: float) -> None:
        self.reading = Reading()
        self._state, self._scales, self._now = state, scales, now
        self._redact = Redactor()
        self._db = sqlite3.connect("")
        self._db.executescript(
            "create table pieces (id text, time real, json text);"
            "create table skipped (key text primary key) without rowid"
        )
        self._waiting_since: dict[str, float] = dict(
            state.db.execute("select id, min(since) from waiting group by id")
        )

    def close(self) -> None:
        self._db.close()

    def read(self, paths: Sequence[Path]) -> None:
        insert = "insert into pieces values (?, ?, ?)"
        waiting = self._state.db.execute("select json from waiting")
        self._db.executemany(insert, (_row(_PIECE.validate_json(text)) for (text,) in waiting))
        feed, others = files_in(paths)
        self.reading.other_files = len(others)
        for path in feed:
            try:
                self._db.executemany(insert, self._rows(path))
            except UserError as error:
                self.reading.broken_files.append(error.message)

    def batches(self) -> Iterator[list[Trace]]:
        """The caller saves the state after each."""
        rows = self._db.execute(
            "select '[' || group_concat(json) || ']' from pieces "
            "group by id order by coalesce(min(time), ?), min(rowid)",
            [self._now],
        )
        while True:
            groups, size = [], 0
            for (text,) in islice(rows, BATCH):
                groups.append(_PIECES.validate_json(text))
                if (size := size + len(text)) > BATCH_BYTES:
                    break
            if not groups:
                return
            yield list(filter(None, map(self._whole, groups)))

    def remember_skipped(self) -> None:
        """An old bad line in a file that still grows says nothing of the feed as it is now."""
        keys = self._db.execute("select key from skipped")
        added = self._state.db.executemany("insert or ignore into skipped values (?)", keys)
        self.reading.newly_unreadable = max(0, added.rowcount)

    def _rows(self, path: Path) -> Iterator[tuple[str, float | None, str]]:
        for found in read_traces(path):
            if isinstance(found, Trace):
                self._scales.survey(found.scores)
                yield _row(found)
            else:
                self._skip(found)

    def _skip(self, skipped: Skipped) -> None:
        if skipped.score:
            if self._scales.is_off(skipped.score):
                return
            self._scales.survey({skipped.score: ""})
        self.reading.unreadable += 1
        if len(self.reading.skipped) < SKIPPED_NAMED:
            self.reading.skipped.append(skipped.message)
        if not skipped.unfinished:
            self._db.execute("insert or ignore into skipped values (?)", [skipped.key])

    def _whole(self, pieces: list[Trace]) -> Trace | None:
        trace, db = joined(pieces), self._state.db
        if trace.partial and self._may_grow(trace):
            since = self._waiting_since.get(trace.id, self._now)
            rows = [(trace.id, self._redact(_row(piece)[2]), since) for piece in pieces]
            db.executemany("insert or ignore into waiting values (?, ?, ?)", rows)
            self.reading.waiting += 1
            return None
        if trace.id in self._waiting_since:
            db.execute("delete from waiting where id = ?", [trace.id])
        trace.time = self._now if trace.time is None else trace.time
        self.reading.redacted += bool(trace.redacted)
        return None if trace.empty else trace

    def _may_grow(self, trace: Trace) -> bool:
        waited = self._now - self._waiting_since.get(trace.id, self._now)
        answered = trace.answer is not None or "answer" in trace.redacted
        unfinished = not answered or (trace.end or 0) > self._now - QUIET_SECONDS
        return unfinished and waited < LONGEST_WAIT_SECONDS and not self._state.counted([trace.id])


def _row(piece: Trace) -> tuple[str, float | None, str]:
    return piece.id, piece.time, _PIECE.dump_json(piece).decode()
