"""Brings a state of format 1 up to date.

Format 1 kept each score from 0 at its worst to 1 at its best, and watched only for a drop.
"""

import json
import re
import sqlite3
from typing import Any

GIVEN_SCALE = re.compile(r"([-+.\de]+?)\.\.([-+.\de]+)")


def migrate_from_1(db: sqlite3.Connection) -> None:
    """One transaction, which another process may have made first."""
    db.execute("begin immediate")
    if db.execute("pragma user_version").fetchone()[0] == 1:
        for (text,) in db.execute("select json from memory").fetchall():
            memory = json.loads(text)
            for watch in memory["watches"]["quality"].values():
                _migrate_watch(watch, memory["watches"]["alarms"], db)
            db.execute("update memory set json = ?", [json.dumps(memory)])
        db.execute("pragma user_version = 2")
    db.commit()


def _migrate_watch(watch: dict[str, Any], alarms: list[Any], db: sqlite3.Connection) -> None:
    given = GIVEN_SCALE.fullmatch(watch["definition"])
    worst, best = (float(given[1]), float(given[2])) if given else (0.0, 1.0)
    direction, better = ("down", "higher") if worst < best else ("up", "lower")
    scan, far = watch.pop("scan"), watch.pop("low")
    watch |= {
        "definition": "" if given else watch["definition"],
        "blanks": None,
        "scale": {"better": better, "range": sorted((worst, best))},
        "sides": {direction: {"scan": scan, "far": far}} if scan else {},
    }
    if direction == "up":
        for tally in (watch["learned"], watch["watched"]):
            tally["total"] = tally["count"] - tally["total"]
        db.execute("update points set total = count - total where metric = ?", [watch["metric"]])
    for alarm in alarms:
        if alarm["metric"] == watch["metric"]:
            alarm["direction"] = direction
            for side in ("before", "after"):
                alarm[side] = worst + alarm[side] * (best - worst)
