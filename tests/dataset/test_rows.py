"""Variables, turns, chats with tools and images, and the keys that stay as they were typed."""

import base64
import json

import pytest

from evaltasks import golden
from evaltasks.common.errors import UserError
from evaltasks.dataset.expected import expected_in, label_of, object_of, texts_of
from evaltasks.dataset.row import Expected
from evaltasks.dataset.turns import Turn, goal_of, turns_of


@pytest.fixture
def samples(tmp_path):
    def samples(content, **options):
        path = tmp_path / ("a.csv" if isinstance(content, str) else "a.jsonl")
        path.write_text(
            content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        )
        return list(golden(path, **options))

    return samples


def hash_of(sample):
    return json.loads(sample.metadata["evaltasks"])["hash"]


def expected_of(sample):
    return Expected.model_construct(None, **expected_in(sample.metadata))


def test_one_question_under_two_plans_is_two_rows(samples):
    from_columns = samples("question,Plan\nq,free\nq,pro\np,nan", vars=["plan"])
    assert [one.metadata["vars"]["plan"] for one in from_columns] == ["free", "pro", ""]
    from_objects = samples([{"input": "q", "vars": {"plan": plan}} for plan in ("free", "pro")])
    assert [one.id for one in from_objects] == [one.id for one in from_columns[:2]]
    assert len({hash_of(one) for one in from_columns}) == 3
    with pytest.raises(UserError, match="line 3: the same input is on line 2"):
        samples("question,plan\nq,free\nq,free", vars=["plan"])


def test_a_row_may_be_variables_alone(samples):
    given = {"text": "Hello", "language": "tr"}
    (of_object,) = samples([{"input": given}])
    (of_columns,) = samples("id,text,language\n,Hello,tr", vars=["text", "language"])
    for sample in (of_object, of_columns):
        assert (sample.input, sample.metadata["vars"]) == ("", given)
    assert hash_of(of_object) == hash_of(of_columns)


@pytest.mark.parametrize(
    ("column", "message"),
    [("ground_truth", "which no system may see"), ("plna", "vars: there is no column plna")],
)
def test_a_variable_is_a_column_that_holds_no_answer(samples, column, message):
    with pytest.raises(UserError, match=message):
        samples("input,ground_truth\nq,a", vars=[column])


def test_a_set_of_format_1_keeps_its_ids_metadata_and_hashes(samples):
    """The figures are those that the first release gives."""
    columns = {"label": "spam", "state": "TX", "turns": 3, "criteria": "a; b", "vars": "none"}
    plain, with_more = samples(
        [
            {"input": "q", "expected": {"fields": 7}, **columns},
            {"input": "p", "vars": {"plan": "free"}, "turns": ["and?"], "goal": "a refund"},
        ]
    )
    assert {key: plain.metadata[key] for key in columns} == columns
    assert (plain.id, hash_of(plain)) == ("90edba1c9d0b", "eae7ef85d508")
    assert (with_more.id, hash_of(with_more).partition(".")[0]) == ("1fb680aa1ed9", "45f46b4ab31e")


@pytest.mark.parametrize(
    "edit",
    [
        {"vars": {"plan": "pro"}},
        {"goal": "to complain"},
        {"turns": ["or?"]},
        {"turns": [{"input": "and?", "expected": {"facts": ["7"]}}]},
    ],
)
def test_all_that_a_system_is_told_is_in_the_hash(samples, edit):
    row = {"id": "a", "input": "p", "vars": {"plan": "free"}, "turns": ["and?"], "goal": "a refund"}
    assert hash_of(samples([row])[0]) != hash_of(samples([row | edit])[0])


def test_a_spreadsheet_holds_the_same_as_json(samples):
    (sample,) = samples(
        "input,Turns,Goal,Forbidden,Regex,criteria,Label,expected.fields.total,expected.state\n"
        'q,"It is 7.\nYes.",A refund,a; b|c,"[12]\n\\d;x","- Kind; brief.\n- No date.",1,9.5,'
        '"{""paid"": true}"'
    )
    expected = expected_of(sample)
    assert turns_of(sample.metadata) == [Turn("It is 7."), Turn("Yes.")]
    assert goal_of(sample.metadata) == "A refund"
    assert texts_of(expected, "forbidden") == ["a", "b|c"]
    assert texts_of(expected, "patterns") == ["[12]", "\\d;x"]
    assert texts_of(expected, "criteria") == ["Kind; brief.", "No date."]
    assert label_of(expected) == "1"
    assert object_of(expected, "fields") == {"total": "9.5"}
    assert object_of(expected, "state") == {"paid": True}


@pytest.mark.parametrize("turns", [3, "3", [{"input": "a", "expectd": {}}], [""], '["a", "b"'])
def test_turns_of_another_shape_are_a_fault_where_they_are_read(turns):
    with pytest.raises(ValueError, match="turns: "):
        turns_of({"turns": turns})


USER = {"role": "user", "content": "Order 7?"}
CALLS = {
    "openai": [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c", "function": {"name": "find", "arguments": '{"n": 7}'}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "sent"},
    ],
    "openai, with no ids": [
        {"role": "assistant", "function_call": {"name": "find", "arguments": '{"n": 7}'}},
        {"role": "function", "name": "find", "content": "sent"},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "find", "input": {"n": 7}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c", "content": "sent"}],
        },
    ],
    "azure": [
        {
            "role": "assistant",
            "content": [{"type": "tool_call", "name": "find", "arguments": {"n": 7}}],
        },
        {"role": "tool", "content": [{"type": "tool_result", "tool_result": "sent"}]},
    ],
    "langchain": [
        {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": {"n": 7}}]},
        {"type": "tool", "content": "sent"},
    ],
}


@pytest.mark.parametrize("turns", CALLS.values(), ids=CALLS)
def test_tool_turns_are_a_chat_and_a_last_call_is_expected(samples, turns):
    inside, last = samples([{"messages": [USER, *turns, USER]}, {"messages": [USER, turns[0]]}])
    _, calling, result, _ = inside.input
    (call,) = calling.tool_calls
    assert (call.function, call.arguments) == ("find", {"n": 7})
    assert (result.role, result.text, result.tool_call_id) == ("tool", "sent", call.id)
    assert [message.text for message in last.input] == ["Order 7?"]
    assert last.metadata["expected"] == {"tool_calls": [{"name": "find", "arguments": {"n": 7}}]}


def with_part(part):
    return [{"id": "a", "input": [{"role": "user", "content": ["What is it?", part]}]}]


def test_an_image_is_known_by_its_content(samples, tmp_path):
    hashes = []
    for name, content in (("a.png", b"cat"), ("b.png", b"cat"), ("a.png", b"dog")):
        (tmp_path / name).write_bytes(content)
        (sample,) = samples(with_part({"type": "image", "image": name}))
        hashes.append(hash_of(sample))
    assert hashes[0] == hashes[1] != hashes[2]
    uri = f"data:image/png;base64,{base64.b64encode(b'dog').decode()}"
    assert sample.input[0].content[1].image == uri
    (inline,) = samples(with_part({"type": "image_url", "image_url": {"url": uri}}))
    assert hash_of(inline) == hashes[2]


def test_documents_and_sound_are_inspects_own(samples, tmp_path):
    found = []
    for kind, name in (("document", "bill.pdf"), ("audio", "call.mp3")):
        (tmp_path / name).write_bytes(b"x")
        found.append(samples(with_part({"type": kind, kind: name}))[0].input[0].content[1])
    assert (found[0].filename, found[0].mime_type) == ("bill.pdf", "application/pdf")
    assert found[1].format == "mp3"


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"type": "image", "image": "gone.png"}, "line 1: input: gone.png: cannot be read"),
        ({"type": "image", "image": "../../../private.png"}, "is outside the project"),
        ({"type": "document", "document": ".env"}, "suffix of any known document"),
        ({"type": "image", "image": "data:image/png;base64,AA", "detail": "x"}, "detail should"),
        ({"type": "audio", "audio": "https://example.com/a.ogg"}, "should be wav or mp3"),
        ({"type": "image"}, "should be"),
        ({"type": "smell"}, "a part's type should be"),
    ],
)
def test_a_part_that_cannot_be_sent_is_named(samples, part, message):
    with pytest.raises(UserError, match=message):
        samples(with_part(part))
