"""The local cache: verdicts, and the replies of a run that has not finished.

SQLite's own locks and journal make it safe under two processes and under a kill.
"""

import json
import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.files.versions import check_format
from evaltasks.project.root import local_folder
from evaltasks.record.run import JudgeVerdict

FORMAT = 1
KEPT_REPLY_SECONDS = 24 * 3600
SCHEMA = f"""
pragma user_version = {FORMAT};
create table if not exists verdicts (key text primary key, json text not null) without rowid;
create table if not exists replies (key text primary key, json text not null, time real not null);
"""

logger = logging.getLogger(__name__)


class Store:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._db: sqlite3.Connection | None = None
        self._broken = False

    def verdict(self, key: str) -> JudgeVerdict | None:
        sql = "select json from verdicts where key = ? and json_valid(json)"
        found = self._run(sql, key)
        return JudgeVerdict(key, *json.loads(found[0][0])) if found else None

    def keep_verdict(self, verdict: JudgeVerdict) -> None:
        value = json.dumps([verdict.value, verdict.reason])
        self._run("replace into verdicts values (?, ?)", verdict.key, value)

    def replies(self) -> dict[str, Any]:
        """A provider can change a model under the same name, so old replies are dropped."""
        self._run("delete from replies where time < ?", time.time() - KEPT_REPLY_SECONDS)
        kept = self._run("select key, json from replies where json_valid(json)")
        return {key: json.loads(text) for key, text in kept}

    def keep_reply(self, key: str, reply: Any) -> None:
        self._run("replace into replies values (?, ?, ?)", key, json.dumps(reply), time.time())

    def drop_replies(self, keys: list[str]) -> None:
        sql = "delete from replies where key in (select value from json_each(?))"
        self._run(sql, json.dumps(keys))

    def _run(self, sql: str, *values: object) -> list[Any]:
        """A cache that fails costs calls, never a result, so the run goes on without it."""
        if self._broken:
            return []
        try:
            self._db = self._db or self._open()
            return self._db.execute(sql, values).fetchall()
        except (sqlite3.Error, OSError, UserError) as error:
            self._broken = True
            logger.warning(
                "going on without the cache, .evaltasks/cache.sqlite (%s); it is safe to delete",
                getattr(error, "cause", error),
            )
            return []

    def _open(self) -> sqlite3.Connection:
        folder = local_folder(self._root)
        db = sqlite3.connect(
            folder / "cache.sqlite", timeout=30, isolation_level=None, check_same_thread=False
        )
        # SQLite does not wait for its own lock while it changes the journal mode. A second
        # database is the lock, since `filelock` adds an audit hook that slows a run by 3%.
        with closing(sqlite3.connect(folder / "cache.lock", timeout=30)) as lock:
            lock.execute("begin exclusive")
            (found,) = db.execute("pragma user_version").fetchone()
            check_format(found or FORMAT, FORMAT, "cache", folder / "cache.sqlite")
            db.executescript(f"pragma journal_mode = wal; pragma synchronous = normal; {SCHEMA}")
        return db
