"""A key that comes back in an error is stored nowhere."""

import json
from urllib.parse import quote

import pytest
from inspect_ai.model import get_model

from evaltasks.privacy.secrets import Redactor
from tests.calls.in_process import attempts, evaluate, inside, judge
from tests.support.model_server import GRADER, JUDGE, Refuse, judge_by_keyword, quoted

JUDGED = 'rubric_judge("rubric.md")'


def test_a_key_echoed_in_a_401_is_in_no_log_cache_baseline_or_report(project, model_server):
    key = model_server.key
    project.quiz(2).write("prompt.md", "{input}")
    project.task(f"key_facts(), {JUDGED}", 'prompt_system("prompt.md")')
    project.write("evaltasks.yaml", "max_unscored: 0.9")
    project.write_jsonl("rows.jsonl", ({"id": n, "input": f"q{n}"} for n in range(3)))

    def echo(request):
        asked = quoted(request, "question") or request["messages"][-1]["content"]
        if (request["model"], asked) in (("shop", "q0"), ("judge", "q1")):
            return Refuse(401, f"Incorrect API key provided: {key}. " + "Look it up. " * 30)
        return judge_by_keyword(request) if request["model"] == "judge" else f"right {key}" * 20

    model_server.script = echo
    printed = [
        project.inspect_eval("--model", "openai-api/loop/shop", *GRADER).expect(0),
        project.evaltasks("baseline").expect(0),
        project.evaltasks("gate", "--json", "report.json").expect(0),
    ]
    stored = project.stored_text()
    assert "Incorrect API key provided: [secret " in stored
    assert key not in stored + "".join(done.out for done in printed)


@pytest.mark.parametrize("status", [400, 403, 404, 500])
def test_other_refusals_and_keys_that_are_not_in_the_environment(project, model_server, status):
    key = "given-in-code-77aa01"
    model_server.script = lambda _: Refuse(
        status, f"bad key {key}" * 9, {"x-should-retry": "false"}
    )
    with inside(project):
        grader = get_model(JUDGE, api_key=key, memoize=False)
    run = judge(project.quiz(1, JUDGED), grader, max_retries=0)
    assert "bad key [secret" in attempts(run)[0].why["judged"]
    assert key not in project.stored_text()


def test_a_key_in_a_systems_exception_or_reply_is_not_stored(project):
    project.quiz(2).env["SHOP_TOKEN"] = "tok/9f8e7d6c5b"
    project.write(
        "shop.py",
        """
        import os
        def answer(question):
            token = os.environ["SHOP_TOKEN"]
            if question == "q0":
                raise PermissionError(f"refused {token}")
            return {"answer": token, "context": [token], "tool_calls": [{"auth": token}]}
        """,
    )
    failure = attempts(evaluate(project))[0].failure
    assert failure.startswith("PermissionError: refused [secret SHOP_TOKEN]")
    assert "9f8e7d6c5b" not in project.stored_text()


def test_a_secret_is_found_as_json_and_urls_spell_it():
    secret = 'a/b c"d+e=12'
    redact = Redactor({"KEY": secret})
    spellings = [secret, quote(secret, safe=""), json.dumps(secret)[1:-1]]
    assert redact(spellings) == ["[secret KEY]"] * 3
