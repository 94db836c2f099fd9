"""A project as release 0.1.0 left it, with every file that it stores. See make_fixture.py."""

import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from evaltasks.common.files.settings import parse_settings
from evaltasks.common.policy import Policy
from tests.support.project import REPOSITORY, Project
from tests.test_docs import check_commands
from tests.upgrade.make_fixture import answer, script

RELEASE = "d13ede4"
pytestmark = pytest.mark.slow


@pytest.fixture
def shop(tmp_path, model_server):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as packed:
        packed.extractall(tmp_path, filter="data")
    project = Project(tmp_path / "shop")
    project.call("git", "checkout", "evaltasks.yaml").expect(0)
    project.use(model_server)
    model_server.script = script
    return project


def verdicts_paid_for(server):
    return sum(request["model"] == "judge" for request in server.requests)


@pytest.mark.parametrize("base", [(), ("--base", "origin/main")], ids=["disk", "branch"])
def test_an_unchanged_system_passes_and_no_verdict_is_paid_for_again(shop, model_server, base):
    shop.call("rm", "-r", ".evaltasks")
    shop.evaltasks("run", *base, "--json", "result.json").expect(0, "agrees with 100.0%")
    tasks = shop.read_json("result.json")["tasks"]
    assert {task["task"]: task["compared"] for task in tasks} == {
        "qa": 100,
        "prompted": 100,
        "plain": 10,
    }
    assert {task["verdict"] for task in tasks} == {"pass"}
    assert verdicts_paid_for(model_server) == 0


def test_the_cache_alone_holds_the_verdicts_too(shop, model_server):
    shop.call("rm", "-r", "baselines")
    shop.evaltasks("run", "qa").expect(2, "100 saved")
    assert verdicts_paid_for(model_server) == 0


def test_the_anchor_still_counts_after_a_new_baseline(shop):
    shop.evaltasks("run", "qa").expect(0)
    shop.evaltasks("baseline", "--task", "qa").expect(0)
    assert len(shop.read_jsonl("baselines/history/qa.jsonl")) == 5
    answer(shop, range(8))
    shop.evaltasks("run", "qa").expect(1, "0.080 since the anchor")


def test_its_logs_labels_history_and_monitor_state_open(shop):
    shop.evaltasks("gate").expect(0, "PASS")
    shop.evaltasks("calibrate", "--task", "qa").expect(0, "30 of 100 answers labelled")
    shop.evaltasks("history").expect(0, "0.940", "0.980")
    assert shop.evaltasks("health").code in (0, 1)
    monitor = ("monitor", "state/traces.jsonl", "--state", "state", "--max-silence", "36500d")
    shop.evaltasks(*monitor).expect(0, "40 in all", "4 candidates")


def test_a_release_is_held_against_the_last_one_and_its_use_is_recorded(shop, model_server):
    shop.evaltasks("run", "qa", "--tier", "release").expect(0, "PASS")
    assert len(shop.read_jsonl("holdout-uses.jsonl")) == 2
    assert verdicts_paid_for(model_server) == 0


def test_the_examples_in_the_releases_manual_still_run(monkeypatch):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=REPOSITORY, capture_output=True, text=True)

    if not (pages := git("ls-tree", "--name-only", RELEASE, "README.md", "docs/").stdout.split()):
        pytest.skip("needs the repository's history")
    manual = "\n".join(git("show", f"{RELEASE}:{page}").stdout for page in pages if ".md" in page)
    monkeypatch.chdir(REPOSITORY)
    examples = re.findall(r"^```(\w+)\n(.*?)^```", manual, re.S | re.M)
    assert len(examples) > 40
    for language, code in examples:
        if language == "python":
            exec(compile(code, "example", "exec"), {"__name__": "example"})
        elif language == "sh":
            check_commands(code)
        elif code.startswith("# evaltasks.yaml"):
            parse_settings(Policy, code, "example")
