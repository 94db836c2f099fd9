"""The action and the example workflows."""

import shutil
import subprocess

import pytest
import yaml

from tests.cli.ci.team import ACTION, BASH
from tests.support.project import REPOSITORY

WORKFLOWS = sorted((REPOSITORY / "examples/workflows").glob("*.yml"))
USES = "your-org/evaltasks@v0.2.0"


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


def test_actionlint_finds_nothing(project):
    """As a local action, so that it also checks action.yml and the inputs that it is given."""
    project.call("git", "init", "-q")
    shutil.copy(REPOSITORY / "action.yml", project.root)
    for path in WORKFLOWS:
        project.write(f".github/workflows/{path.name}", path.read_text().replace(USES, "./"))
    project.call(program("actionlint"), "-verbose").expect(0, f"Linting {len(WORKFLOWS)} files")


@pytest.mark.parametrize("step", ACTION["runs"]["steps"][1:], ids=lambda step: step["name"])
def test_shellcheck_finds_nothing_in_the_action(step):
    script = step["run"]
    subprocess.run(
        [program("shellcheck"), "--shell=bash", "-"], input=script, text=True, check=True
    )


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_no_text_reaches_a_shell_line_and_the_required_job_never_skips(path):
    workflow = yaml.safe_load(path.read_text())
    events, jobs = workflow[True], workflow["jobs"]  # YAML reads `on` as true
    steps = [step for job in (*jobs.values(), ACTION["runs"]) for step in job["steps"]]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert "pull_request_target" not in events
    if "pull_request" in events:
        assert list(events["pull_request"]) == ["types"] and "merge_group" in events
        assert jobs["gate"].get("if") == ("always()" if "needs" in jobs["gate"] else None)
        assert (workflow["permissions"] | jobs["gate"].get("permissions", {}))["contents"] == "read"


def test_inputs_reach_the_command_as_words(project):
    project.write("bin/evaltasks", '#!/bin/sh\nprintf "<%s>" "$@"').chmod(0o755)
    project.env |= {
        "PATH": f"{project.root}/bin:{project.env['PATH']}",
        "EVAL_MODE": "gate",
        "EVAL_TASKS": "qa\n*",
        "EVAL_ARGS": "--tier smoke",
        "EVAL_BASE": "a;$(id)",
        "EVAL_OVERRIDE": "it's $HOME",
    }
    script = ACTION["runs"]["steps"][-1]["run"]
    project.call(*BASH, script).expect(
        0, "<qa><*><--tier><smoke>", "<it's $HOME>", "<origin/a;$(id)>"
    )
    project.env["EVAL_MODE"] = "gaet"
    project.call(*BASH, script).expect(2, "The mode should be")
