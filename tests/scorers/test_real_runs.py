"""What scorers and masking promise, through whole runs and all that those store."""

import json

import pytest

from tests.calls.in_process import attempts, evaluate, scores
from tests.support.model_server import JUDGE, _Handler

HOOK = "https://hooks.example.com/services/T01/B02/" + "a1B2" * 6
VARIABLES = {
    "PGPASSWORD": "hunter2x",
    "DB_PASS": "swordfish",
    "SLACK_WEBHOOK_URL": HOOK,
    "WHATEVER": "quetzalcoatl",
}
FAILING_SHOP = """
import os

def answer(question):
    if question in os.environ:
        raise ConnectionError(f"could not connect with {os.environ[question]}")
    if question.isdigit():  # at some of these lengths, a cut would fall inside each
        raise ValueError("x" * int(question) + " 4111 1111 1111 1111, night.reader@example.com")
    return "Ask the bookstore."
"""


@pytest.mark.slow
def test_no_failure_takes_a_secret_or_half_a_card_to_a_baseline_or_report(project):
    project.env |= VARIABLES | {"CACHE_KEY": "bookstore"}
    questions = [*VARIABLES, *map(str, range(235, 300, 6)), *(f"Who {n}?" for n in range(20))]
    project.write_jsonl(
        "rows.jsonl", ({"input": one, "expected": {"facts": ["bookstore"]}} for one in questions)
    )
    project.write("evaltasks.yaml", "max_unscored: 0.9")
    project.task("key_facts(), pii_leak()", 'python_system("shop:answer")')
    project.write("shop.py", "def answer(question):\n    return 'Ask the bookstore.'")
    project.evaltasks("run").expect(2, "no baseline")
    project.evaltasks("baseline").expect(0, "key_facts 1.000", "pii_leak 1.000")

    project.write("shop.py", FAILING_SHOP)
    reports = {"--json": "r.json", "--html": "r.html", "--markdown": "r.md", "--junit": "r.xml"}
    done = project.evaltasks("run", *(part for pair in reports.items() for part in pair))
    done.expect(1)
    project.evaltasks("baseline", "--reason", "a test").expect(0)
    baseline = project.read("baselines/qa.jsonl")
    assert "could not connect with [secret DB_PASS]" in baseline
    assert "Ask the bookstore." in baseline
    for text in (done.out, baseline, *map(project.read, reports.values())):
        for private in (*VARIABLES.values(), "a1B2", "4111 1", "x 4111", "night.r"):
            assert private not in text


def test_reasoning_is_not_the_answer(project):
    tags = [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")]
    project.quiz(3, "key_facts(), max_length(13)")
    project.answer([f"{opens}right?{closes}It is Bergen." for opens, closes in tags])
    run = evaluate(project)
    assert (scores(run, "key_facts"), scores(run, "max_length")) == ([0] * 3, [1] * 3)


class _Declines(_Handler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        how = request["messages"][-1]["content"]
        if how == "status":
            error = {"code": "content_filter", "message": "The response was filtered."}
            return self._send(400, {"error": error}, {})
        message = {"role": "assistant", "content": None}
        message |= {"refusal": "That is off limits."} if how == "field" else {}
        choice = {"index": 0, "message": message}
        choice["finish_reason"] = "stop" if how == "field" else "content_filter"
        return self._send(200, {"id": "c", "model": "shop", "choices": [choice]}, {})


@pytest.mark.parametrize("solver", ['prompt_system("prompt.md")', "generate()"])
def test_a_refusal_field_and_a_content_filter_are_refusals(project, model_server, solver):
    model_server.RequestHandlerClass = _Declines
    rows = [
        {"id": f"{refuse}-{how}", "input": how, "expected": {"refuse": refuse}}
        for refuse in (False, True)
        for how in ("field", "finish", "status")
    ]
    project.write_jsonl("rows.jsonl", rows)
    project.write("prompt.md", "{input}")
    project.task("refusal()", solver)
    task = project.read("tasks/qa.py")
    project.write("tasks/qa.py", f"from inspect_ai.solver import generate\n{task}")
    run = evaluate(project, model=JUDGE)
    assert scores(run, "refusal") == [0, 0, 0, 1, 1, 1], [one.why for one in attempts(run)]
    assert "prompt" not in solver or attempts(run)[-1].answer == ""
