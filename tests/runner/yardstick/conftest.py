import os
from importlib.util import find_spec

import pytest

from tests.runner.yardstick.team import Team
from tests.support.warm import BIN, warm_commands

MODULE = "evaltasks.runner.base_yardstick"
HAND_OVER = """
import os, sys

if sys.orig_argv[-1] == {module!r}:
    os.execv({client!r}, [{client!r}])
"""


@pytest.fixture(scope="session")
def warm_base(tmp_path_factory):
    """A folder for PYTHONPATH, with which the base's process is a fork of the warm one too."""
    folder = tmp_path_factory.mktemp("warm-base")
    client, command = folder / "client", (warm_commands() / "evaltasks").read_text()
    client.write_text(
        command.replace(str(BIN / "evaltasks"), find_spec(f"{MODULE}.__main__").origin)
    )
    client.chmod(0o755)
    (folder / "sitecustomize.py").write_text(HAND_OVER.format(module=MODULE, client=str(client)))
    return str(folder)


@pytest.fixture
def team(tmp_path, warm_base):
    made = Team(tmp_path)
    made.env["PYTHONPATH"] = os.pathsep.join(filter(None, [warm_base, os.getenv("PYTHONPATH")]))
    return made


@pytest.fixture
def project(team):
    """So that `model_server` serves the team."""
    return team
