import pytest
from click.testing import CliRunner

from evaltasks.cli import evaltasks
from tests.support.project import Done


@pytest.fixture
def dataset(project, monkeypatch):
    """Runs `evaltasks dataset ...` in this process, in the project."""
    monkeypatch.chdir(project.root)

    def run(*arguments):
        result = CliRunner().invoke(evaltasks, ["dataset", *arguments], catch_exceptions=False)
        return Done(result.exit_code, result.output)

    return run
