import json

import pyarrow
import pyarrow.parquet
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evaltasks import golden
from evaltasks.common.errors import UserError
from evaltasks.common.files.table import TABLE_SUFFIXES, write_table
from evaltasks.dataset import cells
from evaltasks.dataset.load import load_rows

EXPECTED = {
    "reference": "1,50 TL",
    "facts": ["1,50", "TL|lira"],
    "relevant": {"price-1": 2, "7": 1},
    "refuse": False,
    "tool_calls": [{"name": "price", "arguments": {"isbn": 12}}],
}
ROW = {
    "id": "007",
    "input": "Çay {{7*7}} kaç?",
    "expected": EXPECTED,
    "tags": ["tea", "tr"],
    "critical": True,
    "note": "kept",
}
CELLS = {
    "ID": "007",
    "Question": " Çay {{7*7}} kaç?",
    "Ground Truth": "1,50 TL",
    "key_facts": "1,50; TL|lira",
    "relevantIds": "price-1: 2, 7",
    "refuse": "no",
    "expected_tools": '[{"name": "price", "inputParameters": {"isbn": 12}}]',
    "tags": "tea, tr",
    "critical": "x",
    "note": "kept",
    "empty": "",
}


@pytest.fixture
def read(tmp_path):
    def read(name, text, **fields):
        (tmp_path / name).write_bytes(text.encode())
        return [row.plain() for row in load_rows(tmp_path / name, fields)]

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", json.dumps(ROW)),
        ("a.jsonl", json.dumps([ROW], indent=2)),
        ("a.json", json.dumps([ROW])),
        ("a.json", json.dumps(ROW) + "\n{}\n"),
        ("a.JSON", json.dumps({"name": "mine", "goldens": [ROW]})),
        ("a.yml", yaml.safe_dump([ROW])),
    ],
)
def test_each_document_gives_the_same_row(read, name, text):
    assert read(name, text) == [ROW]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_each_table_gives_the_same_row(tmp_path, suffix):
    write_table(path := tmp_path / f"a{suffix}", list(CELLS), [list(CELLS.values())])
    assert [row.plain() for row in load_rows(path)] == [ROW]


def test_parquet_gives_the_same_row(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([ROW]), tmp_path / "a.parquet")
    assert [row.plain() for row in load_rows(tmp_path / "a.parquet")] == [ROW]


def test_a_byte_order_mark_and_crlf_change_neither_rows_nor_hash(tmp_path):
    texts = {
        "csv": 'id;input;reference\na;"How\nmuch?";1,50\n',
        "jsonl": '{"id": "a", "input": "How\\nmuch?", "reference": "1,50"}\n',
    }
    seen = set()
    for suffix, text in texts.items():
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
            (path := tmp_path / f"rows.{suffix}").write_bytes(saved.encode())
            (sample,) = golden(path)
            seen.add(
                (
                    sample.input,
                    sample.target,
                    json.loads(sample.metadata["evaltasks"])["dataset"]["hash"],
                )
            )
    assert [found[:2] for found in seen] == [("How\nmuch?", "1,50")]


def test_yaml_keeps_what_was_typed(read):
    text = "- {id: 007, input: 12:30, reference: [no, 1.50, 2024-03-15], critical: yes}"
    expected = {"reference": ["no", "1.50", "2024-03-15"]}
    row = {"id": "007", "input": "12:30", "expected": expected, "critical": True}
    assert read("a.yaml", text) == [row]


def test_what_a_system_answered_is_never_the_reference(read):
    assert read("a.csv", "question,answer\nq,a")[0]["expected"] == {"reference": "a"}
    lines = '{"question": "p", "answer": "a", "ground_truth": "g"}\n{"query": "q", "answer": "a"}'
    assert [row.get("expected") for row in read("a.jsonl", lines)] == [{"reference": "g"}, None]


def test_a_list_for_each_column(read):
    rows = read("a.json", '{"question": ["p", "q"], "ground_truths": [["a", "b"], ["c"]]}')
    assert [row["expected"]["reference"] for row in rows] == [["a", "b"], "c"]


def test_the_last_turn_of_a_fine_tuning_row_is_not_shown_to_the_system(read):
    turns = [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}]
    (row,) = read("a.jsonl", json.dumps({"messages": turns}))
    assert (row["input"], row["expected"]) == (turns[:1], {"reference": "a"})


def test_fields_map_the_rest(read):
    line = '{"Soru": "q", "gold": {"text": ["a"]}, "split": "train", "mood": "calm", "id": 7.0}'
    fields = {"input": "soru", "reference": "gold.text", "split": None, "expected.tone": "mood"}
    (row,) = read("a.jsonl", line, **fields)
    assert (row["id"], row["input"], row["source_split"]) == ("7", "q", "train")
    assert row["expected"] == {"reference": "a", "tone": "calm"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "question,query\na,b", "line 2: question, query could each be the input"),
        ("a.csv", "soru,cevap\na,b", "found soru, cevap; name the input with fields="),
        ("a.csv", "id,input\n1,a\n2,", "line 3: input: missing"),
        ("a.csv", "id,input\n1,a\n1,b", "line 3: the id 1 is also on line 2"),
        ("a.csv", "input\na\na", "line 3: the same input is on line 2"),
        ("a.csv", "input,refuse\na,perhaps", "line 2: expected: refuse should be true or false"),
        ("a.csv", "input,split\na,test", "line 2: split: should be dev or holdout"),
        ("a.csv", "input,facts\na,['b", "line 2: facts: starts like JSON"),
        ("a.json", '{"dev": [{}], "test": [{}]}', "rows under each of dev, test"),
        ("a.json", "[" * 100_000, "recursion limit"),
        ("a.yaml", "[" * 100_000, "nested deeper than the limit"),
        ("a.yaml", "- input: a\n\tid: b", "line 2: not valid YAML: it is indented with a tab"),
        ("a.yaml", "", "it has no rows"),
        ("a.parquet", "text", "not a readable Parquet file"),
        ("a.docx", "", "should end in one of .jsonl"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_names_its_place_and_cause(read, name, text, message):
    with pytest.raises(UserError, match=message):
        read(name, text)


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="'\"")), max_size=5))
def test_a_list_is_read_as_json_pandas_and_numpy_write_it(items):
    for cell in (json.dumps(items), repr(items), f"[{' '.join(map(repr, items))}]"):
        assert cells.items(cell) == items
