import shutil
from uuid import uuid4

import pytest
import yaml

from evaltasks.common.errors import UserError
from evaltasks.report.terminal import to_terminal
from evaltasks.tools.init.report import report_of
from evaltasks.tools.init.scaffold import write_starter
from evaltasks.tools.init.source import UNKNOWN, source_of
from evaltasks.tools.init.workflow import ACTION, WORKFLOW, github_files

GIT = {"vcs_info": {"vcs": "git", "commit_id": "3f2a1c9"}}
WHEEL = "files.example/evaltasks-0.1.0-py3-none-any.whl"


@pytest.fixture
def empty(project):
    (project.root / "evaltasks.yaml").unlink()
    return project


def test_from_init_to_a_blocked_change(empty):
    empty.evaltasks("init").expect(0, "WROTE  9 files", "evaltasks baseline")
    empty.evaltasks("run").expect(2, "no baseline")
    empty.evaltasks("baseline").expect(0, "key_facts 0.917")
    empty.evaltasks("run").expect(0, "PASS")
    bot = empty.read("starter_bot.py")
    empty.write("starter_bot.py", bot.replace("SENTENCES = 2", "SENTENCES = 1"))
    empty.evaltasks("run").expect(1, "REGRESSED", "missing fact: 50 euros")


def test_with_a_model_the_starter_replays_and_then_needs_no_key(empty, model_server):
    write_starter(empty.root)
    bot = empty.read("starter_bot.py")
    empty.write("starter_bot.py", bot.replace('MODEL = ""', 'MODEL = "gpt-4o-mini"'))
    empty.env |= {"OPENAI_BASE_URL": f"{model_server.url}/v1", "OPENAI_API_KEY": model_server.key}
    model_server.script = lambda request: f"{request['messages'][0]['content']} {uuid4().hex[:4]}"
    empty.evaltasks("run").expect(2, "NO BASELINE")
    empty.evaltasks("baseline").expect(0)
    assert model_server.take_requests()
    empty.env["OPENAI_API_KEY"] = ""  # what a secret is on a pull request from Dependabot
    empty.evaltasks("run").expect(0, "PASS", "0 calls made", "replayed")
    assert not model_server.requests


def test_nothing_is_overwritten_and_logs_stay_out_of_git(empty):
    mine = {".gitignore": "node_modules\n", "evaltasks.yaml": "# mine\n", WORKFLOW: "name: mine\n"}
    for name, text in mine.items():
        empty.write(name, text)
    done = write_starter(empty.root)
    assert {name: empty.read(name) for name in done.kept} == mine
    assert "evaltasks run starter" in to_terminal(report_of(done))
    empty.call("git", "init").expect(0)
    empty.call("git", "check-ignore", "logs/a.eval").expect(0)
    assert write_starter(empty.root).written == []


def test_a_file_in_the_way_stops_it_before_it_writes(empty):
    empty.write("tasks", "my list")
    with pytest.raises(UserError, match="nothing was written"):
        write_starter(empty.root)
    assert [path.name for path in empty.root.iterdir()] == ["tasks"]


def test_below_the_top_of_a_repository_it_says_where_the_workflow_goes(empty):
    empty.call("git", "init").expect(0)
    assert "working-directory: evals/" in to_terminal(
        report_of(write_starter(empty.root / "evals"))
    )


@pytest.mark.parametrize(
    ("direct_url", "source", "ready"),
    [
        (
            {"url": "https://git.example/e.git", **GIT},
            "git+https://git.example/e.git@3f2a1c9",
            True,
        ),
        (
            {"url": "https://me:t0ken@git.example/e", "subdirectory": "lib", **GIT},
            "git+https://git.example/e@3f2a1c9#subdirectory=lib",
            False,
        ),
        ({"url": "ssh://git@git.example/e", **GIT}, "git+ssh://git@git.example/e@3f2a1c9", False),
        (
            {"url": "file:///src/it's ${{x}}", **GIT},
            "git+file:///src/it%27s%20%24%7B%7Bx%7D%7D@3f2a1c9",
            False,
        ),
        ({"url": f"https://{WHEEL}", "archive_info": {}}, f"https://{WHEEL}", True),
        ({"url": f"https://{WHEEL}?sig=t0ken", "archive_info": {}}, f"https://{WHEEL}", False),
        (None, UNKNOWN.removeprefix("evaltasks @ "), False),
    ],
)
def test_ci_installs_from_the_same_source_and_never_by_the_bare_name(direct_url, source, ready):
    files = github_files(source_of(direct_url))
    steps = yaml.safe_load(files[ACTION])["runs"]["steps"]
    (install,) = (step["run"] for step in steps if step.get("name") == "Install evaltasks")
    assert install.startswith(f"source='evaltasks @ {source}'\n")
    assert ("FILL IN" not in files[ACTION]) == ready
    assert "t0ken" not in str(files) and "your-org" not in files[WORKFLOW]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_passes_actionlint(empty):
    write_starter(empty.root)
    empty.call("git", "init").expect(0)
    empty.call("actionlint").expect(0)
