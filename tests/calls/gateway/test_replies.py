"""A reply as it is stored, and as it is sent again."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.calls.gateway.apis import drop_the_request, read_request, usage_in
from evaltasks.calls.gateway.replies import read_reply, write_reply
from evaltasks.record.recorded_call import text_of

EVENTS = st.lists(
    st.fixed_dictionaries(
        {"index": st.integers(0, 1)},
        optional={"content": st.text(max_size=3), "thinking": st.text(max_size=2) | st.none()},
    )
)


def as_lines(events):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in events).encode()


@given(EVENTS, st.sampled_from(["\n", "\r\n"]))
def test_a_stream_comes_back_event_for_event(events, end):
    sent = "".join(f": ping{end}data:{json.dumps(one)}{end}{end}" for one in events).encode()
    for content_type, body in [
        ("text/event-stream", sent),
        ("application/x-ndjson", as_lines(events)),
    ]:
        stored = json.loads(json.dumps(read_reply(content_type, body)[0]))
        kind, again = write_reply(stored)
        lines = filter(None, again.decode().split("\n"))
        assert [json.loads(line.removeprefix("data: ")) for line in lines] == events
        assert kind == content_type


def test_a_stream_is_stored_in_little_more_than_its_text_and_is_searched_whole():
    pieces = ["4111", " 1111", " 1111", " 1111", *[" word"] * 500]
    events = ({"model": "m" * 200, "message": {"content": piece}} for piece in pieces)
    stored, _ = read_reply("application/x-ndjson", as_lines(events))
    assert len(json.dumps(stored)) < 2 * len("".join(pieces))
    assert "4111 1111 1111 1111" in text_of(stored)


PIECE = 'data: {"choices": [{"delta": {"content": "No"}}]}\n\n'
END = 'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\n'


@pytest.mark.parametrize(
    ("body", "whole"),
    [
        (PIECE + END, True),
        (PIECE + "data: [DONE]\n\n", True),
        (PIECE + PIECE, False),
        (PIECE + PIECE[:30], False),
        (PIECE + PIECE[:30] + "\n\n" + END, False),
        (PIECE + END.replace("stop", "error"), False),
        (PIECE + 'data: {"error": {"message": "busy"}}\n\n' + END, False),
    ],
)
def test_only_a_stream_that_came_to_its_end_may_be_replayed(body, whole):
    assert read_reply("text/event-stream", body.encode())[1] == whole


def test_ollamas_tokens_of_the_request_are_not_stored():
    reply = {"json": {"response": "Blue.", "done": True, "context": [1, 2, 3]}}
    drop_the_request(reply)
    assert reply["json"]["context"] == []


@pytest.mark.parametrize(
    ("provider", "path", "reply", "model"),
    [
        (
            "google",
            "/v1beta/models/gemini-2.5-flash:generateContent",
            {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20}},
            "google/gemini-2.5-flash",
        ),
        (
            "azureai",
            "/openai/deployments/gpt-4o-mini/chat/completions",
            {"usage": {"prompt_tokens": 100, "completion_tokens": 20}},
            "azureai/gpt-4o-mini",
        ),
    ],
)
def test_a_model_that_is_named_in_the_path_is_priced(provider, path, reply, model):
    asked = read_request(provider, path, b'{"contents": "Hello"}')
    usage = usage_in(asked, {"json": reply}, {})
    assert (asked.model, asked.replayable, usage.tokens) == (model, True, 120)
    assert usage.usd > 0


@pytest.mark.parametrize(
    ("data", "whole"),
    [
        ({"choices": [], "error": None}, True),
        ([{"candidates": []}, {"candidates": []}], True),
        ({"error": {"message": "overloaded"}}, False),
        ({"type": "error", "message": "overloaded"}, False),
        ({"type": "response.failed"}, False),
        ([{"candidates": []}, {"error": {"code": 503}}], False),
    ],
)
def test_a_json_reply_that_reports_an_error_is_not_whole(data, whole):
    assert read_reply("application/json", json.dumps(data).encode())[1] == whole
