import pytest

from tests.cli.ci.repository import GIT_ENV, Repository


@pytest.fixture(params=["."])
def repo(request, tmp_path, monkeypatch):
    """The current folder: a project with the task `qa`, on main."""
    repository = Repository(tmp_path / "repository" / request.param)
    repository.create(tmp_path / "origin.git", tmp_path / "repository").quiz(1)
    monkeypatch.chdir(repository.root)
    monkeypatch.delenv("INSPECT_LOG_DIR", raising=False)
    for name, value in GIT_ENV.items():
        monkeypatch.setenv(name, value)
    return repository
