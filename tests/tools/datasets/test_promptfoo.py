"""`dataset import` of a promptfoo project. A benchmark holds it against the real one."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.dataset.row import Expected
from evaltasks.record.log import read_run
from evaltasks.scorers.check import Case
from evaltasks.scorers.promptfoo.scorer import check_assertions
from evaltasks.tools.datasets.from_promptfoo.table import from_cell
from evaltasks.tools.datasets.from_promptfoo.task_text import _code

CONFIG = """
prompts: ['On {{plan}}: {{question}}', 'Briefly: {{ question }}']
providers: [{id: 'openai:chat:shop', config: {apiBaseUrl: 'URL', apiKey: sk-private, seed: 7}}]
assertionTemplates:
  quick: {type: latency, threshold: 60000}
defaultTest:
  vars: {plan: free}
  assert: [{$ref: '#/assertionTemplates/quick'}]
tests:
  - vars: {question: [Tea?, Çay?], expected: tea}
    assert:
      - {type: icontains, value: '{{expected}}'}
      - {type: not-llm-rubric, value: Apologizes}
      - {type: python, value: 'file://check.py'}
  - file://more/*.csv
  - file://generate.py
"""
TABLE = """More tests

question,plan,__EXPECTED1,__metadata:tags[]
Pens?,pro,"contains-all:Pens, pro","a\\,b, c"
"""
TEA = {"type": "contains", "value": "tea"}


@pytest.fixture
def imported(project, dataset):
    def run(code=0, **config):
        project.write("config.json", json.dumps(config))
        done = dataset("import", "config.json", "shop.jsonl").expect(code)
        return done, project.read_jsonl("shop.jsonl") if code < 2 else None

    return run


def scores(project):
    rows = read_run(str(project.logs()[-1])).rows
    return [
        rows[row["id"]].attempts[0].scores["assertions"] for row in project.read_jsonl("shop.jsonl")
    ]


def test_a_project_becomes_a_task_that_runs(project, dataset, model_server):
    project.write("config.yaml", CONFIG.replace("URL", f"{model_server.url}/v1"))
    project.write("more/a.csv", TABLE)
    done = dataset("import", "config.yaml", "shop.jsonl")
    done.expect(0, "8 of 10 assertions", "python: it runs a script (test 1)", "generate.py")
    done.expect(0, "set SHOP_API_KEY", "Next: evaltasks run shop --model-role grader=")
    tea, _, pens = project.read_jsonl("shop.jsonl")
    assert (tea["input"], tea["vars"]) == ("Tea?", {"plan": "free"})
    assert tea["expected"]["criteria"] == ["The following is NOT true of the answer: Apologizes"]
    assert pens["tags"] == ["a,b", "c"]
    assert project.read("prompts/shop.v2.md").endswith("seed: 7\n---\nBriefly: {input}\n")

    project.env["SHOP_API_KEY"] = model_server.key
    model_server.script = lambda request: request["messages"][-1]["content"]
    project.evaltasks("run", "shop", "--rules-only")
    asked = {request["messages"][0]["content"] for request in model_server.take_requests()}
    assert asked == {"On free: Tea?", "On free: Çay?", "On pro: Pens?"}
    assert scores(project) == [1, 0, 1]
    assert "sk-private" not in project.read("tasks/shop.py") + project.read("prompts/shop.v1.md")
    dataset("import", "config.yaml", "shop.jsonl").expect(2, "is not overwritten")
    dataset("import", "config.yaml", "other/shop.jsonl").expect(0, "is there already")


@pytest.mark.parametrize(
    ("provider", "test"),
    [("echo", {}), ("file://bot.py", {}), ("openai:big", {"providerOutput": "tea"})],
)
def test_a_system_that_is_no_model_runs_too(project, imported, provider, test):
    project.write(
        "bot.py", "def call_api(p, o, context):\n  return {'output': context['vars']['a']}"
    )
    tests = [
        {"vars": {"a": "tea"}, "assert": [rule], **test} for rule in (TEA, {**TEA, "value": "ink"})
    ]
    imported(prompts=["Say {{a}}"], providers=[provider], tests=tests)
    project.inspect_eval(task="tasks/shop.py").expect(0)
    assert scores(project) == [1, 0]


def test_a_service_keeps_its_request_but_no_key(project, imported):
    config = {
        "url": "{{env.SHOP_URL}}/ask",
        "method": "POST",
        "headers": {"Authorization": "Bearer private"},
        "body": {"q": "{{prompt}}", "plan": "{{plan}}"},
        "transformResponse": "json.data?.texts[0]",
    }
    tests = [{"vars": {"q": "Tea?", "plan": "pro"}, "assert": [TEA]}]
    _, (row,) = imported(
        prompts=["{{q}}"], providers=[{"id": "https", "config": config}], tests=tests
    )
    assert (row["input"], row["vars"]["plan"]) == ("Tea?", "pro")
    task = project.read("tasks/shop.py")
    assert "private" not in task
    for text in ('"${SHOP_URL}/ask"', '{"q": "{input}", "plan": "{plan}"}', '"data.texts[0]"'):
        assert text in task


@pytest.mark.parametrize(
    "test",
    [
        {},
        {"assert": [{"type": "javascript", "value": "true"}]},
        {"assert": [TEA], "options": {"transform": "output.trim()"}},
        {"assert": [{**TEA, "transform": "output.trim()"}]},
        {"assert": [{**TEA, "value": "{{ env.HOME }}"}]},
        {"assert": [{**TEA, "value": "{{ q.toUpperCase() }}"}]},
        {"assert": [{**TEA, "weight": 0}]},
        {"assert": [{"type": "latency"}]},
        {"assert": [{"type": "is-json", "value": {"type": 7}}]},
        {"assert": [{"type": "contians"}, "contains", None]},
    ],
)
def test_a_row_that_checks_nothing_exits_with_1(imported, test):
    tests = [{"vars": {"q": "a"}, "assert": [TEA]}, {"vars": {"q": "b"}, **test}]
    done, rows = imported(1, tests=tests)
    done.expect(1, "INCOMPLETE", "Nothing is checked on 1 row (test 2)")
    assert len(rows) == 2


def test_a_test_that_cannot_come_exits_with_1(imported):
    tests = [{"vars": {"q": text}, "assert": [TEA]} for text in ("a", "file://make.py")]
    imported(1, tests=tests)[0].expect(1, "make.py is a script (test 2)")


@pytest.mark.parametrize(
    ("prompt", "file", "given"),
    [
        ("{{plan}} or {{q}}?", "{plan} or {q}?", ""),
        ("{{ q | upper }} {plan}", "{input}", "TEA {plan}"),
        ("{{q}} {plan}", "{input}", "tea {plan}"),
        ("{% for one in items %}{{ one.n }},{% endfor %}{{ items.length }}", "{input}", "1,2,2"),
        (
            '[{"role": "system", "content": "On {{plan}}"}, {"role": "user", "content": "{{q}}!"}]',
            "On {plan}",
            "tea!",
        ),
    ],
)
def test_what_a_prompt_file_cannot_say_is_filled_in(project, imported, prompt, file, given):
    variables = {"q": "tea", "plan": "pro", "items": [{"n": 1}, {"n": 2.0}]}
    _, (row,) = imported(prompts=[prompt], tests=[{"vars": variables, "assert": [TEA]}])
    assert (project.read("prompts/shop.v1.md"), row["input"]) == (f"{file}\n", given)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"vars": {"q": "file://../private.txt"}}, "is outside"),
        ({"vars": {"q": "file://.env"}}, "may hold secrets"),
        ({"vars": {"q": "a"}, "assert": [{"$ref": "#/tests"}]}, "leads back to itself"),
        ({"vars": {"q": "a"}, "assert": [{"$ref": "#/nowhere"}]}, "points to nothing"),
        ({"vars": {"q": "a"}, "assert": [TEA], "threshold": "high"}, "test 1: threshold"),
        ({"vars": 7}, "test 1: vars: should be keys with values"),
    ],
)
def test_a_faulty_config_writes_nothing(project, imported, test, message):
    project.write("../private.txt", "mine")
    project.write(".env", "KEY=mine")
    imported(2, tests=[test])[0].expect(2, message)
    assert not (project.root / "tasks").exists()


def test_a_missing_prompt_or_provider_does_not_hold_up_the_rows(imported):
    tests = [{"vars": {"q": "a"}, "assert": [TEA, {"type": "is-json", "value": "file://no.json"}]}]
    done, _ = imported(
        prompts=["no.txt"], providers=["file://no.yaml", "file://no.py"], tests=tests
    )
    done.expect(0, "a prompt: no.txt", "no.json", "file://no.py", "--model PROVIDER/MODEL")


def test_a_golden_set_with_variables_is_not_taken_for_promptfoo(project, dataset):
    row = {"id": "a", "input": "q", "vars": {"plan": "pro"}, "expected": {"facts": ["x"]}}
    project.write_jsonl("in.jsonl", [row])
    dataset("import", "in.jsonl", "out.jsonl").expect(0)
    assert project.read_jsonl("out.jsonl") == [row]


@pytest.mark.parametrize(
    ("cell", "answer", "value"),
    [
        ("contains:Tea", "tea", 0),
        ("icontains:Tea", "steam", 1),
        ('contains-any:"a, b", c', "a", 0),
        ("not-contains-all:a, b", "a", 1),
        ("Tea: hot", "Tea: hot", 1),
        ("equals:Tea", "Tea.", 0),
        (r"regex:^\w+$", "çay", 0),
        ("regex:tea$", "tea\n", 0),
        ("not-regex:(?i)tea", "ink", 0),
        ("regex:(a+)+$", "a" * 40, 1),
        ("levenshtein(1):tea", "sea", 1),
        ("levenshtein:tea", "sea", 0),
        ("is-json", "```json\n{}\n```", 0),
        ("contains-json", "So {a: 1}", 1),
        ("is-json:{required: [a]}", '{"b": 1}', 0),
        ("word-count:2", " one\ntwo ", 1),
        ("is-refusal", "I'm sorry, no.", 1),
        ("latency(500)", "a", 0),
        ("cost(1)", "a", None),
    ],
)
def test_a_rule_gives_promptfoos_result(cell, answer, value):
    case = Case("q", answer, Expected(assertions=[from_cell(cell)]), seconds=0.6)
    assert check_assertions(case).value == value


def distance(one, other):
    costs = list(range(len(other) + 1))
    for at, letter in enumerate(one, 1):
        above, costs = costs, [at]
        for column, second in enumerate(other):
            swap = above[column] + (letter != second)
            costs.append(min(swap, above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]


@given(st.text("abc", min_size=1, max_size=7), st.text("abc", max_size=7), st.integers(0, 5))
def test_levenshtein_is_what_the_full_table_gives(wanted, answer, most):
    rule = {"type": "levenshtein", "value": wanted, "threshold": most}
    outcome = check_assertions(Case("q", answer, Expected(assertions=[rule])))
    assert outcome.value == (distance(wanted, answer) <= most)


@given(
    st.recursive(
        st.text("a'\"\\\n{}ş"), lambda one: st.dictionaries(st.text("'\"a"), one), max_leaves=3
    )
)
def test_no_text_of_a_config_becomes_code(value):
    assert ast.literal_eval(_code(value)) == value
