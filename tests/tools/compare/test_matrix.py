"""`compare --run`, through the real command and a scripted model."""

import pytest

from tests.support.model_server import Refuse

TASK = """
from inspect_ai import Task, task

from evaltasks import golden, key_facts, prompt_system


@task
def qa(prompt: str = "v1") -> Task:
    solver = prompt_system(f"{prompt}.md")
    return Task(dataset=golden("rows.jsonl"), solver=solver, scorer=key_facts())
"""
PROMPTS = ("compare", "--run", "-T", "prompt=v1", "-T", "prompt=v2")
SMALL, LARGE = (("--model", f"openai-api/loop/{name}") for name in ("small", "large"))


@pytest.fixture
def shop(project, model_server):
    project.quiz(10).write("tasks/qa.py", TASK)
    project.write("v1.md", "Guess. {input}")
    project.write("v2.md", "Think. {input}")
    model_server.script = lambda request: (
        "right" if request["model"] == "large" and "Think" in str(request["messages"]) else "wrong"
    )
    return project


@pytest.mark.slow
def test_a_matrix_runs_each_cell_once_and_again_only_what_changed(shop, model_server):
    shop.write("evaltasks.yaml", "prices: {small: {input: 1, output: 1}}")
    done = shop.evaltasks(*PROMPTS, *SMALL, *LARGE, "--json", "o.json", "--markdown", "o.md")
    done.expect(0, "v2 large is best on key_facts")
    assert shop.read("o.md") in done.out
    runs = shop.read_json("o.json")["runs"]
    assert [run["name"] for run in runs] == ["v1 small", "v2 small", "v1 large", "v2 large"]
    assert [run["usd_per_answer"] for run in runs] == [pytest.approx(120e-6)] * 2 + [None] * 2
    assert len(model_server.take_requests()) == 40
    assert not shop.logs(), "the gate would take a cell for the newest run"

    shop.write("v1.md", "Guess well. {input}")
    done = shop.evaltasks(*PROMPTS, *SMALL, *LARGE).expect(0)
    assert done.out.count("finished earlier") == 2
    asked = model_server.take_requests()
    assert len(asked) == 20 and all("Guess well" in str(request) for request in asked)

    shop.evaltasks(*PROMPTS, *SMALL, "--fresh").expect(0)
    assert len(model_server.take_requests()) == 20


@pytest.mark.slow
def test_the_cells_share_one_budget_and_a_second_call_goes_on(shop, model_server):
    shop.write("evaltasks.yaml", "budget: {calls: 15}")
    shop.evaltasks(*PROMPTS, *LARGE).expect(2, "cell 2 of 2", "budget of 15 calls")
    assert len(model_server.take_requests()) == 15
    shop.evaltasks(*PROMPTS, *LARGE, "--json", "o.json").expect(0)
    assert len(model_server.take_requests()) == 5
    assert [run["tokens_per_answer"] for run in shop.read_json("o.json")["runs"]] == [120, 120]


@pytest.mark.slow
def test_an_outage_is_no_poor_score_and_no_finished_cell(shop, model_server):
    working, model_server.script = model_server.script, lambda _: Refuse(400, "no such model")
    shop.write("o.json", '{"runs": "of an earlier call"}')
    shop.evaltasks(*PROMPTS, *LARGE, "--json", "o.json").expect(2, "10 of 10 rows failed")
    assert "earlier call" not in shop.read("o.json")
    model_server.script = working
    assert "finished earlier" not in shop.evaltasks(*PROMPTS, *LARGE).expect(0).out


@pytest.mark.slow
def test_logs_of_inspect_eval_compare_until_the_dataset_changes(project):
    project.quiz(10).inspect_eval().expect(0)
    project.answer(["wrong"] * 10)
    project.inspect_eval().expect(0)
    project.evaltasks("compare", "logs").expect(0, "2 runs on 10 rows", "+1.000", "real")
    project.quiz(11).inspect_eval().expect(0)
    project.evaltasks("compare", *project.logs()).expect(2, "different datasets", "r010")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.eval", "b.eval"], "a.eval: no such log"),
        (["--run"], "one cell is nothing to compare"),
        (["--model", "x/y"], "--model goes with --run"),
        (["--check", "max_length"], "--check goes with --cascade"),
    ],
)
def test_a_slip_gets_one_message(project, arguments, message):
    project.quiz(1).evaltasks("compare", *arguments).expect(2, message)
