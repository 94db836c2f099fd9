"""What the monitor remembers between runs: one SQLite file.

A batch of traces, the watches that saw it and its candidates are saved in one transaction, so a
kill leaves either all of them or none.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
lazy from filelock import FileLock

from evaltasks.common.errors import UserError
from evaltasks.common.files.text import write_atomic
from evaltasks.common.files.versions import check_format
from evaltasks.common.validation import explain
from evaltasks.tools.monitor.migration import migrate_from_1
from evaltasks.tools.monitor.watches import Watches

FORMAT = 2
FILE = "monitor.sqlite"
SCHEMA = f"""
begin immediate;
create table if not exists memory (only integer primary key, json text not null);
create table if not exists seen (id text primary key, parts text not null) without rowid;
create table if not exists skipped (key text primary key) without rowid;
create table if not exists waiting (
    id text, json text, since real not null, primary key (id, json));
create table if not exists points (
    metric text, minute integer, count integer, total real, time real,
    primary key (metric, minute));
create table if not exists candidates (
    key text unique, reason text, json text, seen integer, status text, row text);
create index if not exists by_reason on candidates (status, reason);
pragma user_version = {FORMAT};
commit;
"""


@dataclass
class Memory:
    watches: Watches = field(default_factory=Watches)
    parts: list[str] = field(default_factory=list)
    """Each thing that can be counted of a trace, in the order of the bits in `seen`."""
    arrived: float | None = None
    """When a run last found a new trace."""
    newest: float | None = None
    unreadable: str | None = None
    """What was wrong with the last new records. It holds until better ones come."""
    dataset: str | None = None
    faults_posted: bool = False


_MEMORY = TypeAdapter(Memory)


class State:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        found = db.execute("select json from memory").fetchone()
        self.memory = _MEMORY.validate_json(found[0]) if found else Memory()
        self._bits = {part: 1 << at for at, part in enumerate(self.memory.parts)}

    def save(self) -> None:
        """Ends the transaction."""
        self.db.execute(
            "replace into memory values (1, ?)", [_MEMORY.dump_json(self.memory).decode()]
        )
        self.db.commit()

    def bit(self, part: str) -> int:
        if part not in self._bits:
            self._bits[part] = 1 << len(self.memory.parts)
            self.memory.parts.append(part)
        return self._bits[part]

    def counted(self, ids: list[str]) -> dict[str, int]:
        """For each trace that is known, the parts of it that were counted."""
        sql = "select id, parts from seen where id in (select value from json_each(?))"
        return {name: int(parts, 16) for name, parts in self.db.execute(sql, [json.dumps(ids)])}

    def count(self, parts: dict[str, int]) -> None:
        rows = ((name, f"{bits:x}") for name, bits in parts.items())
        self.db.executemany("replace into seen values (?, ?)", rows)


@contextmanager
def open_state(folder: Path, create: bool = False) -> Iterator[State]:
    path = folder / FILE
    if not create and not path.exists():
        raise UserError("there is no monitor state here; evaltasks monitor makes it", folder)
    try:
        with closing(sqlite3.connect(path, timeout=600)) as db:
            db.execute("pragma secure_delete = on")
            if db.execute("select 1 from sqlite_master").fetchone() is None:
                db.executescript(SCHEMA)
            version = db.execute("pragma user_version").fetchone()[0]
            check_format(version, FORMAT, "monitor state", path)
            yield _state_in(db, version, path)
    except sqlite3.Error as error:
        raise UserError(f"the state cannot be used: {error}", path) from None


def _state_in(db: sqlite3.Connection, version: int, path: Path) -> State:
    try:
        if version == 1:
            migrate_from_1(db)
        return State(db)
    except (ValueError, KeyError, TypeError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else repr(error)
        raise UserError(f"the state is damaged ({cause})", path) from None


@contextmanager
def alone_in(folder: Path, job: str) -> Iterator[None]:
    """A second run waits for the first. The folder holds customers' text, so git leaves it out."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # Also a folder that the user, or a run that was killed, made and left empty.
        if all(path.suffix == ".tmp" for path in folder.iterdir()):
            write_atomic(folder / ".gitignore", "*\n")
        held = FileLock(folder / f"{job}.lock").acquire()
    except OSError as error:
        raise UserError(f"cannot be written: {error.strerror}", folder) from None
    with held:
        yield
