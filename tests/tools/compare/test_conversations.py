"""Rows with variables and turns, through `compare`."""

import json

from tests.support.model_server import GRADER, quoted

TASK = """
from inspect_ai import Task, task

from evaltasks import conversation, golden, key_facts, python_system


@task
def qa(bot: str = "kind") -> Task:
    solver = conversation(python_system(f"shop:{bot}"))
    return Task(dataset=golden("rows.jsonl"), solver=solver, scorer=[key_facts()])
"""
SHOP = """
def kind(chat, plan):
    return "Which order?" if isinstance(chat, str) or len(chat) < 2 else f"Refunded, on {plan}."

def curt(chat, plan):
    return "Number?" if isinstance(chat, str) or len(chat) < 2 else "No."
"""


def test_the_pairwise_judge_sees_the_variables_and_each_whole_conversation(project, model_server):
    row = {"input": "A refund?", "turns": ["Order 7."], "expected": {"facts": ["refunded"]}}
    plans = ("free", "gold")
    project.write_jsonl(
        "rows.jsonl", [row | {"id": plan, "vars": {"plan": plan}} for plan in plans]
    )
    project.write("shop.py", SHOP)
    project.write("tasks/qa.py", TASK)
    model_server.script = lambda request: json.dumps(
        {"reason": "", "winner": "first" if "Refunded" in quoted(request, "first") else "second"}
    )
    both = ("-T", "bot=kind", "-T", "bot=curt", "--pairwise", "--json", "o.json")
    project.evaltasks("compare", "--run", *both, *GRADER).expect(0)
    result = project.read_json("o.json")
    assert [run["metrics"]["key_facts"]["mean"] for run in result["runs"]] == [1, 0]
    assert result["pairwise"]["duels"][0]["a_wins"] == 2
    asked = model_server.take_requests()
    chats = [map(json.loads, quoted(request, "first").splitlines()) for request in asked]
    assert {" ".join(text for line in chat for text in line.values()) for chat in chats} == {
        "A refund? Number? Order 7. No.",
        *(f"A refund? Which order? Order 7. Refunded, on {plan}." for plan in plans),
    }
    variables = sorted(json.loads(quoted(request, "variables"))["plan"] for request in asked)
    assert variables == ["free", "free", "gold", "gold"]
