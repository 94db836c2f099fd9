"""Tasks written as Inspect's docs teach pass unchanged and block when the model gets worse."""

import re

import pytest

from tests.support.model_server import GRADER, UseTool

TASK = """
from inspect_ai import Epochs, Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import *
from inspect_ai.solver import generate, multiple_choice, system_message
from inspect_ai.tool import tool

NUMBERS = range(1, 21)
SUMS = [Sample(f"What is {{n}} + {{n}}?", target=str(2 * n)) for n in NUMBERS]
CHOICES = [
    Sample(f"What is {{n}} + {{n}}?", choices=[str(2 * n), "none"], target="A") for n in NUMBERS
]


@scorer(metrics={{"right": [accuracy(), stderr()], "brief": [mean(), stderr()]}})
def right_and_brief():
    async def score(state, target):
        answer = state.output.completion
        right = CORRECT if answer == target.text else INCORRECT
        return Score(value={{"right": right, "brief": int(len(answer) < 20)}})

    return score


@tool
def add():
    async def execute(x: int, y: int):
        '''Add two numbers.

        Args:
            x: The first.
            y: The second.
        '''
        return x + y

    return execute


@task
def qa():
    return Task({})
"""
TASKS = {
    "choice": "dataset=CHOICES, solver=multiple_choice(), scorer=choice()",
    "model_graded_qa": (
        "dataset=SUMS, solver=[system_message('Be brief.'), generate()], scorer=model_graded_qa()"
    ),
    "right": "dataset=SUMS, solver=generate(), scorer=right_and_brief()",
    "includes": "dataset=SUMS, solver=react(tools=[add()]), scorer=includes()",
    "match/pass_at_2": "dataset=SUMS, scorer=match(), epochs=Epochs(3, 'pass_at_2')",
}


def script(request):
    """The model `worse` gets every other sum wrong."""
    text = " ".join(str(message["content"]) for message in request["messages"])
    if request["model"] == "judge":
        return "GRADE: I" if "no idea" in text else "GRADE: C"
    number = int(re.search(r"What is (\d+)", text)[1])
    right = request["model"] != "worse" or number % 2
    answer = str(2 * number) if right else "no idea"
    if "ANSWER:" in text:
        return "ANSWER: A" if right else "ANSWER: B"
    if not request.get("tools"):
        return answer
    if request["messages"][-1]["role"] != "tool":
        return UseTool("add", {"x": number, "y": number})
    return UseTool("submit", {"answer": answer}, "call-2")


@pytest.mark.slow
@pytest.mark.parametrize("metric", TASKS)
def test_it_passes_unchanged_and_blocks_when_worse(project, model_server, metric):
    def run(model):
        return project.evaltasks(
            "run", "--model", f"openai-api/loop/{model}", *GRADER, "--json", "out.json"
        )

    model_server.script = script
    project.write("tasks/qa.py", TASK.format(TASKS[metric]))
    project.take_baseline("--model", "openai-api/loop/good", *GRADER)
    run("good").expect(0, "PASS")
    run("worse").expect(1, "REGRESSED")
    found = {one["name"]: one for one in project.read_json("out.json")["tasks"][0]["metrics"]}
    figures = [found[metric][key] for key in ("baseline", "candidate", "direction", "verdict")]
    assert figures == [1, 0.5, "higher", "regressed"]
    assert found[metric]["inspect_figure"] is None
