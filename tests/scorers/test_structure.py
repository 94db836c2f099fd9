import json

import pytest

from evaltasks import json_schema
from evaltasks.common.errors import UserError
from evaltasks.dataset.row import Expected
from evaltasks.scorers.check import Case
from evaltasks.scorers.tools import check_tool_calls
from evaltasks.scorers.wrapper import measure_of
from tests.calls.in_process import evaluate, inside, scores
from tests.systems.shop_service import ShopService

SCHEMA = {
    "type": "object",
    "required": ["days"],
    "properties": {"days": {"type": "number"}, "from": {"format": "date"}},
}
FENCED = '```json\n{"days": 14}\n```'


def outcome(answer, schema=SCHEMA, **options):
    return measure_of(json_schema(schema, **options)).check(Case("?", answer))


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (' {"days": 14}\n', "valid"),
        ('{"days": "14"}', "$.days: '14' is not of type 'number'"),
        ('{"days": "a@example.com"}', "$.days: '[email]' is not"),
        ('{"days": 1, "from": "Monday"}', "is not a 'date'"),
        ("{}", "'days' is a required property"),
        ('{"days": NaN}', "not JSON"),
        ('Sure! {"days": 14}', "not JSON"),
        (FENCED, "code fence"),
        ("", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
    ],
)
def test_json_schema(answer, why):
    found = outcome(answer)
    assert why in found.explanation and found.value == (why == "valid")


@pytest.mark.parametrize(
    "fence",
    [
        "```json\n{}\n```",
        "```json\r\n{}\r\n```",
        "```JSON \n{}```",
        "```json {}```",
        "~~~\n{}\n~~~",
    ],
)
def test_a_fence_can_be_allowed(fence):
    assert [outcome(fence, {}, allow_fence=one).value for one in (True, False)] == [1, 0]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", "2027-01-05T08:00:00Z", "soon"),
        ("time", "08:00:00+03:00", "25:00:00Z"),
        ("duration", "P3DT4H", "3 days"),
        ("uri", "https://shop.example/a?b=1", "the shop"),
        ("iri", "https://shop.example/ışık", "the shop"),
        ("iri-reference", "/ışık", "the shop"),
        ("hostname", "shop.example", "the shop"),
        ("email", "ann@shop.example", "ask us @ the shop"),
        ("uuid", "550e8400-e29b-41d4-a716-446655440000", "7"),
    ],
)
@pytest.mark.parametrize("draft", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
def test_formats_are_checked(name, good, bad, draft):
    values = [outcome(json.dumps(one), {"format": name, **draft}).value for one in (good, bad, 7)]
    assert values == [1, 0, 1]


def test_a_schema_file_and_its_faults(project):
    with inside(project):
        project.write("schema.json", "\ufeff" + json.dumps(SCHEMA))
        assert [outcome(text, "schema.json").value for text in ('{"days": 1}', "{}")] == [1, 0]
        project.write("schema.json", '{\n"type": }')
        with pytest.raises(UserError, match=r"schema\.json, line 2: not JSON"):
            json_schema("schema.json")
        with pytest.raises(UserError, match=r"wrong at \$\.type"):
            json_schema({"type": "text"})


def test_a_remote_reference_is_unscored_and_never_fetched():
    with ShopService() as service:
        assert outcome("{}", {"$ref": f"{service.url}/schema.json"}).value is None
        assert service.asked == []


FIND = {"name": "find", "arguments": {"order": 7, "all": True}}


@pytest.mark.parametrize(
    ("expected", "made", "value"),
    [
        ([FIND], [{"function": {"name": "find", "arguments": '{"all": true, "order": 7.0}'}}], 1),
        ([FIND], [{"type": "tool_use", "name": "find", "input": FIND["arguments"]}], 1),
        (json.dumps([FIND]), [{"name": "find", "args": FIND["arguments"]}], 1),
        ("find", [FIND], 1),
        (["find", FIND], [FIND, {"name": "find", "arguments": {}}], 1),
        (["refund", "find"], [FIND, "refund"], 1),
        ([], [], 1),
        ([], [FIND], 0),
        ([FIND], [], 0),
        ([FIND], [FIND, FIND], 0),
        ([FIND], [{"name": "find", "arguments": {"order": 7, "all": 1}}], 0),
        ([FIND], [{"name": "find", "arguments": {"order": 7, "all": True, "force": True}}], 0),
        ([FIND], [{"name": "find", "arguments": '{"order": 7'}], 0),
        ([{"tool": "find"}], [FIND], None),
    ],
)
def test_tool_calls(expected, made, value):
    found = check_tool_calls(Case("?", "", Expected(tool_calls=expected), tool_calls=made))
    assert found.applicable and found.value == value


def test_order_counts_when_asked_and_a_row_without_calls_is_not_applicable():
    case = Case("?", "", Expected(tool_calls=["refund", "find"]), tool_calls=[FIND, "refund"])
    assert (
        check_tool_calls(case, ordered=True).explanation
        == "called in the wrong order: find, refund"
    )
    assert not check_tool_calls(Case("?", "", tool_calls=[FIND])).applicable


def test_the_scorers_work_in_an_eval(project):
    expected = [{"tool_calls": [FIND]}, {"tool_calls": []}, {"refuse": True}]
    project.quiz(3, f"json_schema({SCHEMA}), tool_calls(), refusal(), pii_leak()")
    rows = ({"id": n, "input": f"q{n}", "expected": one} for n, one in enumerate(expected))
    project.write_jsonl("rows.jsonl", rows)
    called = {"answer": '{"days": 1}', "tool_calls": [FIND]}
    project.answer([called, called, "I can't help with that."])
    run = evaluate(project)
    assert {name: scores(run, name) for name in run.measured} == {
        "json_schema": [1, 1, 0],
        "tool_calls": [1, 0, "n/a"],
        "refusal": [1, 1, 1],
        "pii_leak": [1, 1, 1],
    }
