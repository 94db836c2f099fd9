import base64
import gzip
import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.common.errors import UserError
from evaltasks.tools.monitor.readers import records
from evaltasks.tools.monitor.readers.feed import Skipped
from evaltasks.tools.monitor.readers.values import seconds_of
from evaltasks.tools.monitor.trace import Trace
from tests.tools.monitor.feeds import START, monitor, trace, write
from tests.tools.monitor.spans import ID, batch, essence, pairs, read, span


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(answer="In 14 days.", structured=False):
    encode = (lambda value: value) if structured else json.dumps
    reply = said("assistant", answer)
    reply["parts"].insert(0, {"type": "reasoning", "content": "Let me think."})
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "alias",
        "gen_ai.response.model": "model-0613",
        "gen_ai.input.messages": encode([said("system", "Be kind."), said("user", "When?")]),
        "gen_ai.output.messages": encode([reply]),
    }


@pytest.mark.parametrize("structured", [False, True])
def test_genai_spans_and_their_evaluation_event(structured):
    documents = [{"id": "d1", "score": 0.5, "content": "14 days"}]
    retrieval = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": documents}
    embedding = {"gen_ai.operation.name": "embeddings", "gen_ai.response.model": "embedder"}
    result = {"gen_ai.evaluation.name": "relevance", "gen_ai.evaluation.score.value": 0.75}
    event = {"traceId": ID.upper(), "timeUnixNano": f"{START + 20}{0:09}"}
    logs = [{"scopeLogs": [{"logRecords": [event | {"attributes": pairs(result)}]}]}]
    spans = span(1, 2, retrieval), span(3, 5, chat(structured=structured)), span(6, 7, embedding)
    write("a.jsonl", [batch(*spans), batch(span(0, 9, {}, root=True)), {"resourceLogs": logs}])
    expected = ID, "When?", "In 14 days.", ["14 days"], "model-0613", {"relevance": 0.75}
    assert essence("a.jsonl") == expected


def test_openinference_gives_the_users_question_and_not_the_filled_prompt():
    kind = "openinference.span.kind"
    outer = {kind: "CHAIN", "input.value": "When?", "output.value": '{"answer": "In 14 days."}'}
    outer |= {"annotations.0.annotation.name": "thumbs", "annotations.0.annotation.score": 0}
    retriever = {kind: "RETRIEVER"}
    retriever |= {f"retrieval.documents.{n}.document.content": f"d{n}" for n in (10, 2)}

    def call(model, answer):
        return {
            kind: "LLM",
            "llm.model_name": model,
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.content": "Context: ... Question: When?",
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.contents.0.message_content.type": "text",
            "llm.output_messages.0.message.contents.0.message_content.text": answer,
        }

    spans = [span(3, 4, call("big", "In 14 days.")), span(5, 6, call("guard", "safe"))]
    spans += [span(1, 2, retriever), span(0, 9, outer, root=True)]
    for one in spans:
        one["traceId"] = base64.b64encode(bytes.fromhex(ID)).decode()
    Path("a.json").write_text(json.dumps([batch(*spans[:2]), batch(*spans[2:])], indent=2))
    assert essence("a.json") == (ID, "When?", "In 14 days.", ["d2", "d10"], "big", {"thumbs": 0})


def test_tempos_envelope_with_numbered_prompts_keeps_the_chat():
    turns = [("system", "Be kind."), ("user", "Hi"), ("assistant", "Hello"), ("user", "When?")]
    attributes = {"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": "Soon."}
    for number, (role, text) in enumerate([*turns, ("tool", "14")]):
        attributes[f"gen_ai.prompt.{number}.role"] = role
        attributes[f"gen_ai.prompt.{number}.content"] = text
    scopes = [{"spans": [span(0, 1, attributes, root=True)]}]
    write("a.json", [{"batches": [{"instrumentationLibrarySpans": scopes}]}])
    assert essence("a.json")[1:3] == ([{"role": r, "content": t} for r, t in turns[1:]], "Soon.")


def test_a_langfuse_download_and_a_blob_export_agree():
    asked = {"messages": [{"type": "human", "content": "When?"}]}
    answered = {"messages": [*asked["messages"], {"type": "ai", "content": "In 14 days."}]}
    scores = [
        {"name": "thumbs", "value": 0, "dataType": "BOOLEAN"},
        {"name": "topic", "value": 3, "stringValue": "returns", "dataType": "CATEGORICAL"},
    ]
    head = {"id": ID, "timestamp": "2025-06-15T15:06:40Z", "scores": scores}
    head |= {"input": json.dumps(json.dumps(asked)), "output": json.dumps(json.dumps(answered))}
    generation = {"type": "GENERATION", "model": "big", "parentObservationId": "o1"}
    Path("a.json").write_text(json.dumps({"trace": head, "observations": [generation]}, indent=1))

    row = {"id": "o1", "trace_id": ID, "start_time": "2025-06-15 15:06:40.000000", "type": "SPAN"}
    rows = [
        row | {"input": json.dumps(asked), "output": json.dumps(answered)},
        row | {"type": "GENERATION", "provided_model_name": "big", "parent_observation_id": "o1"},
        {"id": "s1", "trace_id": ID, "name": "thumbs", "value": 0, "data_type": "BOOLEAN"},
        {"trace_id": ID, "name": "topic", "value": 0, "string_value": "returns"}
        | {"data_type": "CATEGORICAL"},
    ]
    write("b.jsonl", rows)
    Path("c.json").write_text(json.dumps({"data": rows, "meta": {}}, indent=1))
    expected = ID, "When?", "In 14 days.", None, "big", {"thumbs": 0, "topic": "returns"}
    assert essence("a.json") == essence("b.jsonl") == essence("c.json") == expected


def test_spans_that_arrive_in_two_runs_make_one_trace_with_the_last_answer():
    now = time.time() - 30
    first = batch(span(1, 2, chat("Let me look."), at=now))
    monitor(write("a.jsonl", [first])).expect(0, "0 new traces", "waiting for the root span")
    root = {"annotations.0.annotation.name": "thumbs", "annotations.0.annotation.label": "down"}
    last = batch(span(3, 4, {"output.value": "Never."}, at=now), span(0, 5, root, True, at=now))
    assert monitor(write("b.jsonl", [last])).expect(0, "1 new trace").result["candidates"] == 1
    assert monitor("a.jsonl", "b.jsonl").expect(0).result["traces"] == 1
    assert monitor("a.jsonl").expect(0).result["read"]["waiting"] == 0


def test_spans_of_other_services_are_no_traces():
    health = batch(span(0, 1, {"http.route": "/health"}, root=True))
    monitor(write("a.jsonl", [health])).expect(2, "silent")


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: "\r\n\r\n".join(map(json.dumps, rows)).encode("utf-8-sig"),
        lambda rows: "\n".join(json.dumps(r, ensure_ascii=False) for r in rows).encode("utf-16"),
        lambda rows: json.dumps(rows).encode(),
        lambda rows: json.dumps(rows, indent=2, ensure_ascii=False).encode("utf-8-sig"),
        lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows).encode(),
        lambda rows: ("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]").encode(),
        lambda rows: json.dumps([{k.title(): v for k, v in r.items()} for r in rows]).encode(),
    ],
)
def test_however_a_file_is_saved_it_gives_the_same_traces(save):
    rows = [trace(number, input="İade\u2028süresi?") for number in range(3)]
    Path("a.json").write_bytes(save(rows))
    Path("a.json.gz").write_bytes(gzip.compress(save(rows)))
    assert read("a.json") == read("a.json.gz") == read(write("clean.jsonl", rows))


@pytest.mark.parametrize(
    "given",
    [
        "2025-06-15T15:06:40Z",
        "2025-06-15 15:06:40",
        "2025-06-15T18:06:40+03:00",
        START,
        START * 1000,
        str(START * 10**9),
    ],
)
def test_times(given):
    assert seconds_of(given) == START


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "x", "inp', "not valid JSON"),
        ("7", "not a JSON object"),
        ('{"a":' * 5000, "not valid JSON"),
        (trace(1, id=None), "id: missing"),
        (trace(1, time="01/02/2025"), "time: should be like"),
        (trace(1, scores=[1]), "scores: should be like"),
        (trace(1, vars="free"), "vars: should be like"),
        ({"id": "x", "input": "q", "reply": "a"}, "no answer"),
        (batch(span(0, 1, {}) | {"attributes": [7]}), "shape"),
    ],
    ids=range(9),
)
def test_a_bad_record_is_named_and_the_others_are_kept(line, cause):
    bad, *good = read(write("a.jsonl", [line, trace(2), trace(3)]))
    assert bad.message.startswith("a.jsonl, line 1: ") and cause in bad.message
    assert [one.id for one in good] == ["t2", "t3"]


@pytest.mark.parametrize("given", [None, float("nan"), "N/A", ""])
def test_a_score_that_is_missing_costs_only_itself(given):
    (found,) = read(write("a.jsonl", [trace(1, scores={"thumbs": given, "helpful": "0,5"})]))
    assert found.scores == {"helpful": 0.5}


def test_a_line_past_the_limit_or_in_another_encoding_costs_only_itself(monkeypatch):
    monkeypatch.setattr(records, "LONGEST_LINE", 500)
    write("a.jsonl", [trace(1), trace(2, answer="x" * 2000), trace(3), trace(4, answer="cafe")])
    Path("a.jsonl").write_bytes(Path("a.jsonl").read_bytes().replace(b"cafe", b"caf\xe9"))
    first, long, third, latin = read("a.jsonl")
    assert (first.id, third.id) == ("t1", "t3")
    assert "line 2: longer than" in long.message and "line 4: not UTF-8" in latin.message


@pytest.mark.parametrize("text", ['[\n{"id": "a", "answer": "private"},\n{"id', "[\n" * 5000])
def test_a_broken_document_is_refused_without_quoting_it(text):
    Path("a.json").write_text(text)
    with pytest.raises(UserError, match=r"a.json: cannot be read: .* after record [01]$"):
        read("a.json")


KEYS = ["id", "time", "input", "answer", "scores", "trace", "observations", "traceId", "spanId"]
KEYS += ["value", "attributes", "key", "spans", "role", "content", "startTimeUnixNano", "data"]
KEYS += ["subject", "dataType", "args", "kwargs", "vars", "body", "events", "timeUnixNano"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "user", "[1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=12,
)


@given(st.dictionaries(st.sampled_from(KEYS), JSON))
def test_any_record_is_read_or_named(record):
    *found, last = read(write("a.jsonl", [{"id": "x"} | record, record, trace(1)]))
    assert last.id == "t1" and all(isinstance(one, Trace | Skipped) for one in found)


@pytest.mark.parametrize("unknown", [{}, {"timeUnixNano": "0"}])
def test_a_log_record_with_no_time_of_its_own_has_the_time_when_it_was_seen(unknown):
    score = {"gen_ai.evaluation.name": "thumbs", "gen_ai.evaluation.score.value": 1}
    record = {"traceId": "ab", "observedTimeUnixNano": "1800000000000000000", **unknown}
    Path("logs.json").write_text(json.dumps({**record, "attributes": pairs(score)}))
    assert [one.time for one in read("logs.json")] == [1_800_000_000]
