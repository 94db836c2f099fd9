"""Which logs `gate` and `baseline` take."""

import os
import shutil
import time

import pytest
from click.testing import CliRunner

from evaltasks.baselines.logs import find_runs, runs_or_refuse
from evaltasks.baselines.project import open_project
from evaltasks.cli import evaltasks
from evaltasks.common.errors import UserError
from tests.support.project import Project


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("logs")).quiz(10)
    project.inspect_eval().expect(0)
    time.sleep(1)  # a log's name has its start to the second
    project.answer(["wrong"] * 5 + ["right"] * 5)
    project.inspect_eval().expect(0)
    return project


@pytest.fixture
def logs(made, tmp_path, monkeypatch):
    """The good run's log, then the newer and worse one."""
    monkeypatch.chdir(shutil.copytree(made.root, tmp_path / "copy"))
    monkeypatch.delenv("INSPECT_LOG_DIR", raising=False)
    return [str(log) for log in Project(tmp_path / "copy").logs()]


def means(*named):
    return [run.mean("key_facts") for run in find_runs(open_project(), named)]


def test_the_newest_is_the_last_started_whatever_a_download_did_to_the_files(logs):
    os.utime(logs[1], (0, 0))
    assert means() == means("logs") == [0.5]
    assert means(logs[0]) == means(logs[0], logs[0]) == [1]


def test_logs_below_the_log_folder_count_only_when_it_is_named(logs, tmp_path):
    below = tmp_path / "copy/logs/downloaded"
    below.mkdir()
    shutil.move(logs[1], below)
    assert (means(), means("logs")) == ([1], [0.5])


def test_two_runs_of_one_task_and_an_outdated_log_are_faults(logs):
    assert "2 logs are named" in find_runs(open_project(), logs)[0].faults[0]
    os.remove(logs[1])  # noqa: PTH107
    assert "older than the system" in find_runs(open_project(), [])[0].faults[0]


def test_a_log_takes_the_name_that_the_policy_gives_its_file(logs, tmp_path):
    (tmp_path / "copy/evaltasks.yaml").write_text("tasks: {shop: {file: tasks/qa.py}}")
    assert [run.task for run in find_runs(open_project(), [])] == ["shop"]


@pytest.mark.parametrize(
    ("log_dir", "named", "tasks", "cause"),
    [
        ("empty", [], [], "empty: there is no log"),
        (None, [], ["qq"], "no log of qq"),
        (None, ["gone.eval"], [], "gone.eval"),
        (None, ["rows.jsonl"], [], "rows.jsonl"),
    ],
)
def test_what_is_not_there_is_named(logs, log_dir, named, tasks, cause):
    with pytest.raises(UserError, match=cause):
        runs_or_refuse(open_project(log_dir), named, tasks)


def test_the_command_refuses_a_worse_run_until_it_has_a_reason(logs, tmp_path):
    def baseline(*arguments):
        done = CliRunner().invoke(evaltasks, ["baseline", *arguments])
        return done.exit_code, done.output.split()[0]

    assert baseline(logs[0]) == (0, "ACCEPTED")
    assert baseline() == baseline("--reason", " ") == baseline("--anchor") == (1, "REFUSED")
    assert baseline("--reason", "on purpose", "--by", "maintainer") == (0, "ACCEPTED")
    assert '"by": "maintainer"' in (tmp_path / "copy/baselines/history/qa.jsonl").read_text()


def test_an_outdated_log_of_a_task_on_request_counts_only_when_named(logs, tmp_path):
    os.remove(logs[1])  # noqa: PTH107
    (tmp_path / "copy/evaltasks.yaml").write_text("tasks: {qa: {on_request: true}}")
    assert find_runs(open_project(), []) == []
    assert "evaltasks run qa" in find_runs(open_project(), [], ["qa"])[0].faults[0]


def test_a_task_is_named_as_it_is_for_run(logs):
    assert means("qa") == means("tasks/qa.py") == means("tasks/qa.py@qa") == [0.5]
    assert means("other") == []
