"""Trace files, and the real command on them in this process."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from evaltasks.cli import evaltasks
from tests.support.project import Done

START = 1_750_000_000
TOPICS = ("return a book", "track my parcel", "change my address", "pay by card", "use a voucher")


def trace(number, thumbs=1, **fields):
    return {
        "id": f"t{number}",
        "time": START + number,
        "input": f"How do I {TOPICS[number % len(TOPICS)]}? Order {number}",
        "answer": "Like this.",
        "model": "model-a",
        "scores": {} if thumbs is None else {"thumbs": thumbs},
    } | fields


def steady(first, last, **fields):
    """One in seven gets a thumb down."""
    return [trace(number, int(number % 7 > 0), **fields) for number in range(first, last)]


def poor(first, last, **fields):
    return [trace(number, 0, **fields) for number in range(first, last)]


def write(name, records):
    lines = (one if isinstance(one, str) else json.dumps(one) for one in records)
    Path(name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return name


@dataclass
class Ran(Done):
    result: dict | None = None

    @property
    def kinds(self):
        return [alarm["kind"] for alarm in self.result["alarms"]]

    def scores(self, name):
        (metric,) = (one for one in self.result["metrics"] if one["name"] == name)
        return metric["reference_scores"] + metric["scores"]


def invoke(*arguments, typed=None):
    done = CliRunner().invoke(evaltasks, arguments, typed, catch_exceptions=False)
    return Ran(done.exit_code, done.output)


def monitor(*arguments, state="state"):
    ran = invoke("monitor", *arguments, "--state", state, "--json", "out.json")
    ran.result = json.loads(Path("out.json").read_text("utf-8"))
    return ran


def restore(script):
    Path("state").mkdir()
    with closing(sqlite3.connect("state/monitor.sqlite")) as db:
        db.executescript(script)


def stored(state="state"):
    return "".join(file.read_text("latin-1") for file in Path(state).iterdir())
