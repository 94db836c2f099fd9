"""The budget, and prices."""

import time

import anyio
import pytest

from evaltasks.calls.prices import cost
from evaltasks.common.policy import Price
from tests.calls.in_process import evaluate, judge, scores
from tests.support.model_server import GRADER, JUDGE, Refuse, judge_by_keyword

JUDGED = 'rubric_judge("rubric.md")'
ALL_AT_ONCE = {"max_samples": 64, "max_connections": 64}
# Counts its calls in a file, and fails the first `failures` of them.
PAID_SYSTEM = """
import asyncio, pathlib
calls = pathlib.Path(__file__).with_name("calls.txt")

async def answer(question):
    with calls.open("a") as file:
        file.write("x")
    number = calls.stat().st_size
    await asyncio.sleep(0.05)
    if number <= {failures}:
        raise RuntimeError("not up yet")
    return dict(answer="right", cost={cost})
"""


def slowly(request):
    time.sleep(0.2)
    return judge_by_keyword(request)


@pytest.mark.slow
def test_a_cap_holds_under_inspect_eval_gates_as_error_and_a_rerun_goes_on(project, model_server):
    project.quiz(64, JUDGED).write("evaltasks.yaml", "budget: {calls: 25}")
    model_server.script = slowly
    project.inspect_eval(*GRADER, "--max-samples", 64, "--max-connections", 64).expect(0)
    assert len(model_server.requests) == 25
    project.evaltasks("gate").expect(2, "budget of 25 calls was reached")

    assert judge(project, **ALL_AT_ONCE).faults
    assert len(model_server.requests) == 50
    run = judge(project, **ALL_AT_ONCE)
    assert (len(model_server.requests), run.faults, run.mean("judged")) == (64, [], 1)


@pytest.mark.parametrize(
    ("policy", "cap", "most_calls"),
    [
        ("budget: {tokens: 4000}", "4,000 tokens", 33),
        ("budget: {usd: 0.04}\nprices: {judge: {input: 10, output: 10}}", "$0.04", 33),
        # The default cap, with no `budget` in the policy.
        ("prices: {judge: {input: 1000, output: 1000}}", "$5", 41),
    ],
)
def test_tokens_and_dollars_are_capped(project, model_server, policy, cap, most_calls):
    project.quiz(64, JUDGED).write("evaltasks.yaml", policy)
    run = judge(project, **ALL_AT_ONCE)
    assert f"the budget of {cap} was reached" in run.faults[0]
    assert 0 < len(model_server.requests) == run.usage.calls <= most_calls


def test_system_and_judge_share_the_cap_and_nothing_is_paid_for_twice(project, model_server):
    project.quiz(10).write("prompt.md", "{input}")
    project.task(JUDGED, 'prompt_system("prompt.md")')
    project.write("evaltasks.yaml", "budget: {calls: 8}")
    model_server.script = lambda asked: (
        judge_by_keyword(asked) if asked["model"] == "judge" else f"right {time.time_ns()}"
    )
    runs = [judge(project, model="openai-api/loop/shop") for _ in range(3)]
    assert [(run.usage.calls, bool(run.faults)) for run in runs] == [
        (8, True),
        (8, True),
        (4, False),
    ]
    assert len(model_server.requests) == 20

    project.write("evaltasks.yaml", "")
    assert judge(project, model="openai-api/loop/shop").system_usage.calls == 10


def test_a_free_system_whose_answers_vary_still_gets_to_the_end(project, model_server):
    project.quiz(9, JUDGED).write("evaltasks.yaml", "budget: {calls: 3}")
    project.write("shop.py", "import uuid\ndef answer(q): return f'right {uuid.uuid4()}'")
    faults = [bool(judge(project, max_samples=1).faults) for _ in range(3)]
    assert (faults, len(model_server.requests)) == ([True, True, False], 9)


@pytest.mark.parametrize(
    ("budget", "failures", "calls"),
    [("calls: 25", 0, 25), ("usd: 1", 0, 10), ("usd: 1", 2, 12), ("", 0, 50)],
)
def test_a_system_that_reports_its_cost_is_capped_too(project, budget, failures, calls):
    project.quiz(64).write("evaltasks.yaml", f"budget: {{{budget}}}")
    project.write("shop.py", PAID_SYSTEM.format(cost=0.1, failures=failures))
    run = evaluate(project, **ALL_AT_ONCE)
    assert len(project.read("calls.txt")) == calls
    assert "was reached" in run.faults[0]
    assert run.usage.usd == pytest.approx(0.1 * (calls - failures))


def test_a_system_that_reports_no_cost_is_not_counted(project):
    project.quiz(8).write("evaltasks.yaml", "budget: {calls: 0}")
    project.write("shop.py", PAID_SYSTEM.format(cost=None, failures=0))
    run = evaluate(project)
    assert (run.faults, scores(run, "key_facts")) == ([], [1] * 8)


def test_a_model_with_no_price_is_counted_as_unpriced(project, model_server):
    usage = judge(project.quiz(2, JUDGED)).usage
    assert (usage.calls, usage.tokens, usage.usd, usage.unpriced) == (2, 240, 0, 2)


@pytest.mark.parametrize(
    "model",
    [
        "openai/gpt-4o-mini",
        "openai/azure/gpt-4o-mini",
        "openai-api/proxy/gpt-4o-mini",
        "openrouter/openai/gpt-4o-mini",
    ],
)
def test_a_known_model_has_its_list_price_behind_any_provider(model):
    assert cost(model, 10**6, 10**6, {}) == pytest.approx(0.15 + 0.60, rel=0.11)


def test_prices_of_cached_input_local_models_and_overrides():
    assert cost("openai/gpt-4o-mini", 10**6, 0, {}, cached=10**6) == pytest.approx(0.075)
    assert cost("anthropic/claude-sonnet-4-5", 1000, 1000, {}) == pytest.approx(0.018)
    assert cost("ollama/gpt-4o-mini", 10**6, 10**6, {}) == 0
    assert cost(JUDGE, 10, 10, {}) is None
    own = {"openai/gpt-4o-mini": Price(input=1, output=2)}
    assert cost("openai/gpt-4o-mini", 10**6, 10**6, own) == 3


def test_a_cloud_has_its_price_and_ollamas_is_not_free():
    on_bedrock = "anthropic/bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    assert cost(on_bedrock, 1000, 1000, {}) == pytest.approx(0.018, rel=0.11)
    assert {cost(f"ollama/{tag}", 1, 1, {}) for tag in ("gpt-oss:120b-cloud", "glm:cloud")} == {
        None
    }


@pytest.mark.parametrize("gateway", [False, True])
def test_a_free_first_reply_does_not_open_the_gates(project, gateway):
    project.quiz(17).write("shop.py", PAID_SYSTEM.format(cost="int(number > 1)", failures=0))
    project.task(solver=f'python_system("shop:answer", gateway={gateway})')
    run = evaluate(project, **ALL_AT_ONCE)
    assert ("$5 was reached" in run.faults[0], run.usage.usd) == (True, 5)


def test_a_judge_that_answers_500_is_asked_five_times(project, model_server, monkeypatch):
    monkeypatch.setattr("anyio.sleep", _without_long_waits(anyio.sleep))
    model_server.script = lambda _: Refuse(500)
    assert scores(judge(project.quiz(1, JUDGED)), "judged") == [None]
    assert len(model_server.requests) == 5


def _without_long_waits(sleep):
    return lambda seconds, *more: sleep(min(seconds, 0.01), *more)
