"""A streamed reply is put together, and one that is cut off fails its row."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.common.streams import SERVER_SENT
from evaltasks.systems.reply import SystemFailure, parse_reply
from evaltasks.systems.shapes import ReplyShape
from evaltasks.systems.stream import StreamReader
from tests.calls.in_process import attempts, evaluate
from tests.systems.shop_service import Send, ShopService

LINES = "application/x-ndjson"


def sse(*events):
    return "".join(f"data: {e if isinstance(e, str) else json.dumps(e)}\n\n" for e in events)


def lines(*events):
    return "".join(json.dumps(one) + "\n" for one in events)


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def read(text, kind=SERVER_SENT, framed=True, reader=None, **paths):
    reader = reader or StreamReader(ReplyShape("http_system", paths))
    return parse_reply(reader.read(text.encode(), kind, framed)[0])


OPENAI = sse(chunk(content="It is"), chunk(content=" so."), chunk("stop"), "[DONE]")
ANTHROPIC = sse(
    {"type": "message_start", "message": {"content": []}},
    {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm"}},
    {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "It is so."}},
    {"type": "message_stop"},
)
OLLAMA = lines(
    {"message": {"content": "It is"}, "done": False},
    {"message": {"content": " so."}, "done": True},
)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (OPENAI, SERVER_SENT),
        (OPENAI.replace("\n", "\r\n"), SERVER_SENT),
        (f"\ufeff: ping\n\nretry: 5\n\n{OPENAI}", SERVER_SENT),
        (ANTHROPIC, SERVER_SENT),
        (OLLAMA, LINES),
        (sse("It", " is", " so."), SERVER_SENT),
        (sse('"It is"', '" so."'), SERVER_SENT),
        (sse({"token": "It is"}, {"token": " so."}), SERVER_SENT),
        (sse({"text": "It"}, {"text": "It is"}, {"text": "It is so."}), SERVER_SENT),
        (lines({"text": "It is so."}, {"type": "done", "text": "It is so."}), LINES),
        (lines({"type": "reasoning", "text": "Hm"}, {"type": "text", "text": "It is so."}), LINES),
    ],
)
def test_the_usual_streams_need_no_path(text, kind):
    assert read(text, kind).answer == "It is so."


@pytest.mark.parametrize("tokens", [["1", "0", "10"], ["0", "00", "000"], ["ha", "ha"]])
def test_tokens_that_repeat_by_chance_are_all_kept(tokens):
    assert read(sse(*({"token": one} for one in tokens))).answer == "".join(tokens)


@given(st.lists(st.text(min_size=1, max_size=2), min_size=1))
def test_any_tokens_come_out_as_they_went_in(tokens):
    body = sse(*(chunk(content=t) for t in tokens), "[DONE]").encode()
    reply, _ = StreamReader(ReplyShape("http_system", {})).read(body, SERVER_SENT, framed=True)
    assert reply["answer"] == "".join(tokens)


@pytest.mark.parametrize(
    ("text", "kind"), [(OPENAI, SERVER_SENT), (ANTHROPIC, SERVER_SENT), (OLLAMA, LINES)]
)
def test_wherever_a_stream_is_cut_it_never_gives_part_of_the_answer(text, kind):
    whole = 0
    for end in range(len(text) + 1):
        try:
            assert read(text[:end], kind).answer == "It is so.", text[:end]
            whole += 1
        except SystemFailure:
            pass
    assert 0 < whole < 20


def test_a_service_that_marks_the_end_of_one_stream_must_mark_them_all():
    reader = StreamReader(ReplyShape("http_system", {}))
    read(sse("It is so.", "[DONE]"), reader=reader)
    with pytest.raises(SystemFailure, match="cut off"):
        read(sse("It is"), reader=reader)


@pytest.mark.parametrize(
    ("text", "framed", "cause"),
    [
        (sse("It is"), False, "cut off"),
        (sse("It is", {"error": {"message": "overloaded"}}), True, "overloaded"),
        (sse("It is") + "event: error\ndata: overloaded\n\n", True, "overloaded"),
        (sse({"words": "It is"}), True, "name its place with answer="),
    ],
)
def test_a_stream_in_trouble_fails(text, framed, cause):
    with pytest.raises(SystemFailure, match=cause):
        read(text, framed=framed)


def test_other_fields_are_gathered_from_all_events():
    def call(**function):
        return chunk(tool_calls=[{"index": 0, "function": function}])

    last = {"sources": [{"id": "b"}], "bill": {"usd": 0.5}, "usage": {"total_tokens": 9}}
    events = [{"sources": [{"id": "a"}]}, call(name="refund"), call(arguments='{"order"')]
    reply = read(
        sse(*events, call(arguments=": 7}"), last, "[DONE]"),
        retrieved="sources[].id",
        cost="bill.usd",
    )
    assert reply.tool_calls == [{"name": "refund", "arguments": '{"order": 7}'}]
    assert (reply.retrieved, reply.cost, reply.tokens) == (["a", "b"], 0.5, 9)


def test_over_a_socket_a_stream_is_timed_and_a_dropped_one_fails_its_row(project):
    def script(asked):
        headers = {"Content-Type": SERVER_SENT}
        if asked.body["input"] == "q1":
            headers |= {"Content-Length": 999, "Connection": "close"}
        return Send(200, sse("right").encode(), headers)

    with ShopService() as service:
        service.script = script
        project.quiz(2).task(solver=f'http_system("{service.url}")')
        whole, dropped = attempts(evaluate(project))
    assert whole.answer == "right" and 0 < whole.first_token <= whole.seconds
    assert "cut off" in dropped.failure


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_generator_streams(project, kind):
    code = f"""
        {kind} answer(question):
            yield "ri"
            yield {{"retrieved": ["a"]}}
            assert question == "q0"
            yield "ght"
        """
    project.quiz(2).write("shop.py", code)
    whole, broken = attempts(evaluate(project))
    assert whole.answer == "right" and whole.first_token is not None
    assert broken.failure.startswith("AssertionError") and broken.answer == ""
