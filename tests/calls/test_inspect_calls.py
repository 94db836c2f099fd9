"""Inspect's own solvers and scorers: one budget, and replay."""

import itertools
import json

import pytest

from evaltasks.record.log import read_run
from tests.support.model_server import GRADER, Refuse, UseTool

SHOP = ("--model", "openai-api/loop/shop")
TASK = '''
from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.solver import generate
from inspect_ai.tool import tool
from evaltasks import *

@tool
def look_up():
    async def execute():
        """{description}"""
        return "{found}"
    return execute

@task
def qa():
    return Task(dataset=golden("rows.jsonl"), solver={solver}, scorer=[{scorers}])
'''


def write_task(project, solver, scorers="key_facts()", description="Look.", found="stock"):
    given = {"solver": solver, "scorers": scorers, "description": description, "found": found}
    project.write("tasks/qa.py", TASK.format(**given))


def newest(project):
    return read_run(str(project.logs()[-1]))


@pytest.mark.slow
def test_generate_and_its_judge_are_priced_and_capped(project, model_server):
    model_server.script = lambda asked: "GRADE: C" if asked["model"] == "judge" else "right"
    write_task(project.quiz(30), "generate()", "key_facts(), model_graded_qa()")
    price = "{input: 1000, output: 1000}"  # $0.12 a call
    project.write(
        "evaltasks.yaml", f"prices: {{shop: {price}, judge: {price}}}\nbudget: {{usd: 50}}"
    )
    estimate = project.evaltasks("run", "--estimate", *SHOP, *GRADER).expect(0).out
    assert "model_graded_qa  openai-api/loop/judge" in estimate

    project.evaltasks("run", *SHOP, *GRADER)
    run = newest(project)
    assert (run.system_usage.calls, round(run.system_usage.usd, 2)) == (30, 3.6)
    assert [(one.calls, round(one.usd, 2)) for one in run.judge_usage.values()] == [(30, 3.6)]

    model_server.take_requests()
    project.evaltasks("run", "--rules-only", *SHOP, *GRADER)
    assert {asked["model"] for asked in model_server.take_requests()} == {"shop"}

    project.write("evaltasks.yaml", f"prices: {{shop: {price}, judge: {price}}}")
    project.evaltasks("run", *SHOP, *GRADER).expect(2, "budget of $5 was reached")
    assert 0 < len(model_server.requests) * 0.12 <= 5


def test_a_run_that_reached_the_cap_goes_on_and_pays_for_nothing_twice(project, model_server):
    model_server.script = lambda asked: "GRADE: C" if asked["model"] == "judge" else "right"
    write_task(project.quiz(3), "generate()", "model_graded_qa()")
    project.write("evaltasks.yaml", "budget: {calls: 4}")
    project.evaltasks("run", *SHOP, *GRADER).expect(2, "budget of 4 calls was reached")
    project.evaltasks("run", *SHOP, *GRADER)
    assert (newest(project).faults, len(model_server.requests)) == ([], 6)


@pytest.mark.slow
def test_an_agent_replays_and_a_worse_tool_or_second_call_is_blocked(project, model_server):
    serial = itertools.count()

    def agent(asked):
        if asked["messages"][-1]["role"] != "tool":
            return UseTool("look_up", {}, f"call-{next(serial)}")
        return f"{'wrong' if 'worse' in json.dumps(asked) else 'right'} {next(serial)}"

    model_server.script, react = agent, "react(tools=[look_up()], submit=False)"
    write_task(project.quiz(10), react)
    project.write("evaltasks.yaml", "repeats: 1")
    project.evaltasks("run", *SHOP)
    project.evaltasks("baseline").expect(0)
    was = newest(project).rows["r000"].attempts[0]
    assert (was.tokens, was.steps, len(model_server.take_requests())) == (240, 3, 20)
    assert was.seconds > max(call.seconds for call in was.calls)

    project.env["LOOP_API_KEY"] = ""
    project.evaltasks("run", *SHOP).expect(0)
    now = newest(project).rows["r000"].attempts[0]
    assert (now.answer, now.tokens, now.steps, now.replayed) == (was.answer, 240, 3, True)
    assert not model_server.requests

    project.use(model_server)
    write_task(project, react, found="worse stock")
    project.evaltasks("run", *SHOP).expect(1, "REGRESSED")
    assert {asked["messages"][-1]["role"] for asked in model_server.requests[:10]} == {"tool"}
    write_task(project, react, description="A worse description.")
    project.evaltasks("run", *SHOP).expect(1, "REGRESSED")


def test_a_key_that_the_provider_quotes_reaches_no_log(project, model_server):
    replies = {"q0": Refuse(400, f"bad {model_server.key}"), "q1": Refuse(403, model_server.key)}
    model_server.script = lambda asked: replies.get(
        asked["messages"][0]["content"], f"right {model_server.key}"
    )
    write_task(project.quiz(3), "generate()")
    done = project.evaltasks("run", *SHOP)
    assert len(model_server.requests) >= 3
    assert model_server.key not in done.out + project.stored_text()


@pytest.mark.slow
def test_inspects_judge_is_asked_only_about_answers_that_changed(project, model_server):
    serial = itertools.count()
    model_server.script = lambda _: f"right, GRADE: C ({next(serial)})"
    write_task(project.quiz(4), "generate()", "model_graded_qa()")
    project.evaltasks("run", *SHOP, *GRADER)
    project.evaltasks("baseline").expect(0)
    model_server.take_requests()
    new = '{"id": "new", "input": "q9", "expected": {"reference": "It is so."}}\n'
    project.write("rows.jsonl", project.read("rows.jsonl") + new)
    project.evaltasks("run", *SHOP, *GRADER).expect(0)
    assert [asked["model"] for asked in model_server.requests] == ["shop", "judge"]
    run = newest(project)
    assert [(one.calls, one.replayed) for one in run.judge_usage.values()] == [(1, 4)]
    assert {row.attempts[0].tokens for row in run.rows.values()} == {120}
