"""Systems and models that hang, die half way or send half a reply."""

import json

import pytest

from evaltasks.calls import breaker
from evaltasks.record.join import join
from evaltasks.record.part import Part
from evaltasks.record.run import Run, SystemInfo
from evaltasks.systems.recorded import replies_in_log
from evaltasks.systems.reply import SystemFailure, parse_reply
from evaltasks.systems.shapes import ReplyShape
from tests.calls.in_process import attempts, evaluate, judge, scores
from tests.support.model_server import Refuse, _Handler, judge_by_keyword

SHOP = "openai-api/loop/shop"
JUDGED = 'rubric_judge("rubric.md")'
REPLY = json.dumps({"answer": "no", "context": ["```the right facts```"]})


@pytest.mark.parametrize("text", [REPLY[:-3], f"loading the index\n{REPLY}", f"{REPLY}\n{REPLY}"])
def test_a_broken_json_reply_is_not_scored_as_text(text):
    with pytest.raises(SystemFailure, match="cut off, or has other output"):
        ReplyShape("command_system", {}).read(text)


@pytest.mark.parametrize("text", [f"Like so:\n```json\n{REPLY}\n```", '{"total": 3'])
def test_an_answer_may_quote_json(text):
    assert ReplyShape("command_system", {}).read(text) == text


def test_half_an_emoji_does_not_fail_a_row():
    assert parse_reply(json.loads(r'"\ud83d\ude00 right \ud83d"')).answer == "😀 right \ufffd"


def test_a_system_that_went_silent_does_not_pass_as_clean(project):
    project.quiz(4, "pii_leak()").answer([" ", {"answer": ""}, "<think>Hm", {"retrieved": []}])
    assert scores(evaluate(project), "pii_leak") == [0, 0, 0, 1]


def test_a_system_that_hangs_is_not_waited_for_on_every_row(project):
    project.quiz(25).task(solver='python_system("shop:answer", timeout=0.01)')
    project.write("shop.py", "import asyncio\nasync def answer(q): await asyncio.sleep(60)")
    failures = [one.failure for one in attempts(evaluate(project, max_samples=1))]
    assert sum(failure.startswith("not asked") for failure in failures) == 5


# Three refused rows are each tried in seven other ways, which is free, and the rest in none.
@pytest.mark.parametrize(("status", "requests"), [(503, 3), (400, 5 + 3 * 7)])
def test_a_judge_that_goes_down_is_left_alone_and_one_that_refuses_rows_is_not(
    project, model_server, monkeypatch, status, requests
):
    monkeypatch.setattr(breaker, "MAX_FAILURES", 2)
    model_server.script = lambda asked: (
        Refuse(status, headers={"x-should-retry": "false"})
        if model_server.requests[1:]
        else judge_by_keyword(asked)
    )
    run = judge(project.quiz(5, JUDGED), max_samples=1, max_retries=0)
    assert (len(model_server.requests), scores(run, "judged").count(None)) == (requests, 4)


class _Malformed(_Handler):
    def _send(self, status, body, headers):
        said = body["choices"][0]["message"]["content"]
        if said == "too long":
            status, body = 400, {"error": {"message": "right", "code": "context_length_exceeded"}}
        elif said == "no choices":
            body["choices"] = []
        elif said == "no object":
            body = ["right"]
        elif said:
            body["usage"] = dict.fromkeys(body["usage"], -1)
        super()._send(status, body, headers)


def test_what_a_provider_says_in_place_of_an_answer_is_no_answer(project, model_server):
    said = ["too long", "no choices", "no object", "", "right"]
    model_server.RequestHandlerClass = _Malformed
    model_server.script = lambda asked: said[int(asked["messages"][-1]["content"][1:])]
    project.quiz(5).write("prompt.md", "{input}")
    project.task("key_facts(), pii_leak()", 'prompt_system("prompt.md")')
    run = evaluate(project, model=SHOP, max_retries=0)
    assert scores(run, "key_facts") == scores(run, "pii_leak") == [0, 0, 0, 0, 1]
    assert "context window" in attempts(run)[0].failure
    assert run.usage.tokens > 0

    project.write(
        "tasks/qa.py", "from inspect_ai.solver import generate\n" + _with_generate(project)
    )
    run = evaluate(project, model=SHOP, limit=1)
    assert scores(run, "key_facts") == scores(run, "pii_leak") == [0]


def _with_generate(project):
    return project.read("tasks/qa.py").replace('prompt_system("prompt.md")', "generate()")


def test_an_answer_that_inspects_time_limit_cut_short_does_not_pass_as_clean(project):
    project.quiz(1, "pii_leak(), max_length(10)")
    project.write("shop.py", "import asyncio\nasync def answer(q): await asyncio.sleep(60)")
    run = evaluate(project, time_limit=1)
    assert replies_in_log(run.logs[0]) == {"r000": [None]}
    (attempt,) = attempts(run)
    assert "time limit" in attempt.failure
    assert set(attempt.scores.values()) == {0}


def test_a_run_does_not_go_on_from_replies_of_another_environment(project):
    project.quiz(2).write("evaltasks.yaml", "budget: {calls: 1}")
    project.write("shop.py", "import os\nanswer = lambda q: dict(answer=os.getenv('SAY'), cost=0)")
    project.env["SAY"] = "right"
    assert evaluate(project).faults
    project.write("evaltasks.yaml", "")
    project.env["SAY"] = "wrong"
    assert scores(evaluate(project), "key_facts") == [0, 0]
    project.env |= {"SAY": "right", "OLDPWD": "/elsewhere", "SHOP_API_KEY": "a-rotated-key"}
    assert evaluate(project).system_usage.saved == 1


def test_neither_a_failed_row_nor_a_fallback_model_makes_another_system(project):
    project.quiz(2).answer([{"answer": "right", "model": "large"}, None])
    assert evaluate(project).system.model == "large"
    repeats = [
        Run("qa", system=SystemInfo("shop", "f", model), part=Part("batch", number))
        for number, model in enumerate(("large", "small"), 1)
    ]
    assert join(repeats).faults == []
