"""The gateway between the real OpenAI and Anthropic clients and a scripted provider."""

import json
import os
import threading
from functools import cache
from urllib.parse import urlsplit

import anthropic
import anyio
import openai
import pytest

from evaltasks.calls.gateway.environment import gateway_environment
from evaltasks.calls.gateway.providers import Route, routes
from evaltasks.calls.gateway.rows import answering
from evaltasks.calls.gateway.server import Gateway
from evaltasks.calls.models import NO_KEY
from evaltasks.calls.session import new_session, using
from evaltasks.calls.tape import Tape
from evaltasks.common.http import request_and_wait
from evaltasks.common.policy import Policy
from evaltasks.record.packing import pack, unpack
from evaltasks.record.run import Attempt, RowRecord, Run
from evaltasks.record.stamp import ReplyFacts
from tests.support.model_server import Refuse, UseTool
from tests.support.provider_server import CUT, OVERLOADED, ProviderServer

HELLO = [{"role": "user", "content": "Hello"}]
PRICED = Policy.model_validate({"prices": {"shop": {"input": 1, "output": 2}}})


class Bench:
    """Answers one row through a gateway. `keep` makes the last answer the baseline."""

    def __init__(self, provider, gateway, root):
        self.provider, self.gateway, self.root = provider, gateway, root
        self.policy, self.baseline, self.key = PRICED, None, provider.key

    def address(self, provider, path=""):
        return self.gateway.address_of(Route("", provider, self.provider.url + path))

    @property
    def openai(self):
        return _client(openai.OpenAI, self.address("openai", "/v1"), self.key)

    @property
    def anthropic(self):
        return _client(anthropic.Anthropic, self.address("anthropic"), self.key)

    def answer(self, system):
        self.session = new_session(self.root, self.policy).replaying(self.baseline)
        tape, self.facts = Tape(self.session, "row", 1), ReplyFacts()

        async def row():
            async with answering(tape, "Hello", []):
                try:
                    return system(self)
                except Exception as error:
                    return error

        given = anyio.run(row)
        tape.describe(self.facts)
        return given

    def keep(self):
        self.stored = json.dumps(pack(Attempt(calls=self.facts.calls)))
        attempt = unpack(Attempt, json.loads(self.stored))
        self.baseline = Run("qa", {"row": RowRecord("row", attempts=[attempt])})

    def calls_when_asked_again(self, system, then=None):
        self.answer(system)
        self.keep()
        self.provider.take_requests()
        self.answer(then or system)
        return len(self.provider.take_requests())


@cache
def _client(kind, url, key):
    return kind(base_url=url, api_key=key, max_retries=1)


@pytest.fixture(scope="module")
def served():
    with ProviderServer() as provider:
        yield provider, provider.script, Gateway()
        provider.shutdown()


@pytest.fixture
def bench(served, tmp_path):
    provider, script, gateway = served
    provider.script, provider.requests, provider.between_events = script, [], lambda: None
    gateway.session = None
    return Bench(provider, gateway, tmp_path)


def chat(bench, **more):
    asked = {"model": "shop", "messages": HELLO} | more
    return bench.openai.chat.completions.create(**asked).choices[0].message.model_dump()


def chat_stream(bench):
    counted = {"stream_options": {"include_usage": True}}
    with bench.openai.chat.completions.stream(model="shop", messages=HELLO, **counted) as stream:
        pieces = [event.chunk.choices[:1] for event in stream if event.type == "chunk"]
        return pieces, stream.get_final_completion().choices[0].message.model_dump()


def responses(bench, **more):
    return bench.openai.responses.create(
        model="shop", input="Hello", instructions="Be kind.", **more
    )


def responses_stream(bench):
    with bench.openai.responses.stream(model="shop", input="Hello", instructions="Be kind.") as it:
        return [getattr(event, "delta", None) for event in it], it.get_final_response()


def messages(bench):
    return bench.anthropic.messages.create(model="shop", messages=HELLO, max_tokens=50)


def messages_stream(bench):
    with bench.anthropic.messages.stream(model="shop", messages=HELLO, max_tokens=50) as stream:
        return list(stream.text_stream), stream.get_final_message()


WITH_TOOLS = [chat, chat_stream, messages, messages_stream]
SYSTEMS = [*WITH_TOOLS, responses, responses_stream]


@pytest.mark.parametrize(
    ("system", "tool"), [*((one, False) for one in SYSTEMS), *((one, True) for one in WITH_TOOLS)]
)
def test_a_reply_is_metered_and_then_replayed_as_it_came_with_no_key(bench, system, tool):
    if tool:
        bench.provider.script = lambda _: UseTool("refund", {"order": 7, "why": "it came late"})
    first = bench.answer(system)
    assert ("it came late" if tool else "right, in wording") in str(first)
    assert bench.key in str(bench.provider.headers[-1])
    assert (bench.session.budget.spent.tokens, bench.facts.usd) == (120, pytest.approx(140e-6))
    bench.keep()
    assert not any(text in bench.stored for text in ("Hello", "Be kind", bench.key))

    bench.key = NO_KEY
    assert bench.answer(system) == first
    assert (len(bench.provider.requests), bench.session.budget.spent.calls) == (1, 0)
    assert (bench.facts.replayed, bench.facts.tokens) == (True, 120)


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        ({"model": "other"}, 1),
        ({"temperature": 1}, 1),
        ({"messages": [{"role": "user", "content": "Hello!"}]}, 1),
        ({"tools": [{"type": "function", "function": {"name": "refund"}}]}, 1),
        ({"extra_headers": {"x-route-to": "other"}}, 1),
        ({"extra_query": {"api-version": "2"}}, 1),
        ({"user": "someone", "timeout": 9}, 0),
        ({"extra_headers": {"User-Agent": "next", "traceparent": "00-1-2-01"}}, 0),
    ],
)
def test_the_hash_holds_what_could_change_a_reply(bench, change, calls):
    assert bench.calls_when_asked_again(chat, lambda bench: chat(bench, **change)) == calls


@pytest.mark.parametrize("system", [chat, messages_stream])
def test_the_client_retries_a_429_and_the_reply_is_kept_once(bench, system):
    replies = iter([Refuse(429, "slow down", {"retry-after-ms": "1"}), "right"])
    bench.provider.script = lambda _: next(replies)
    assert bench.calls_when_asked_again(system) == 0
    assert len(bench.facts.calls) == 1


@pytest.mark.parametrize("system", [chat, messages])
@pytest.mark.parametrize("status", [400, 401, 500])
def test_an_error_reaches_the_client_and_costs_nothing(bench, system, status):
    bench.provider.script = lambda _: Refuse(status, "no luck", {"x-should-retry": "false"})
    error = bench.answer(system)
    assert (error.status_code, "no luck" in str(error)) == (status, True)
    assert (bench.facts.calls, bench.session.budget.spent.calls) == ([], 0)


@pytest.mark.parametrize("system", [chat_stream, messages_stream])
@pytest.mark.parametrize("said", [CUT, OVERLOADED])
def test_a_stream_that_fails_half_way_fails_for_the_client_and_is_not_kept(bench, system, said):
    bench.provider.script = lambda _: said
    assert isinstance(bench.answer(system), Exception)
    assert [call.reply for call in bench.facts.calls] == [None]


def test_a_stream_is_passed_on_as_it_comes(bench):
    read, waits = threading.Event(), []
    bench.provider.between_events = lambda: waits.append(read.wait(5))

    def system(bench):
        for _ in bench.openai.chat.completions.create(model="shop", messages=HELLO, stream=True):
            read.set()

    bench.answer(system)
    assert waits
    assert all(waits)
    assert bench.facts.tokens > 0  # though the stream had no count


def test_a_reply_that_quotes_the_requests_key_is_not_kept(bench):
    assert bench.key not in os.environ.values()
    bench.provider.script = lambda _: f"Your key is {bench.key}"
    assert bench.calls_when_asked_again(messages_stream) == 1
    assert bench.key not in bench.stored


@pytest.mark.parametrize(
    "more",
    [
        {"tools": [{"type": "file_search", "vector_store_ids": ["vs_1"]}]},
        {"prompt": {"id": "pmpt_1"}},
        {"conversation": "conv_1"},
    ],
)
def test_a_reply_that_depends_on_what_the_server_holds_is_asked_for_again(bench, more):
    assert bench.calls_when_asked_again(lambda bench: responses(bench, **more)) == 1


def test_a_chain_that_the_server_must_remember_is_asked_for_whole(bench):
    def system(bench):
        return responses(bench, previous_response_id=responses(bench).id)

    assert bench.calls_when_asked_again(system) == 2


def test_at_the_cap_or_with_no_key_nothing_is_sent(bench):
    bench.policy = Policy.model_validate({"budget": {"calls": 2}})
    bench.answer(lambda bench: [chat(bench) for _ in range(5)])
    assert "budget of 2 calls" in bench.facts.fault
    bench.key = NO_KEY
    bench.answer(messages)
    assert "set ANTHROPIC_API_KEY" in bench.facts.fault
    assert len(bench.provider.requests) == 2


def test_a_call_outside_any_row_is_paid_for_and_is_not_that_rows(bench):
    bench.gateway.session = new_session(bench.root, PRICED)
    chat(bench)
    assert bench.gateway.session.budget.spent.calls == 1
    bench.answer(messages)
    assert (bench.facts.usage.calls, bench.facts.tokens) == (2, 120)


def test_it_listens_on_loopback_and_serves_only_its_own_address(bench):
    address = bench.address("openai", "/v1")
    assert urlsplit(address).hostname == "127.0.0.1"
    _, text = request_and_wait("GET", f"{address}/models?after=a%20b", 5)
    assert json.loads(text)["path"] == "/v1/models?after=a%20b"
    origin = f"http://{urlsplit(address).netloc}"
    for url in (f"{origin}/v1", f"{origin}/{'0' * 32}/{address[-8:]}", f"{address}_2"):
        assert request_and_wait("POST", f"{url}/chat/completions", 5, {"model": "shop"})[0] == 404
    assert not bench.provider.requests


@pytest.mark.parametrize(
    ("variable", "value", "path", "url"),
    [
        ("OPENAI_BASE_URL", "", "responses", "https://api.openai.com/v1/responses"),
        ("OPENAI_BASE_URL", "https://a.example/v1/", "responses", "https://a.example/v1/responses"),
        ("ANTHROPIC_BASE_URL", "", "v1/messages", "https://api.anthropic.com/v1/messages"),
        ("ANTHROPIC_BASE_URL", "", "messages", "https://api.anthropic.com/v1/messages"),
        ("OLLAMA_HOST", "a.example", "api/chat", "http://a.example:11434/api/chat"),
        ("OLLAMA_HOST", ":9", "api/chat", "http://127.0.0.1:9/api/chat"),
    ],
)
def test_where_a_variable_pointed(monkeypatch, variable, value, path, url):
    monkeypatch.setenv(variable, value)
    assert next(one for one in routes() if one.variable == variable).url(path) == url


def test_each_run_follows_the_variables_and_leaves_them_as_they_were(bench, monkeypatch):
    for path in ("/first", "/second"):
        monkeypatch.setenv("OPENAI_BASE_URL", bench.provider.url + path)
        before = dict(os.environ)
        with using(new_session(bench.root, PRICED)):
            for _ in range(2):  # two systems in one task
                os.environ.update(gateway_environment())
            _, text = request_and_wait("GET", f"{os.environ['OPENAI_BASE_URL']}/models", 5)
        assert (json.loads(text)["path"], dict(os.environ)) == (f"{path}/models", before)
