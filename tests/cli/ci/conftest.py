import pytest

from tests.cli.ci.github_server import GitHubServer
from tests.cli.ci.team import Team


@pytest.fixture
def github():
    with GitHubServer() as server:
        yield server


@pytest.fixture
def team(tmp_path, github):
    return Team(tmp_path, github)
