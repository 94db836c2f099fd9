"""The steps that install packages, for real. They need uv and a package index."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from evaltasks.tools.init.workflow import ACTION, WORKFLOW
from tests.cli.ci.team import BASH
from tests.cli.ci.workflow import Actions
from tests.support.project import REPOSITORY

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")]

PYPROJECT = """
    [project]
    name = "shop"
    version = "1"
    dependencies = {pins}

    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"
"""
CHECK = """
from importlib.metadata import version

import {name}

assert {name}.__version__ == version("{name}") == "{version}"
"""


def shop(team, name, version, *others):
    """The starter with a src/ layout, whose bot loads only with that version of the package."""
    desk = team.desk
    (desk.root / "evaltasks.yaml").unlink()
    desk.evaltasks("init").expect(0)
    desk.write("pyproject.toml", PYPROJECT.format(pins=json.dumps([f"{name}=={version}", *others])))
    desk.write("src/shop/__init__.py", CHECK.format(name=name, version=version))
    (desk.root / "starter_bot.py").rename(desk.root / "src/shop/bot.py")
    desk.write("tasks/starter.py", desk.read("tasks/starter.py").replace("starter_bot", "shop.bot"))
    shutil.copy(REPOSITORY / "action.yml", desk.root / ACTION)
    return desk


def push(desk):
    desk.commit("Add the gate")
    desk.git("push", "-q", "origin", "main")


@pytest.mark.parametrize(
    ("pins", "lock", "apart"),
    [
        (("jmespath", "1.0.0"), (), False),
        (("openai", "2.8.0", "pydantic<2"), ("uv", "lock", "--quiet"), True),
    ],
    ids=["beside", "apart"],
)
def test_the_action_gates_a_project_on_its_own_pins(team, pins, lock, apart):
    desk = shop(team, *pins)
    if lock:
        desk.call(*lock).expect(0)
    push(desk)
    actions = Actions(team, desk.root / WORKFLOW)
    actions.installs = True
    job = actions.push("refresh")
    job.done.expect(0, "ACCEPTED")
    assert ("EVALTASKS_PYTHON" in job.checkout.env) == apart
    assert Path(job.checkout.call("which", "evaltasks").out).is_relative_to(team.folder)
    with team.pull_request() as pull:
        bot = desk.read("src/shop/bot.py")
        desk.write("src/shop/bot.py", bot.replace("SENTENCES = 2", "SENTENCES = 1"))
    actions.pull_request(pull).done.expect(1, "REGRESSED", "missing fact: 50 euros")


def test_the_gitlab_example_gates_a_project_whose_pins_conflict(team):
    push(shop(team, "openai", "2.8.0"))
    pipeline = yaml.safe_load((REPOSITORY / "examples/gitlab-ci.yml").read_text(encoding="utf-8"))
    # The first lines need the image's pip and GitLab's address.
    lines = pipeline[".evals"]["before_script"][1:] + pipeline["refresh"]["script"][1:]
    job = team.clone()
    job.env |= {"EVALTASKS_SOURCE": os.fspath(REPOSITORY), "TMPDIR": os.fspath(team.folder)}
    job.call(*BASH, "\n".join(lines)).expect(0, "ACCEPTED")
