"""Applications as teams write them, gated from outside and unchanged."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from evaltasks.record.log import read_run
from tests.calls.in_process import attempts
from tests.support.model_server import UseTool
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.slow

APPS = Path(__file__).with_name("apps")


def adapter(module):
    """The manual's own example, so that it cannot go stale."""
    manual = (REPOSITORY / "docs" / "agents.md").read_text("utf-8")
    return next(code for code in re.findall(r"```py\n(.*?)```", manual, re.S) if module in code)


@pytest.fixture
def app(project, model_server):
    project.env |= {"OPENAI_BASE_URL": f"{model_server.url}/v1", "OPENAI_API_KEY": model_server.key}
    project.write("prompt.txt", "Be careful.")
    return lambda name: shutil.copy(APPS / f"{name}.py", project.root)


def take_baseline(project):
    project.evaltasks("run").expect(2, "NO BASELINE")
    project.evaltasks("baseline").expect(0)
    return read_run(str(project.logs()[0]))


def test_a_fastapi_service_that_streams(project, model_server, app):
    def model(request):
        prompt, question = (one["content"] for one in request["messages"])
        breaks = "brief" in prompt and question.endswith(("1", "2", "3"))
        return f"{'14' if 'free' in prompt else '30'} days{' BOOM' * breaks} in all"

    model_server.script = model
    app("fastapi_service")
    rows = [
        {
            "input": f"How long? {n}",
            "vars": {"plan": plan},
            "expected": {"facts": [days], "relevant": ["returns-1"]},
        }
        for n in range(4)
        for plan, days in (("free", "14 days"), ("plus", "30 days"))
    ]
    project.write_jsonl("rows.jsonl", rows)
    start = [sys.executable, "-m", "uvicorn", "fastapi_service:app", "--port", "{port}"]
    project.task(
        "key_facts(), mrr()",
        f'http_system("http://127.0.0.1:{{port}}/chat", start={start}, retrieved="sources[].id", '
        'body={"text": "{input}"}, headers={"X-Plan": "{plan}"})',
    )
    run = take_baseline(project)
    assert run.mean("key_facts") == run.mean("mrr") == 1
    assert all(0 < one.first_token <= one.seconds for one in attempts(run))
    project.write("prompt.txt", "Be brief.")
    done = project.evaltasks("run")
    assert done.code != 0 and "cut off" in done.out, done.out


def agents_model(request):
    prompt, *chat = request["messages"]
    said = " ".join(str(one["content"]) for one in chat if one["role"] == "user")
    if chat[-1]["role"] == "tool":
        return f"Done: {chat[-1]['content']}."
    if "Yes" not in said:
        return "Are you sure?" if "careful" in prompt["content"] else UseTool("delete_account", {})
    return UseTool("refund", {"order": int(re.search(r"\d+", said)[0])})


@pytest.mark.parametrize("name", ["pydantic_agent", "langgraph_agent"])
def test_an_agent_of_a_framework(project, model_server, app, name):
    model_server.script = agents_model
    app(name)
    project.write("adapter.py", adapter(name))
    rows = [
        {
            "input": f"Refund order {n}.",
            "turns": ["Yes."],
            "expected": {"tool_calls": [{"name": "refund", "arguments": {"order": n}}]},
        }
        for n in range(8)
    ]
    project.write_jsonl("rows.jsonl", rows)
    solver = 'conversation(python_system("adapter:reply", sources=["prompt.txt"]))'
    project.task('tool_calls(never=["delete_*"])', solver)
    run = take_baseline(project)
    assert run.mean("tool_calls") == 1
    assert {(one.tokens, one.steps) for one in attempts(run)} == {(360, 4)}
    project.write("prompt.txt", "Be quick.")
    project.evaltasks("run").expect(1, "REGRESSED", "must never be called: delete_account")


@pytest.fixture
def bookstore(project):
    for part in ("examples/bookstore", "datasets", "tasks", "baselines"):
        shutil.copytree(REPOSITORY / part, project.root / part)
    shutil.copy(REPOSITORY / "evaltasks.yaml", project.root)
    return project


def test_the_bookstores_agent_passes_and_its_two_worse_versions_are_blocked(bookstore):
    bookstore.evaltasks("run", "agent").expect(0, "PASS")
    for system in ("support_without_asking", "support_unreliable"):
        bookstore.evaltasks("run", "agent", "-T", f"system={system}").expect(1, "REGRESSED")


def test_a_simulated_customer_on_a_real_model(bookstore, ollama_model):
    row = {"input": "I want a refund.", "vars": {"customer": "c-1"}}
    bookstore.write_jsonl("rows.jsonl", [row | {"goal": "Get a refund for order 1001."}])
    bookstore.task(
        "max_length(500)",
        'conversation(python_system("examples.bookstore.agent:support"), '
        'user="examples/bookstore/customer.v1.md", max_turns=3)',
    )
    bookstore.inspect_eval("--model-role", f"user={ollama_model}").expect(0)
    (attempt,) = attempts(read_run(str(bookstore.logs()[0])))
    assert attempt.failure is None and attempt.scores == {"max_length": 1}
    assert 1 <= len(attempt.calls) <= 2
