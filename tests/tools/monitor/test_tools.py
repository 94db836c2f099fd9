"""Traces as particular SDKs and services write them."""

import json
import random
from datetime import datetime
from pathlib import Path

import pytest

from evaltasks.tools.monitor.joining import joined
from evaltasks.tools.monitor.readers.values import input_and_vars
from evaltasks.tools.monitor.trace import Trace
from tests.tools.monitor.feeds import START, monitor, write
from tests.tools.monitor.spans import ID, batch, essence, logs, pairs, read, span

CHAT = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Hello"},
    {"role": "user", "content": "When?"},
]
CALL = {"gen_ai.operation.name": "chat", "gen_ai.response.model": "big"}


def message_events():
    turns = [{"role": "system", "content": "Be kind."}, *CHAT]
    events = [(f"gen_ai.{turn['role']}.message", {"content": turn["content"]}) for turn in turns]
    choices = [{"index": n, "message": {"content": text}} for n, text in enumerate(["Soon.", "No"])]
    return events + [("gen_ai.choice", choice) for choice in choices]


@pytest.mark.parametrize("seed", range(4))
def test_messages_in_log_bodies_make_the_chat_in_any_order_and_twice(seed):
    records = [logs(at, name, body) for at, (name, body) in enumerate(message_events(), 1)] * 2
    records.append(batch(span(0, 9, CALL, root=True)))
    random.Random(seed).shuffle(records)
    assert essence(write("a.jsonl", records)) == (ID, CHAT, "Soon.", None, "big", {})


def test_messages_as_a_spans_events():
    events = [{"name": name, "attributes": pairs(body)} for name, body in message_events()]
    write("a.jsonl", [batch(span(0, 9, CALL, root=True, events=events))])
    assert essence("a.jsonl")[1:3] == (CHAT, "Soon.")


def test_logs_without_their_content_are_no_empty_answer():
    choice = logs(2, "gen_ai.choice", {"index": 0, "message": {"role": "assistant"}})
    write("a.jsonl", [logs(1, "gen_ai.user.message", {}), choice, batch(span(0, 9, CALL, True))])
    assert essence("a.jsonl")[1:3] == (None, None)


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ("Soon.", "Soon."),
        ('{"answer":"Soon."}', "Soon."),
        ('{"text":"Soon.","email":"a@b.example"}', '{"text":"Soon.","email":"a@b.example"}'),
    ],
)
def test_pydantic_ais_final_result_is_the_whole_answer(result, answer):
    agent = {"gen_ai.operation.name": "invoke_agent", "final_result": result}
    assert essence(write("a.jsonl", [batch(span(0, 9, agent, root=True))]))[2] == answer


def test_vercels_spans():
    outer = {"ai.operationId": "ai.generateText", "ai.response.text": "Soon."}
    outer["ai.prompt"] = json.dumps({"system": "Be kind.", "messages": CHAT})
    tool = {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "look"}
    tool["ai.toolCall.args"] = '{"id":7}'
    call = {"ai.response.model": "big", "ai.response.text": "Soon."}
    embedding = {"ai.operationId": "ai.embed.doEmbed", "ai.response.model": "embedder"}
    spans = span(1, 2, tool), span(3, 4, call), span(5, 6, embedding), span(0, 9, outer, root=True)
    whole = joined(read(write("a.jsonl", [batch(*spans)])))
    assert (whole.input, whole.vars, whole.answer, whole.model) == (CHAT, {}, "Soon.", "big")
    assert whole.tool_calls == [{"name": "look", "arguments": {"id": 7}}]


def test_langfuses_own_spans():
    call = {"args": ["When?"], "kwargs": {"plan": "free"}}
    fields = {"input": json.dumps(call), "output": "Soon.", "model.name": "big"}
    attributes = {f"langfuse.observation.{name}": value for name, value in fields.items()}
    whole = joined(read(write("a.jsonl", [batch(span(0, 9, attributes, root=True))])))
    assert (whole.input, whole.vars, whole.answer) == ("When?", {"plan": "free"}, "Soon.")


@pytest.mark.parametrize(
    ("given", "said", "variables"),
    [
        ({"args": [], "kwargs": {"question": "When?", "plan": "free"}}, "When?", {"plan": "free"}),
        ({"args": [], "kwargs": {"user_text": "When?"}}, "When?", {}),
        ({"args": ["u7", 3, "When?"], "kwargs": {"session_id": "s"}}, "When?", {}),
        ({"args": [CHAT], "kwargs": {}}, CHAT, {}),
        ({"args": [{"query": "When?", "locale": "tr"}], "kwargs": {}}, "When?", {"locale": "tr"}),
        ({"args": [], "kwargs": {}}, None, {}),
        ({"messages": CHAT, "model": "big", "temperature": 0}, CHAT, {}),
        ({"city": "Oslo", "days": 3}, None, {"city": "Oslo", "days": 3}),
    ],
)
def test_what_was_said_and_its_variables(given, said, variables):
    assert input_and_vars(given) == (said, variables)


def score(name="helpful", value=0.2, kind="NUMERIC", **fields):
    head = {"id": "s1", "timestamp": "2025-06-15T15:06:40Z"}
    return head | {"name": name, "value": value, "dataType": kind, **fields}


def test_langfuses_scores_of_version_3():
    of_trace = {"kind": "trace", "id": ID}
    rows = [
        score(subject=of_trace),
        score("safe", True, "BOOLEAN", subject={"kind": "observation", "id": "o", "traceId": ID}),
        score("tone", "Kind", "CATEGORICAL", subject=of_trace),
        score("remark", "Too slow", "TEXT", subject=of_trace),
    ]
    write("a.json", [{"data": rows, "meta": {"limit": 50}}])
    assert {piece.id for piece in read("a.json")} == {ID}
    assert essence("a.json")[5] == {"helpful": 0.2, "safe": 1, "tone": "kind"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({}, "fields=subject"), ({"subject": {"kind": "session", "id": "s"}}, "of a session")],
)
def test_a_score_that_names_no_trace_is_not_lost_quietly(fields, cause):
    write("a.jsonl", [{"id": f"t{n}", "answer": "Soon."} for n in range(9)] + [score(**fields)])
    monitor("a.jsonl").expect(2, "helpful is not watched", cause)
    assert monitor("a.jsonl", "--scale", "helpful=off").expect(0).result["read"]["unreadable"] == 0


@pytest.mark.parametrize("value", [None, float("nan")])
def test_a_langfuse_score_with_no_value_is_not_lost_quietly(value):
    write("a.jsonl", [{"id": ID, "answer": "Soon."}, score(value=value, traceId=ID)])
    monitor("a.jsonl").expect(2, "helpful is not watched")


def test_a_langfuse_export_in_parquet():
    from pyarrow import Table, parquet

    row = {"id": "o1", "trace_id": ID, "start_time": datetime(2025, 6, 15, 15, 6, 40)}
    row |= {"type": "GENERATION", "input": b'{"args": ["When?"], "kwargs": {}}', "output": "Soon."}
    vote = {"id": "s1", "trace_id": ID, "name": "thumbs", "value": 0.0, "data_type": "BOOLEAN"}
    for folder, record in (("observations_v2", row), ("scores", vote)):
        Path("export", folder).mkdir(parents=True)
        parquet.write_table(Table.from_pylist([record]), f"export/{folder}/a.parquet")
    (piece,) = read("export/observations_v2/a.parquet")
    assert (piece.time, piece.input, piece.answer) == (START, "When?", "Soon.")
    Path("export/scores/b.csv").write_text("id\n")
    assert monitor("export").expect(0, "left out 1 file").result["candidates"] == 1
    Path("export/scores/c.parquet").write_bytes(b"PAR1")
    monitor("export").expect(2, "c.parquet: cannot be read: it is not a whole Parquet file")


@pytest.mark.parametrize(
    "marker",
    [
        "__REDACTED__",
        " [REDACTED]\n",
        "<redacted>",
        "redacted-by-litellm",
        "[Scrubbed due to 'password']",
        "<fully masked due to failed mask function>",
        "[Filtered]",
        "******",
    ],
)
def test_a_marker_is_no_text(marker):
    whole = joined([Trace("t", input=marker, answer=marker, context=[marker])])
    assert (whole.input, whole.answer, whole.context) == (None, None, None)
    assert whole.redacted == ["input", "answer", "context"] and not whole.empty


@pytest.mark.parametrize("text", ["The report was redacted.", "[1]", "<b>Hidden</b>", "Filtered"])
def test_text_that_is_no_marker(text):
    assert joined([Trace("t", input=text, answer=text)]).redacted == []
