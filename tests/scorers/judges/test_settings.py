"""What a judge is sent and shown, against a scripted model behind a socket."""

import json
from types import SimpleNamespace

import anyio
import pytest

from evaltasks import Case, relevance
from evaltasks.calls.session import Judging, new_session, using
from evaltasks.common.errors import UserError
from evaltasks.common.policy import Policy
from evaltasks.dataset.row import Expected
from evaltasks.scorers.judges.ask import Judge
from evaltasks.scorers.judges.form import scale_form
from evaltasks.scorers.judges.role import Role, parse_role
from evaltasks.scorers.judges.rubric import SHIPPED, read_rubric
from evaltasks.scorers.judges.scorers import criteria
from evaltasks.scorers.wrapper import measure_of
from tests.calls.in_process import inside
from tests.support.model_server import GRADER, JUDGE, ModelServer, Refuse, Say, quoted

FIVE = '{"reason": "so", "score": 5}'


@pytest.fixture
def ask(project, model_server):
    """Scores cases in one session, without the cost of an eval."""
    project.quiz(1)
    model_server.script = lambda _: FIVE

    def outcomes(cases=1, scorer=relevance, model="judge", policy=None, **settings):
        if isinstance(cases, int):
            cases = [Case("q", f"answer {number}") for number in range(cases)]
        # Inspect keeps a model by its name and arguments, and each test has a server of its own.
        role = {"model": f"openai-api/loop/{model}"}
        role["model_args"] = {"base_url": project.env["LOOP_BASE_URL"], "memoize": False}
        session = new_session(project.root, policy or Policy(), Judging(grader=json.dumps(role)))

        async def each():
            return [await measure(case) for case in cases]

        with inside(project), using(session):
            measure = measure_of(scorer(**settings))
            return anyio.run(each)

    return outcomes


def sent(request):
    names = ("response_format", "temperature", "max_tokens", "max_completion_tokens")
    return [name for name in names if name in request]


@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        (["response_format"], ["temperature", "max_tokens"]),
        (["temperature"], ["response_format", "max_tokens"]),
        (["max_tokens", "temperature"], ["response_format", "max_completion_tokens"]),
    ],
)
def test_a_refused_setting_is_found_whatever_the_wording(ask, model_server, refused, kept):
    model_server.script = lambda one: Refuse(400, "Hayır.") if one.keys() & refused else FIVE
    assert [one.value for one in ask(3)] == [1, 1, 1]
    assert [sent(request) for request in model_server.requests[-3:]] == [kept] * 3


def test_a_declared_setting_is_never_dropped(ask, model_server):
    model_server.script = lambda one: Refuse(400, "Too warm.") if "temperature" in one else FIVE
    outcomes = ask(30, temperature=0.7)
    assert {one.value for one in outcomes} == {None}
    assert "Too warm." in outcomes[0].explanation and "not asked" in outcomes[-1].explanation


@pytest.mark.parametrize(
    ("model", "settings", "request_has"),
    [
        ("llama3", {}, (0, 2048, None)),
        ("Qwen3-8B", {}, (0.6, 16384, None)),
        ("gemini-3-pro", {}, (None, 16384, None)),
        ("custom", {"reasoning_effort": "low"}, (None, 16384, "low")),
        ("qwen3", {"temperature": 0.2, "max_tokens": 900}, (0.2, 900, None)),
        ("qwen3", {"policy": Policy(budget={"tokens": 9000})}, (0.6, 2048, None)),
    ],
)
def test_a_reasoning_model_gets_room(ask, model_server, model, settings, request_has):
    ask(model=model, **settings)
    (request,) = model_server.requests
    assert tuple(map(request.get, ("temperature", "max_tokens", "reasoning_effort"))) == request_has


@pytest.mark.parametrize("cut_off", ["<think>Let me see", ""])
def test_a_model_that_turns_out_to_reason_is_given_room_from_then_on(ask, model_server, cut_off):
    model_server.script = lambda one: Say(cut_off, "length") if one["max_tokens"] < 5000 else FIVE
    assert [(one.value, one.usage.calls) for one in ask(2)] == [(1, 2), (1, 1)]


def test_a_server_with_less_room_gets_the_short_limit(ask, model_server):
    def small(request):
        limit = request.get("max_tokens") or request["max_completion_tokens"]
        return Refuse(400) if limit > 4096 else FIVE

    model_server.script = small
    assert [one.value for one in ask(2, model="qwen3")] == [1, 1]
    assert model_server.requests[-1]["max_tokens"] == 2048


def test_a_stub_does_not_fill_the_cache_for_the_real_judge(ask, project, model_server):
    real_url = project.env["LOOP_BASE_URL"]
    with ModelServer() as stub:
        stub.script = lambda _: '{"score": 1}'
        project.env["LOOP_BASE_URL"] = f"{stub.url}/v1"
        assert ask()[0].value == 0
        stub.shutdown()
    project.env["LOOP_BASE_URL"] = real_url
    assert [ask()[0].value, ask()[0].value, len(model_server.requests)] == [1, 1, 1]


@pytest.mark.parametrize(
    ("address", "key", "served"),
    [
        ("http://127.0.0.1:1/v1", "a-key", True),
        ("https://judge.example/v1", "a-key", False),
        ("https://judge.example/v1", None, True),
        (None, None, True),
    ],
)
def test_a_stubs_verdict_in_a_baseline_is_not_a_hosted_judges(ask, project, address, key, served):
    verdict = ask()[0].verdict
    known = {verdict.key: verdict}
    del project.env["LOOP_BASE_URL"], project.env["LOOP_API_KEY"]
    given = {"LOOP_BASE_URL": address, "LOOP_API_KEY": key}
    project.env |= {name: value for name, value in given.items() if value}
    with inside(project):
        rubric = read_rubric(SHIPPED / "relevance.md")
        judge = Judge(rubric, scale_form(1, 5), Role(JUDGE, model_args={"memoize": False}))
        # Only looked up: nothing is sent to these addresses.
        found = judge._known(verdict.key.removesuffix("@local"), SimpleNamespace(verdicts=known))
    assert found == (verdict if served else None)


def test_a_key_is_needed_only_for_a_missing_verdict(ask, project):
    ask()
    del project.env["LOOP_API_KEY"]
    known, missing = ask(2)
    assert known.value == 1 and "set LOOP_API_KEY" in missing.fault


@pytest.mark.slow
def test_a_role_with_settings_on_the_command_line(project, model_server):
    model_server.script = lambda _: FIVE
    role = "grader={model: openai-api/loop/judge, reasoning-effort: high, max_tokens: 9000}"
    project.quiz(2, 'relevance(seed=3, sees=["reference"])')
    project.evaltasks("run", "--model-role", role).expect(2, "no baseline")
    project.evaltasks("baseline").expect(0)
    request = model_server.take_requests()[0]
    assert [request[key] for key in ("reasoning_effort", "max_tokens", "seed")] == ["high", 9000, 3]
    del project.env["LOOP_API_KEY"]
    project.evaltasks("run", "--model-role", role).expect(0)
    project.evaltasks("run", *GRADER).expect(2, "LOOP_API_KEY")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: parse_role("{model: a/b, reasoning: low}"), "did you mean reasoning_"),
        (lambda: parse_role("{model: a/b"), "should look like"),
        (lambda: parse_role("{model: a/b, max-tokens: many}"), "max_tokens: should be"),
        (lambda: relevance(temprature=1), "did you mean temperature"),
        (lambda: relevance(reasoning_effort="hard"), "relevance: reasoning_effort: should be"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(make, message):
    with pytest.raises(UserError, match=message):
        make()


def calling(name, call_id):
    call = {"id": call_id, "function": {"name": name, "arguments": '{"id": 7}'}}
    transcript = [
        {"role": "user", "content": "q"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "ok", "tool_call_id": call_id},
    ]
    return Case("q", "Done.", tool_calls=[call], transcript=transcript)


@pytest.mark.parametrize("sees", ["tool_calls", "transcript"])
def test_another_tool_call_is_judged_again_but_a_new_id_is_not(ask, model_server, sees):
    cases = [calling("find", "a"), calling("find", "b"), calling("delete_account", "a")]
    assert [one.usage.calls for one in ask(cases, sees=[sees])] == [1, 0, 1]
    assert "delete_account" in quoted(model_server.requests[-1], sees)


def test_a_judge_sees_the_variables(ask, model_server):
    ask([Case("q", "a", vars={"plan": plan}) for plan in ("free", "pro")])
    shown = [quoted(request, "variables") for request in model_server.requests]
    assert shown == ['{"plan": "free"}', '{"plan": "pro"}']


def test_criteria_are_judged_in_one_call_a_row(ask, model_server):
    reply = {"criterion_1": "met", "reason_2": "It says Monday.", "criterion_2": "unmet"}
    model_server.script = lambda _: json.dumps(reply)
    rows = [["Is polite.", "Promises no date."], ["A.", "B.", "C."], []]
    cases = [Case("q", "Monday, thanks.", Expected(criteria=one)) for one in rows]
    two, three, none, again = ask([*cases, cases[0]], criteria)
    assert (two.value, two.explanation) == (0.5, "not met: Promises no date. (It says Monday.)")
    assert (three.value, three.explanation) == (
        None,
        "no verdict: the reply has no criterion_3 field",
    )
    assert (none.applicable, again.value, len(model_server.requests)) == (False, 0.5, 2)
    assert quoted(model_server.requests[0], "criteria") == "1. Is polite.\n2. Promises no date."


def test_keys_and_definitions_are_those_that_stored_verdicts_have(ask):
    (outcome,) = ask([Case("q", "a")], model="qwen3")
    assert outcome.verdict.key == "f5b466a287da53ea869c2f8c@local"
