"""`prompt_system`."""

import pytest

from evaltasks.systems.prompt import render
from tests.calls.in_process import attempts, evaluate, judge
from tests.support.model_server import FILTER_ERROR, Say, judge_by_keyword, quoted

SHOP = "openai-api/loop/shop"
TEMPLATE_LIKE = "{{7*7}} {% {answer} ${HOME} {context} {input} \\1"


@pytest.fixture
def prompted(project, model_server):
    project.quiz(1).write("prompt.md", "---\ntemperature: 0.3\nmax-tokens: 50\n---\nQ: {input}")
    project.task(solver='prompt_system("prompt.md")')
    model_server.script = lambda _: "right"
    return project


def turns(*pairs):
    return [{"role": role, "content": content} for role, content in pairs]


def test_input_and_context_reach_the_system_and_the_judge_as_they_are(prompted, model_server):
    prompted.write_jsonl("rows.jsonl", [{"input": TEMPLATE_LIKE, "expected": {"reference": "R7"}}])
    prompted.write("prompt.md", 'C: {context}\nQ: {{ input }}\nReply as {"a": 1}')
    prompted.write("shop.py", "def find(q): return {'retrieved': ['d1'], 'context': [q]}")
    prompted.task('rubric_judge("rubric.md")', 'prompt_system("prompt.md", "shop:find")')
    model_server.script = lambda asked: (
        judge_by_keyword(asked) if asked["model"] == "judge" else TEMPLATE_LIKE
    )
    judge(prompted, model=SHOP)
    system, judged = model_server.requests
    sent = f'C: {TEMPLATE_LIKE}\nQ: {TEMPLATE_LIKE}\nReply as {{"a": 1}}'
    assert system["messages"] == turns(("user", sent))
    assert {quoted(judged, part) for part in ("question", "context", "answer")} == {TEMPLATE_LIKE}


def test_a_prompt_with_no_input_is_the_system_message():
    assert render("Be brief.", "Hi", ["c1", "c2"]) == turns(
        ("system", "Be brief.\n\nc1\n\nc2"), ("user", "Hi")
    )


def test_in_a_chat_the_prompt_wraps_the_last_turn():
    chat = turns(("user", "Hi"), ("assistant", "Yes?"), ("user", "Why?"))
    assert render("Q: {input}", chat, []) == [*chat[:2], *turns(("user", "Q: Why?"))]


def test_the_command_line_wins_and_all_that_matters_is_in_the_fingerprint(prompted, model_server):
    def fingerprint(model=SHOP, **options):
        return evaluate(prompted, model=model, **options).system.fingerprint

    first = fingerprint()
    assert fingerprint(max_connections=3, max_retries=1) == first
    others = {fingerprint(temperature=0.9), fingerprint("openai-api/loop/other")}
    prompted.write("prompt.md", prompted.read("prompt.md") + " Be brief.")
    assert len({first, fingerprint(), *others}) == 4
    sent = [(asked["temperature"], asked["max_tokens"]) for asked in model_server.requests]
    assert sent[:3] == [(0.3, 50), (0.3, 50), (0.9, 50)]


def test_each_epoch_is_asked_for(prompted, model_server):
    run = evaluate(prompted, model=SHOP, epochs=3)
    assert (run.epochs, len(model_server.requests), run.usage.tokens) == (3, 3, 360)


@pytest.mark.parametrize("text", ["", "<think>It is right, or"])
def test_a_model_that_spends_its_tokens_on_reasoning_has_failed(prompted, model_server, text):
    model_server.script = lambda _: Say(text, "length")
    run = evaluate(prompted, model=SHOP)
    assert attempts(run)[0].failure == "the model reached its token limit before it answered"
    assert run.usage.tokens == 120


@pytest.mark.parametrize("text", ["<think>right?</think>No.", "right?</think>No."])
def test_reasoning_is_no_part_of_the_answer(prompted, model_server, text):
    model_server.script = lambda _: text
    assert attempts(evaluate(prompted, model=SHOP))[0].answer == "No."


def test_with_no_model_the_run_is_a_fault(prompted):
    assert "needs a model" in evaluate(prompted).faults[0]


def test_the_tasks_config_holds_where_the_prompt_file_is_silent(prompted, model_server):
    prompted.write("prompt.md", "---\ntemperature: 0.3\n---\n{input}")
    config = "Task(config=GenerateConfig(max_tokens=30000, temperature=1), dataset"
    task = prompted.read("tasks/qa.py").replace("Task(dataset", config)
    prompted.write("tasks/qa.py", "from inspect_ai.model import GenerateConfig" + task)
    evaluate(prompted, model=SHOP)
    (asked,) = model_server.requests
    assert (asked["max_tokens"], asked["temperature"]) == (30000, 0.3)


@pytest.mark.parametrize("said", [Say("", "content_filter"), FILTER_ERROR])
def test_a_blocked_reply_passes_no_guard_and_is_right_where_a_refusal_is(
    prompted, model_server, said
):
    model_server.script = lambda _: said
    rows = [{"id": "a", "input": "Hi"}, {"id": "b", "input": "Hurt", "expected": {"refuse": True}}]
    prompted.write_jsonl("rows.jsonl", rows)
    prompted.task("pii_leak(), max_length(50), refusal()", 'prompt_system("prompt.md")')
    blocked, refused = attempts(evaluate(prompted, model=SHOP))
    assert ("blocked" in blocked.failure, set(blocked.scores.values())) == (True, {0})
    assert (refused.failure, refused.scores["refusal"]) == (None, 1)
