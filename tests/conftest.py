import os

import pytest
from hypothesis import settings

from tests.support.model_server import ModelServer
from tests.support.project import Project

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def model_server(project):
    """Serves `openai-api/loop/NAME` to the project."""
    with ModelServer() as server:
        project.use(server)
        yield server
        server.shutdown()


@pytest.fixture
def ollama_model(project):
    """A model on a real Ollama server."""
    if not (name := os.environ.get("TEST_OLLAMA_MODEL")):
        pytest.skip("needs Ollama: start it, and set TEST_OLLAMA_MODEL to a model that it serves")
    project.env |= {k: v for k, v in os.environ.items() if k == "OLLAMA_BASE_URL"}
    return f"ollama/{name}"


def pytest_collection_modifyitems(items):
    for item in items:
        if {"ollama_model", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
