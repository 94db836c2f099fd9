"""The verdict cache."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import anyio

from evaltasks.calls.in_flight import InFlight
from evaltasks.calls.store import Store
from evaltasks.record.run import JudgeVerdict
from tests.calls.in_process import judge, scores

FORMAT_1 = Path(__file__).parents[1] / "formats" / "cache.v1.sql"
WRITER = """
import itertools, pathlib, sys
from evaltasks.calls.store import Store
from evaltasks.record.run import JudgeVerdict

store = Store(pathlib.Path.cwd())
for number in itertools.islice(itertools.count(), int(sys.argv[2])):
    store.keep_verdict(JudgeVerdict(f"{sys.argv[1]}{number}", "correct", "x" * 9000))
    if number == 200:
        print("under way", flush=True)
"""


def database(root):
    (root / ".evaltasks").mkdir(exist_ok=True)
    return closing(sqlite3.connect(root / ".evaltasks" / "cache.sqlite"))


def test_two_processes_and_a_kill_lose_no_verdict(project):
    with (
        project.start(sys.executable, "-c", WRITER, "killed", 20_000) as killed,
        project.start(sys.executable, "-c", WRITER, "whole", 500) as whole,
    ):
        assert killed.stdout.readline() == "under way\n"
        killed.kill()
        assert whole.communicate()[0] == "under way\n"
    store = Store(project.root)
    keys = [f"whole{n}" for n in range(500)] + [f"killed{n}" for n in range(201)]
    assert all(store.verdict(key) == JudgeVerdict(key, "correct", "x" * 9000) for key in keys)
    with database(project.root) as db:
        assert db.execute("pragma integrity_check").fetchall() == [("ok",)]


def test_identical_requests_in_flight_make_one_call(project, model_server):
    project.quiz(1, 'rubric_judge("rubric.md")')
    project.write_jsonl("rows.jsonl", ({"id": n, "input": "q0"} for n in range(20)))
    run = judge(project, max_samples=20)
    assert scores(run, "judged") == [1] * 20
    assert (len(model_server.requests), run.usage.calls, run.usage.saved) == (1, 1, 19)


def test_a_request_whose_first_asker_is_cancelled_is_made_by_the_next():
    in_flight = InFlight()

    async def impatient():
        with anyio.move_on_after(0.05):
            await in_flight.share("key", anyio.sleep_forever)

    async def answer():
        return "answer"

    async def both():
        async with anyio.create_task_group() as group:
            group.start_soon(impatient)
            await anyio.wait_all_tasks_blocked()
            return await in_flight.share("key", answer)

    assert anyio.run(both) == ("answer", True)


def test_a_damaged_cache_costs_calls_and_not_the_result(project, model_server):
    project.quiz(2, 'rubric_judge("rubric.md")').write(".evaltasks/cache.sqlite", "junk" * 999)
    assert scores(judge(project), "judged") == [1, 1]


def test_format_1_opens_whole(tmp_path):
    with database(tmp_path) as db:
        db.executescript(FORMAT_1.read_text())
    store = Store(tmp_path)
    assert store.verdict("k1") == JudgeVerdict("k1", "correct", "It matches.")
    assert store.verdict("k2") == JudgeVerdict("k2", 4, "Nearly.")
    assert store.replies() == {"r1": [{"answer": "14 days"}, 0.5, None]}


def test_a_newer_format_is_neither_read_nor_written(tmp_path, caplog):
    with database(tmp_path) as db:
        db.executescript(FORMAT_1.read_text() + "pragma user_version = 2;")
    store = Store(tmp_path)
    store.keep_verdict(JudgeVerdict("k3", "correct"))
    assert store.verdict("k1") is None
    assert "upgrade evaltasks" in caplog.text
    with database(tmp_path) as db:
        assert db.execute("select count(*) from verdicts").fetchone() == (2,)
