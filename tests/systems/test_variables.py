"""A row's variables reach every kind of system as text, and what is expected reaches none."""

import json
import sys
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.calls.budget import RunFault
from evaltasks.systems.placeholders import check_placeholders, fill, fill_json
from tests.calls.in_process import attempts, evaluate
from tests.systems.shop_service import ShopService

AWKWARD = 'a/b?c=d&e+f#%20 "İ" {input} {locale} ${HOME} $(id); \r\nX-Admin: 1'
ROW = {
    "id": "a",
    "input": "Refund?",
    "vars": {"plan": AWKWARD, "seats": 3},
    "expected": {"facts": ["right"], "reference": "the hidden reference"},
}


@pytest.fixture
def service(project):
    with ShopService() as server:
        project.env["SHOP_URL"] = server.url
        yield server


def ask(project, solver, rows=(ROW,), **options):
    project.write_jsonl("rows.jsonl", rows)
    project.task(solver=solver)
    return evaluate(project, **options)


def test_a_function_gets_them_by_name_and_cannot_change_them_for_the_next_epoch(project):
    project.write(
        "shop.py",
        """
        def answer(*given, items, **others):
            items.append("mine")
            return repr((given, items, others))
        """,
    )
    rows = [ROW | {"vars": {"items": [1], "plan": "free"}}, {"id": "b", "input": {"items": []}}]
    run = ask(project, 'python_system("shop:answer")', rows, epochs=2)
    assert {one.answer for one in run.rows["a"].attempts} == {
        "(('Refund?',), [1, 'mine'], {'plan': 'free'})"
    }
    assert run.rows["b"].attempts[0].answer == "((), ['mine'], {})"


def test_a_function_that_does_not_take_one_is_an_error_and_no_regression(project):
    project.write("shop.py", "def answer(question): return 'right'")
    project.write_jsonl("rows.jsonl", [ROW])
    project.task(solver='python_system("shop:answer")')
    project.evaltasks("run").expect(2, "cannot be called as (input, plan=, seats=)")


def test_a_service_gets_them_beside_the_input(project, service):
    ask(project, 'http_system("${SHOP_URL}")')
    assert service.asked[0].body == {"input": "Refund?", "vars": ROW["vars"]}


def test_in_a_url_a_header_and_a_body_each_stays_text(project, service):
    ask(
        project,
        'http_system("${SHOP_URL}/{plan}/ask?plan={plan}&n={seats}", headers={"X-Plan": "{plan}", '
        '"Cookie": "plan={plan}"}, body={"q": "{input} on {plan}", "n": "{seats}"})',
    )
    (asked,) = service.asked
    url = urlsplit(asked.path)
    assert [unquote(part) for part in url.path.split("/")] == ["", AWKWARD, "ask"]
    assert parse_qs(url.query) == {"plan": [AWKWARD], "n": ["3"]}
    assert "X-Admin" not in asked.headers and "%0D%0AX-Admin" in asked.headers["X-Plan"]
    assert ";" not in asked.headers["Cookie"]
    assert asked.body == {"q": f"Refund? on {AWKWARD}", "n": 3}


def test_a_variable_cannot_climb_a_urls_path(project, service):
    run = ask(project, 'http_system("${SHOP_URL}/a/{plan}/b")', [ROW | {"vars": {"plan": ".."}}])
    assert "cannot hold as text" in attempts(run)[0].failure and not service.asked


def test_a_program_gets_one_as_one_argument_and_never_as_an_option(project):
    project.write("bot.py", "import json, sys; print(json.dumps([sys.argv[1:], input()]))")
    rows = [ROW | {"vars": {"plan": AWKWARD}}, ROW | {"id": "b", "vars": {"plan": "--delete"}}]
    run = ask(project, f'command_system([{sys.executable!r}, "bot.py", "{{plan}}"])', rows)
    assert json.loads(attempts(run)[0].answer) == [[AWKWARD], "Refund?"]
    assert "would be read as an option" in attempts(run)[1].failure


def test_a_variable_is_never_put_into_a_script(project):
    row = ROW | {"vars": {"plan": "; touch ran"}}
    run = ask(project, 'command_system(["sh", "-c", "echo {plan}"])', [row])
    assert "would run as code" in attempts(run)[0].failure
    assert not (project.root / "ran").exists()


def test_a_prompt_and_its_retriever_get_them(project, model_server):
    model_server.script = lambda request: "right"
    project.write("prompt.md", "Plan {plan}. {context} {input}")
    project.write("shop.py", "def find(question, seats): return [f'{seats} seats.']")
    ask(project, 'prompt_system("prompt.md", "shop:find")', model="openai-api/loop/bot")
    assert model_server.requests[0]["messages"][0]["content"] == f"Plan {AWKWARD}. 3 seats. Refund?"


def test_a_column_that_is_no_variable_is_an_error_before_the_first_call(project, service):
    project.write_jsonl("rows.jsonl", [{"input": f"q{i}", "plan": "free"} for i in range(5)])
    project.task("max_length(9)", 'http_system("${SHOP_URL}", body={"q": "{input} ({Plan})"})')
    project.evaltasks("run").expect(2, "{Plan} is not filled in", 'vars=["plan"]')
    project.evaltasks("baseline").expect(2)
    assert not service.asked


@pytest.mark.parametrize(
    ("name", "required", "message"),
    [
        ("Plan", False, "did you mean {plan}"),
        ("region", False, 'vars=["region"]'),
        ("expected", False, "never sees what is expected"),
        ("expected.facts", False, "never sees what is expected"),
        ("user.age", False, "This row has {input}, {messages}, {plan}, {user}"),
        ("inptu", True, "This row has {input}"),
        ("print", False, None),
        ("user.name", True, None),
    ],
)
def test_which_placeholders_are_mistakes(name, required, message):
    given = ([name], {"plan": "free", "user": {"name": "A"}}, ["region", "expected"])
    if message is None:
        check_placeholders(*given, [name] * required)
    else:
        with pytest.raises(RunFault) as raised:
            check_placeholders(*given, [name] * required)
        assert message in str(raised.value)


@pytest.mark.parametrize(
    "options", ['"${SHOP_URL}/{tenant}"', '"${SHOP_URL}", body={"q": "{input}", "p": "{plna}"}']
)
def test_a_typo_is_not_sent_as_it_stands(project, service, options):
    run = ask(project, f"http_system({options})")
    assert "is not filled in" in attempts(run)[0].failure and not service.asked


@given(st.text(), st.text())
def test_a_value_is_never_read_as_a_placeholder(one, other):
    values = {"a": one + "{b}", "b": other}
    assert fill("{a}|{{ b }}|{c}", values) == f"{one}{{b}}|{other}|{{c}}"
    assert fill_json({"k": ["{a}"]}, values) == {"k": [values["a"]]}


def test_no_turn_shows_the_system_what_is_expected(project, service):
    turns = [{"input": "And?", "expected": {"facts": ["hidden fact"]}}, "Bye"]
    body = '{"all": ["{input}", "{messages}", "{vars}", "{message}", "{conversation_id}"]}'
    solver = f'conversation(http_system("${{SHOP_URL}}", body={body}))'
    ask(project, solver, [ROW | {"turns": turns, "goal": "hidden goal"}])
    assert len(service.asked) == 3 and "hidden" not in repr(service.asked)
    assert len({one.body["all"][-1] for one in service.asked}) == 1
