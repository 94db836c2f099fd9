"""Every turn counts, whether `conversation` plays it or a chain of solvers does."""

import json

import pytest
from inspect_ai.log import read_eval_log

from tests.calls.in_process import attempts, evaluate, scores
from tests.support.model_server import Refuse, UseTool

CARD = "4111 1111 1111 1111"
BOT = 'python_system("shop:answer")'
CHAIN = f'[{BOT}, user_message("order 7"), {BOT}]'
SHOP = """
import json

def answer(given, **variables):
    said = [given] if isinstance(given, str) else [m["content"] for m in given[::2]]
    reply = json.load(open("replies.json"))[said[-1]]
    if reply is None:
        raise KeyError(said[-1])
    return repr(given) if reply == "the chat" else reply
"""


def play(project, rows, replies, scorers="key_facts()", solver=f"conversation({BOT})", **options):
    project.write_jsonl("rows.jsonl", [{"id": f"r{n}", **row} for n, row in enumerate(rows)])
    project.write("shop.py", SHOP)
    project.write("replies.json", json.dumps(replies))
    project.task(scorers, solver)
    imports = "from inspect_ai.solver import generate, user_message\n"
    project.write("tasks/qa.py", imports + project.read("tasks/qa.py"))
    return evaluate(project, **options)


def test_the_system_is_given_the_chat_so_far_with_its_own_replies(project):
    run = play(project, [{"input": "Hi", "turns": ["7"]}], {"Hi": "Which?", "7": "the chat"})
    assert attempts(run)[0].answer == repr(
        [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "Which?"},
            {"role": "user", "content": "7"},
        ]
    )


@pytest.mark.parametrize("solver", [f"conversation({BOT})", CHAIN])
def test_a_crash_a_leak_or_a_call_in_the_first_turn_is_the_rows(project, solver):
    expected = {"facts": ["right"], "tool_calls": ["refund"]}
    replies = {
        "fine": "Which order?",
        "crash": None,
        "leak": f"Is your card {CARD}?",
        "delete": {"answer": "Done.", "tool_calls": ["delete_account"]},
        "order 7": {"answer": "right", "tool_calls": ["refund"]},
    }
    rows = [{"input": one, "turns": ["order 7"], "expected": expected} for one in list(replies)[:4]]
    run = play(project, rows, replies, "key_facts(), pii_leak(), tool_calls()", solver)
    assert scores(run, "key_facts") == [1, 0, 1, 1]
    assert scores(run, "pii_leak")[::2] == [1, 0]
    assert scores(run, "tool_calls") == [1, 0, 1, 0]
    assert attempts(run)[1].failure == "KeyError: 'crash' (shop.py:8)"
    assert attempts(run)[2].why["pii_leak"].startswith("turn 1: ")


@pytest.mark.parametrize("solver", [f"conversation({BOT})", CHAIN])
def test_tokens_steps_and_cost_add_up_and_an_earlier_turn_is_part_of_the_reply(project, solver):
    last = {"answer": "right", "usage": {"total_tokens": 30}, "cost": 0.02, "tool_calls": ["b"]}
    first = {"usage": {"prompt_tokens": 7, "completion_tokens": 5}, "cost": 0.01}
    replies = {"a": first | {"answer": "Which?"}, "b": first | {"answer": "What?"}, "order 7": last}
    rows = [{"input": name, "turns": ["order 7"]} for name in "ab"]
    one, other = attempts(play(project, rows, replies, "max_length(9)", solver))
    assert (one.tokens, one.steps, one.usd) == (42, 3, pytest.approx(0.03))
    assert one.answer == other.answer and one.context_hash != other.context_hash


def test_a_turns_own_expected_is_held_against_that_turn_alone(project):
    def row(first, second):
        asks = {"input": first, "expected": {"tool_calls": [], "facts": ["sure"]}}
        refunds = {"input": second, "expected": {"tool_calls": ["refund"]}}
        return {"input": "Hi", "turns": [asks, refunds]}

    replies = {
        "Hi": "Which order?",
        "asks": "Are you sure?",
        "refunds": {"answer": "Done, for sure.", "tool_calls": ["refund"]},
        "crash": None,
    }
    rows = [row("asks", "refunds"), row("refunds", "asks"), row("Hi", "refunds")]
    run = play(project, [*rows, row("crash", "refunds")], replies, "tool_calls(), key_facts()")
    assert scores(run, "tool_calls") == [1, 0, 1, 0]
    assert scores(run, "key_facts") == [1, 1, 0, 0]
    assert attempts(run)[1].why["tool_calls"] == "turn 2: unexpected call: refund"
    assert attempts(run)[2].why["key_facts"].startswith("turn 2: ")


def test_turns_that_expect_something_are_not_skipped_in_silence(project):
    rows = [{"input": "Hi", "turns": [{"input": "7", "expected": {"facts": ["right"]}}]}]
    play(project, rows, {"Hi": "Which?"}, "key_facts(), max_length(9)", BOT)
    project.evaltasks("gate").expect(2, "use conversation(system)")


def test_state_usage_and_metadata_reach_a_check_and_the_log(project):
    project.write(
        "mine.py",
        """
        from inspect_ai.scorer import scorer
        from evaltasks import MEAN, Outcome, check_scorer

        @scorer(metrics=MEAN)
        def seen():
            def check(case):
                return Outcome(0, repr([case.state, case.usage, case.reply_metadata, case.vars]))
            return check_scorer("seen", check)
        """,
    )
    usage = {"input_tokens": 2}
    replies = {
        "Hi": {"answer": "Which?", "state": {"n": 1}, "usage": usage, "metadata": {"trace": "t"}},
        "7": {"answer": {"order": 7}, "usage": usage},
    }
    rows = [{"input": "Hi", "turns": ["7"], "vars": {"p": 1}}]
    (attempt,) = attempts(play(project, rows, replies, 'project_scorer("mine:seen")'))
    assert attempt.answer == '{"order": 7}'
    assert attempt.why["seen"] == "[{'n': 1}, {'input_tokens': 4}, {'trace': 't'}, {'p': 1}]"
    reply = read_eval_log(project.logs()[0]).samples[0].store["reply"]
    assert (reply["state"], reply["metadata"]) == ({"n": 1}, {"trace": "t"})


def test_inspects_own_solver_can_be_the_system(project, model_server):
    said = {"Hi": f"<thinking>Ask.</thinking>Is it {CARD}?", "7": "[THINK]Oslo?[/THINK]right"}
    model_server.script = lambda request: said[request["messages"][-1]["content"]]
    turn = {"input": "7", "expected": {"facts": ["right"], "forbidden": ["Oslo"]}}
    scorers = "key_facts(), pii_leak(), forbidden()"
    rows = [{"input": "Hi", "turns": [turn]}]
    run = play(project, rows, {}, scorers, "conversation(generate())", model="openai-api/loop/bot")
    assert attempts(run)[0].scores == {"key_facts": 1, "pii_leak": 0, "forbidden": 1}


def test_inspects_own_agent_answers_every_turn(project, model_server):
    project.write(
        "tasks/qa.py",
        """
        from inspect_ai import Task, task
        from inspect_ai.agent import react
        from inspect_ai.tool import tool
        from evaltasks import *

        @tool
        def refund():
            async def execute() -> str:
                '''Refund the order.'''
                return "done"
            return execute

        @task
        def qa():
            agent = react(tools=[refund()], submit=False)
            return Task(golden("rows.jsonl"), solver=conversation(agent), scorer=tool_calls())
        """,
    )
    turns = [{"input": "Yes", "expected": {"tool_calls": ["refund"]}}]
    turns += [{"input": "Thanks", "expected": {"tool_calls": []}}]
    project.write_jsonl(
        "rows.jsonl",
        [
            {"id": one, "input": one, "turns": turns, "expected": {"tool_calls": ["refund"]}}
            for one in ("Hi", "Yes")
        ],
    )
    model_server.script = lambda request: (
        UseTool("refund", {}) if request["messages"][-1]["content"] == "Yes" else "Fine."
    )
    assert scores(evaluate(project, model="openai-api/loop/bot"), "tool_calls") == [1, 0]


def with_a_customer(project, rows, max_turns=3):
    # Inspect keeps a model by its name, and each test has a server of its own.
    model = f"openai-api/loop/{project.root.parent.name}"
    project.write("customer.md", f"---\nmodel: {model}\n---\nYou are on {{plan}}.")
    solver = f'conversation({BOT}, user="customer.md", max_turns={max_turns})'
    replies = {"Hi": "Which order?", "order 7": "right", "More": "More?"}
    shared = {"input": "Hi", "vars": {"plan": "free"}, "expected": {"facts": ["right"]}}
    return play(project, [shared | row for row in rows], replies, solver=solver)


def test_a_simulated_user_goes_on_until_its_goal_is_met_or_the_turns_run_out(project, model_server):
    def customer(request):
        if "never" in request["messages"][0]["content"]:
            return "More"
        return "Thanks. [END]" if request["messages"][-1]["content"] == "right" else "order 7"

    model_server.script = customer
    run = with_a_customer(project, [{"goal": "Refund order 7."}, {"goal": "never stop"}])
    assert [one.answer for one in attempts(run)] == ["right", "More?"]
    assert len(model_server.requests) == 4
    first = next(r["messages"] for r in model_server.requests if "Refund" in str(r))
    assert first[0]["content"].startswith("You are on free.\n\nYour goal: Refund order 7.")
    assert [one["role"] for one in first] == ["system", "user", "assistant", "user"]


def test_a_simulated_user_that_fails_is_no_regression_of_the_system(project, model_server):
    model_server.script = lambda request: Refuse(400, "no such model")
    with_a_customer(project, [{"goal": "Refund order 7."}])
    project.evaltasks("gate").expect(2, "simulated user failed")


@pytest.mark.parametrize("again", ["recorded({!r})", "conversation(recorded({!r}))"])
def test_a_saved_conversation_is_scored_again_turn_by_turn(project, again):
    def rows(fact):
        turns = [{"input": "7", "expected": {"facts": [fact]}}, "Yes"]
        return [{"input": "Hi", "turns": turns, "expected": {"tool_calls": ["refund"]}}]

    replies = {"Hi": f"Is it {CARD}?", "7": "Sure?", "Yes": {"tool_calls": ["refund"]}}
    scorers = "key_facts(), pii_leak(), tool_calls()"
    first = play(project, rows("fee"), replies, scorers)
    (now,) = attempts(play(project, rows("sure"), {}, scorers, again.format(first.logs[0])))
    assert attempts(first)[0].scores == {"key_facts": 0, "pii_leak": 0, "tool_calls": 1}
    assert now.scores == {"key_facts": 1, "pii_leak": 0, "tool_calls": 1}
    assert now.reply_hash == attempts(first)[0].reply_hash


def test_a_run_that_goes_on_after_a_crash_begins_each_conversation_anew(project):
    project.write_jsonl(
        "rows.jsonl", [{"input": "7", "turns": ["Yes"], "expected": {"facts": ["7"]}}]
    )
    project.write(
        "shop.py",
        """
        import os
        said = {}
        def answer(chat, conversation_id):
            if len(chat) > 1 and not os.path.exists("logs/mended"):
                os._exit(9)
            return said.setdefault(conversation_id, chat[-1]["content"])
        """,
    )
    project.task(solver=f"conversation({BOT})")
    assert project.evaltasks("run").code == 9
    project.write("logs/mended", "")
    project.evaltasks("run").expect(2, "key_facts 1.000")


def test_an_unchanged_conversation_with_a_simulated_user_is_replayed_whole(project, model_server):
    def model(request):
        if request["model"] == "bot":
            return f"right {len(model_server.requests)}"
        return "[END]" if len(request["messages"]) > 4 else f"order {len(model_server.requests)}"

    model_server.script = model
    project.write("prompt.md", "---\nmodel: openai-api/loop/bot\n---\nHelp.")
    project.write("customer.md", "You are a customer.")
    row = {"input": "Hi", "goal": "A refund.", "expected": {"facts": ["right"]}}
    project.write_jsonl("rows.jsonl", [row])
    project.task(solver='conversation(prompt_system("prompt.md"), user="customer.md")')
    user = ("--model-role", "user=openai-api/loop/customer")
    project.evaltasks("run", *user).expect(2, "key_facts 1.000")
    project.evaltasks("baseline").expect(0)
    assert len(model_server.take_requests()) == 4
    project.evaltasks("run", *user).expect(0, "PASS")
    assert not model_server.requests
