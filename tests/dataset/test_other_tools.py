"""Sets as other tools and people keep them, read with no options."""

import json

import pytest

from evaltasks.common.errors import UserError
from evaltasks.dataset.likely import missing_reference_note
from evaltasks.dataset.load import load_rows

CHAT = [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **fields):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return load_rows(tmp_path / name, fields)

    return read


@pytest.mark.parametrize(
    ("beside", "reference"),
    [
        ({"question": "q", "truth": "right", "context": "c"}, ["right"]),
        ({"question": "q", "Ideal Answer": "right"}, ["right"]),
        ({"question": "q", "gold": "right"}, ["right"]),
        ({"question": "q", "truth": "other", "reference": "right"}, ["right"]),
        ({"question": "q", "latency": 1.2}, []),
        ({"input": "q", "id": "t1", "time": "2027-01-04", "tool_calls": ["made"]}, []),
        ({"input": "q", "model": "m"}, []),
        ({"input": "q", "scores": {"thumbs": 1}}, []),
        ({"question": "q", "context": "c"}, ["said"]),
        ({"Timestamp": "2027-01-04", "Question": "q", "reference_url": "u"}, ["said"]),
    ],
)
def test_what_a_system_said_is_never_expected(read, beside, reference):
    (row,) = read("a.jsonl", {**beside, "answer": "said"})
    assert row.expected.model_dump(exclude_defaults=True).keys() <= {"reference"}
    assert row.expected.reference == reference


@pytest.mark.parametrize(
    ("columns", "cells", "named"),
    [
        ("notes,Solution", "n{n},a{n}", "the column Solution"),
        ("topic,source_url,Yanıt", "t,u{n},a{n}", "the column Yanıt"),
        ("facts,best_answer", "f,a{n}", None),
        ("response,category", "r{n},c", None),
        ("answer,latency", "a{n},1", "answer is taken for what a system said"),
    ],
)
def test_the_column_that_may_hold_the_references(read, columns, cells, named):
    lines = [f"question,{columns}", *(f"q{n},{cells.format(n=n)}" for n in range(3))]
    note = missing_reference_note(read("a.csv", "\n".join(lines)))
    assert named in note if named else note is None


SQUAD = {"id": "1", "question": "q", "answers": [{"text": "a", "answer_start": 0}] * 2}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("truth.jsonl", {"question": "q", "truth": "a"}),
        ("langsmith.jsonl", {"inputs": {"question": "q"}, "outputs": {"answer": "a"}}),
        ("langsmith.csv", 'inputs,outputs\n"{""question"": ""q""}","{""output"": ""a""}"'),
        ("langfuse.csv", 'input,expectedOutput\n"{""question"": ""q""}","{""answer"": ""a""}"'),
        ("langfuse.jsonl", {"input": {"args": ["q"], "kwargs": {}}, "expectedOutput": "a"}),
        (
            "pydantic.json",
            {"cases": [{"name": "1", "inputs": "q", "expected_output": "a"}], "evaluators": [{}]},
        ),
        (
            "squad.json",
            {"version": "1", "data": [{"paragraphs": [{"context": "a", "qas": [SQUAD]}]}]},
        ),
        ("squad.jsonl", {"question": "q", "answers": {"text": ["a"], "answer_start": [0]}}),
    ],
)
def test_the_question_and_its_answer_are_found(read, name, content):
    (row,) = read(name, content)
    assert (row.input, row.expected.reference, row.variables) == ("q", ["a"], {})


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        ({"conversation": {"messages": CHAT}}, {}),
        ({"conversation": {"messages": CHAT}}, {"input": "conversation.messages"}),
        ({"Messages": CHAT}, {}),
        ({"dialogue": CHAT}, {"input": "dialogue"}),
        ({"conversations": [{"from": "human", "value": "q"}, {"from": "gpt", "value": "a"}]}, {}),
        ({"inputs": {"messages": CHAT[:1]}, "outputs": {"messages": CHAT[1:]}}, {}),
    ],
)
def test_the_last_answer_of_a_chat_is_the_reference(read, record, fields):
    (row,) = read("a.jsonl", record, **fields)
    assert (row.plain_input, row.expected.reference) == (CHAT[:1], ["a"])


def test_json_that_wraps_no_question_is_what_the_system_is_asked(read):
    (row,) = read("a.csv", 'input,reference\n"{""total"": 7}","{""answer"": 7}"')
    assert (row.input, row.expected.reference) == ('{"total": 7}', ['{"answer": 7}'])


def test_an_escaped_comma_and_the_nan_of_pandas(read):
    first, second = read(
        "a.csv", 'id,input,reference,group,tags\nnan,q,nan,NaN,"a\\,b, c"\n,nan,Nan,,nan'
    )
    assert first.plain() == {"id": first.default_id(), "input": "q", "tags": ["a,b", "c"]}
    assert (second.input, second.expected.reference, second.tags) == ("nan", ["Nan"], [])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"vars": {"q": "a"}, "assert": [{"type": "is-json"}]}, "a test of promptfoo"),
        ({"input": "q", "evaltasks_draft": 1}, "these are drafts"),
    ],
)
def test_what_is_not_yet_a_set_is_refused(read, record, message):
    with pytest.raises(UserError, match=message):
        read("a.jsonl", record)
