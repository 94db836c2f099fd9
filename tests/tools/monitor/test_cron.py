import json
import random
import re
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from evaltasks.common.errors import UserError
from evaltasks.tools.monitor import intake
from evaltasks.tools.monitor.run import Monitor
from evaltasks.tools.monitor.state import alone_in, open_state
from tests.support.model_server import Refuse
from tests.tools.monitor.feeds import invoke, monitor, poor, restore, steady, stored, trace, write

FIXTURE = Path(__file__).parents[2] / "formats" / "monitor-state.v1.sql"
HOUR = 3600


def incident():
    visitors = [trace(n, 0, model="b", input=f"Is the API down? {n}") for n in range(1300, 1400)]
    return steady(0, 1300) + visitors + steady(1400, 1800, model="b")


def summary(state):
    with open_state(Path(state)) as opened:
        watches = opened.memory.watches
        rows = opened.db.execute("select key, seen from candidates order by key").fetchall()
        alarms = [(one.kind, one.trace, one.since, one.read) for one in watches.alarms]
        return watches.traces, watches.quality, alarms, rows


def test_overlapping_shuffled_files_in_many_runs_equal_one_clean_run():
    records = incident()
    assert len(monitor(write("all.jsonl", records), state="once").kinds) == 3
    for end in range(300, 1801, 300):
        part = records[max(0, end - 450) : end]
        random.Random(end).shuffle(part)
        monitor(write("a.jsonl", part), write("b.jsonl", part[:100]))
    assert summary("state") == summary("once")


def test_a_late_trace_and_a_late_score_count_once():
    monitor(write("a.jsonl", [trace(number, None) for number in range(10, 20)])).expect(0)
    write("b.jsonl", [trace(1), {"id": "t15", "scores": {"thumbs": -1}}])
    for _ in range(2):
        done = monitor("a.jsonl", "b.jsonl").expect(0)
        assert (done.result["traces"], done.scores("thumbs")) == (11, 2)
        assert done.result["candidates"] == 1


def test_a_line_that_is_half_written_is_read_when_it_is_whole():
    monitor(write("a.jsonl", steady(0, 3))).expect(0)
    line = json.dumps(trace(3))
    for part, traces in ((line[:20], 3), (line[20:] + "\n", 4)):
        with Path("a.jsonl").open("a") as file:
            file.write(part)
        assert monitor("a.jsonl").expect(0).result["traces"] == traces


def test_two_runs_at_once_share_the_traces_and_one_tells_the_alarm(project):
    project.write_jsonl("a.jsonl", steady(0, 3000) + poor(3000, 3100))
    runs = [project.start("evaltasks", "monitor", "a.jsonl", "--state", "state") for _ in range(2)]
    outputs = [run.communicate()[0] for run in runs]
    assert sorted(run.returncode for run in runs) == [0, 1], outputs
    assert all("3,100 in all" in output for output in outputs)


@pytest.mark.slow
def test_a_kill_loses_nothing(project):
    file = project.write_jsonl("a.jsonl", steady(0, 1300) + poor(1300, 1400) + steady(1400, 25_000))
    state, counted = project.root / "state", 0
    with project.start("evaltasks", "monitor", file, "--state", state) as run:
        while not counted and run.poll() is None:
            time.sleep(0.01)
            uri = f"file:{state}/monitor.sqlite?mode=ro"
            with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
                (counted,) = db.execute("select count(*) from seen").fetchone()
        run.kill()
    assert 0 < counted < 25_000
    assert monitor(str(file), state=str(state)).expect(1).kinds == ["quality"]
    monitor(str(file), state="once")
    assert summary(state) == summary("once")


def test_an_alarm_that_could_not_be_shown_is_shown_by_the_next_run():
    write("a.jsonl", steady(0, 1100) + poor(1100, 1150))
    invoke("monitor", "a.jsonl", "--state", "state", "--html", "a.jsonl/page.html").expect(2)
    assert monitor("a.jsonl").expect(1).kinds == ["quality"]


def test_an_old_export_is_read_but_a_feed_that_stopped_is_an_error():
    def after(hours):
        watcher = Monitor(Path("state"), 6 * HOUR, clock=lambda: 2e9 + hours * HOUR)
        return watcher.run([Path("a.jsonl")], lambda result: None)

    write("a.jsonl", steady(0, 10))
    assert (after(0).exit_code, after(5).exit_code, after(7).exit_code) == (0, 0, 2)
    assert "no new trace for 8 hours" in after(8).faults[0]
    write("a.jsonl", steady(0, 11))
    assert after(9).exit_code == 0


def test_an_empty_or_missing_feed_is_an_error():
    Path("empty").mkdir()
    monitor(write("a.jsonl", [])).expect(2, "silent")
    monitor("empty").expect(2, "silent")
    done = monitor("gone.jsonl", write("b.jsonl", steady(0, 5)))
    assert done.expect(2, "gone.jsonl: cannot be read").result["traces"] == 5


def test_a_feed_that_turns_unreadable_is_an_error_until_it_mends():
    good = [*steady(0, 100), "oops"]
    monitor(write("a.jsonl", good)).expect(0, "1 record could not be read", "a.jsonl, line 101")
    broken = good + [{"uuid": number} for number in range(9)] + steady(100, 101)
    for _ in range(2):
        monitor(write("a.jsonl", broken)).expect(2, "mostly unreadable: 9 of 10 new records")
    monitor(write("a.jsonl", broken + steady(101, 105))).expect(0)


def test_large_traces_come_in_smaller_batches(monkeypatch):
    monkeypatch.setattr(intake, "BATCH_BYTES", 1000)
    assert monitor(write("a.jsonl", steady(0, 40))).scores("thumbs") == 40


def test_no_project_and_no_inspect_is_needed(project):
    (project.root / "evaltasks.yaml").unlink()
    project.write_jsonl("a.jsonl", steady(0, 5))
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = project.evaltasks(
        "monitor", "a.jsonl", "--state", "state", "--html", "page.html", cold=True
    )
    assert "inspect_ai" not in done.expect(0, "LEARNING", "evaltasks.tools.monitor.").out


class TestWebhook:
    @pytest.fixture
    def hook(self, model_server, monkeypatch):
        monkeypatch.setenv("HOOK", f"{model_server.url}/services/T0/B0/s3cr3tpath")
        model_server.script = lambda request: Refuse(200)
        return model_server

    def test_it_carries_ids_and_no_customer_text_or_mention(self, hook):
        records = [
            one | {"model": "<!channel>"} if one["model"] == "b" else one for one in incident()
        ]
        monitor(write("a.jsonl", records), "--webhook", "HOOK").expect(1)
        texts = [request["text"] for request in hook.take_requests()]
        assert len(texts) == 3 and all("t130" in text for text in texts)
        assert not any(word in "".join(texts).lower() for word in ("api", "down", "order", "<"))
        monitor("a.jsonl", "--webhook", "HOOK").expect(0)
        assert hook.requests == []

    @pytest.mark.parametrize(
        "name", ["ann@mail.example:{}", "chat-{}-ann%40mail.example", "{}_ann@mail"]
    )
    def test_an_email_in_an_id_reaches_no_message_or_report(self, hook, name):
        records = [one | {"id": name.format(one["id"])} for one in steady(0, 100) + poor(100, 130)]
        options = ("--reference", "100", "--webhook", "HOOK", "--html", "page.html")
        done = monitor(write("a.jsonl", records), *options).expect(1, "[email]")
        (request,) = hook.requests
        everything = request["text"] + repr(done) + Path("page.html").read_text("utf-8")
        assert "[email]" in request["text"] and not re.search("ann(@|%40)", everything)

    def test_a_failed_delivery_is_tried_again_and_the_url_stays_secret(self, hook):
        write("a.jsonl", steady(0, 1100) + poor(1100, 1150))
        hook.script = lambda request: Refuse(500, "no such hook: s3cr3tpath")
        runs = [monitor("a.jsonl", "--webhook", "HOOK").expect(code, "HTTP 500") for code in (1, 2)]
        hook.script = lambda request: Refuse(200)
        runs += [monitor("a.jsonl", "--webhook", "HOOK").expect(0) for _ in range(2)]
        assert len(hook.requests) == 3
        assert "s3cr3tpath" not in repr(runs) + stored()

    def test_a_broken_feed_is_posted_once(self, hook):
        for _ in range(2):
            monitor(write("a.jsonl", []), "--webhook", "HOOK").expect(2)
        (request,) = hook.requests
        assert "cannot watch" in request["text"]

    def test_the_url_itself_and_an_unset_variable_are_refused(self, hook):
        done = monitor("a.jsonl", "--webhook", f"{hook.url}/s3cr3tpath").expect(2, "the name of")
        assert "s3cr3tpath" not in repr(done) and done.result["verdict"] == "error"
        monitor("a.jsonl", "--webhook", "NO_SUCH_HOOK").expect(2, "set NO_SUCH_HOOK")


def test_the_page_draws_the_scores_with_the_alarms_and_keeps_text_as_text():
    records = [
        one | {"input": "<script>x</script> a"} if one["model"] == "b" else one
        for one in incident()
    ]
    monitor(write("a.jsonl", records), "--html", "page.html").expect(1)
    page = Path("page.html").read_text("utf-8")
    assert page.count('class="event"') == 3 and page.count('class="line"') == 1
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_late_scores_are_drawn_at_the_times_of_their_traces():
    monitor(write("a.jsonl", [trace(number, None) for number in range(600)]))
    monitor(write("b.jsonl", steady(0, 600)), "--html", "page.html").expect(0)
    assert Path("page.html").read_text("utf-8").count('class="dot"') == 10


def test_a_stored_state_opens_whole():
    restore(FIXTURE.read_text("utf-8"))
    done = monitor(write("a.jsonl", poor(25, 31))).expect(0, "1 new trace, 31 in all")
    assert [alarm["kind"] for alarm in done.result["still_open"]] == ["quality"]
    assert (done.scores("thumbs"), done.result["candidates"]) == (31, 11)


def test_a_newer_or_damaged_state_is_refused():
    restore(FIXTURE.read_text("utf-8") + "pragma user_version = 3;")
    monitor(write("a.jsonl", steady(0, 3))).expect(2, "format 3", "upgrade")
    Path("state/monitor.sqlite").write_text("not a database, but long enough to be taken for one")
    monitor("a.jsonl").expect(2, "monitor.sqlite: the state cannot be used")


def test_a_folder_that_was_left_empty_is_kept_out_of_git_too(tmp_path):
    with alone_in(tmp_path, "monitor"):
        assert (tmp_path / ".gitignore").read_text() == "*\n"


def test_a_damaged_memory_gets_a_message(tmp_path):
    with open_state(tmp_path, create=True) as state, state.db:
        state.db.execute("replace into memory values (1, '{')")
    with pytest.raises(UserError, match="the state is damaged"), open_state(tmp_path):
        pass
