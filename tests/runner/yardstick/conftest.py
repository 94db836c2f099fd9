import pytest

from tests.runner.yardstick.team import Team


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def project(team):
    """So that `model_server` serves the team."""
    return team
