"""`gateway=True` under `evaltasks run`, for a function, a program and a started service."""

import json
import shutil
import sys

import pytest

from evaltasks.record.log import read_run
from tests.support.model_server import UseTool
from tests.support.provider_server import ProviderServer

ROWS = 12
AGENT = """
from openai import OpenAI

client = OpenAI()
TOOLS = [dict(type="function", function=dict(name="look_up", description="Look."))]


def answer(question):
    messages = [dict(role="user", content=question)]
    first = client.chat.completions.create(model="shop", messages=messages, tools=TOOLS)
    (call,) = first.choices[0].message.tool_calls
    messages.append(dict(role="assistant", tool_calls=[call.model_dump()]))
    messages.append(dict(role="tool", tool_call_id=call.id, content="In stock."))
    stream = client.chat.completions.create(model="shop", messages=messages, stream=True)
    said = "".join(chunk.choices[0].delta.content or "" for chunk in stream)
    return said
"""
CHAT = """
from openai import OpenAI

client = OpenAI()


def answer(chat):
    return client.chat.completions.create(model="shop", messages=chat).choices[0].message.content
"""
PROGRAM = """
const content = require("fs").readFileSync(0, "utf8");
fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", {
  method: "POST",
  headers: { "x-api-key": process.env.ANTHROPIC_API_KEY },
  body: JSON.stringify({ model: "shop", messages: [{ role: "user", content }] }),
}).then((reply) => reply.json()).then((reply) => console.log(reply.content[0].text));
"""
SERVICE = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        row = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(dict(model="shop", messages=[dict(role="user", content=row["input"])]))
        key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
        asked = Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode(), key)
        said = json.load(urlopen(asked))["choices"][0]["message"]["content"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(said.encode())

ThreadingHTTPServer.request_queue_size = 64
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
FUNCTION = 'python_system("shop:answer", gateway=True)'


@pytest.fixture
def provider(project):
    def script(asked):
        number = next(server.serial)
        if asked.get("tools"):
            return UseTool("look_up", {"worse": 1} if "worse" in str(asked) else {}, f"c{number}")
        return f"{'wrong' if 'worse' in json.dumps(asked) else 'right'}, wording {number}"

    with ProviderServer() as server:
        server.script = script
        project.env |= server.environment
        project.quiz(ROWS).write("shop.py", AGENT)
        project.write("evaltasks.yaml", "repeats: 1\nprices: {shop: {input: 1000, output: 0}}")
        yield server
        server.shutdown()


def answers(project):
    run = read_run(str(project.logs()[-1]))
    firsts = {row.id: row.attempts[0] for row in run.rows.values()}
    assert len({len(one.calls) for one in firsts.values()}) == 1  # each call went to its own row
    return {row_id: one.answer for row_id, one in firsts.items()}


@pytest.mark.parametrize(
    "system",
    [
        FUNCTION,
        pytest.param(
            'command_system(["node", "bot.js"], gateway=True)',
            marks=[
                pytest.mark.slow,
                pytest.mark.skipif(not shutil.which("node"), reason="needs Node"),
            ],
        ),
        f'http_system("http://127.0.0.1:{{port}}/", gateway=True, '
        f'start=[{sys.executable!r}, "service.py", "{{port}}"])',
    ],
    ids=["function", "program", "service"],
)
@pytest.mark.slow
def test_an_unchanged_system_makes_no_call_and_needs_no_key(project, provider, system):
    project.write("bot.js", PROGRAM)
    project.write("service.py", SERVICE)
    project.task(solver=system)
    project.take_baseline()
    first = answers(project)
    assert len(set(first.values())) == ROWS
    assert provider.key not in project.stored_text()

    provider.take_requests()
    del project.env["OPENAI_API_KEY"], project.env["ANTHROPIC_API_KEY"]
    project.evaltasks("run").expect(0, "replayed")
    assert (answers(project), provider.requests) == (first, [])

    project.write("rows.jsonl", project.read("rows.jsonl") + '{"id": "new", "input": "Hi"}\n')
    project.evaltasks("run").expect(2, "has no key: set ")


@pytest.mark.slow
def test_replay_hides_no_worse_tool_second_call_or_code(project, provider):
    project.task(solver=FUNCTION)
    project.take_baseline()
    for old, new, calls in [
        ("Look.", "A worse description.", 2 * ROWS),
        ("In stock.", "A worse result.", ROWS),
        ('"shop", messages=messages, stream', '"worse", messages=messages, stream', ROWS),
        ("return said", "return said[1:]", 0),
    ]:
        provider.take_requests()
        project.write("shop.py", AGENT.replace(old, new))
        project.evaltasks("run").expect(1, "REGRESSED")
        assert len(provider.requests) == calls


@pytest.mark.slow
def test_a_change_of_the_yardstick_needs_no_key_under_base_either(project, provider):
    project.call("git", "init", "-b", "main").expect(0)
    project.task(solver=FUNCTION)
    project.take_baseline()
    project.call("git", "add", "-A", ":!logs")
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    project.call("git", *author, "commit", "-m", "Take a baseline").expect(0)
    provider.take_requests()
    del project.env["OPENAI_API_KEY"]
    project.task("key_facts(), max_length(500)", FUNCTION)
    project.evaltasks("run", "--estimate").expect(0, f"0 to {2 * ROWS}")
    project.evaltasks("run", "--base", "main").expect(0)
    assert not provider.requests


def test_the_gateways_calls_are_held_to_the_budget(project, provider):
    project.task(solver=FUNCTION)
    project.write("evaltasks.yaml", "budget: {usd: 1}\nprices: {shop: {input: 1000, output: 0}}")
    project.evaltasks("run").expect(2, "budget of $1 was reached")
    assert 0 < sum(not asked.get("stream") for asked in provider.requests) * 0.1 <= 1


@pytest.mark.slow
def test_answers_that_vary_say_how_to_turn_replay_on_or_why_it_is_off(project, provider):
    project.task(solver='python_system("shop:answer")')
    project.take_baseline()
    project.evaltasks("run").expect(0, "gateway=True")
    project.task(solver=FUNCTION)
    early = f"import sys; sys.path.insert(0, {str(project.root)!r}); import shop"
    project.write("tasks/qa.py", early + project.read("tasks/qa.py"))
    project.take_baseline()
    project.evaltasks("run").expect(0, "No call came through the gateway")


def test_a_real_ollama_is_replayed_through_both_of_its_apis(project, ollama_model):
    project.quiz(1).write("shop.py", OLLAMA.replace("MODEL", ollama_model.removeprefix("ollama/")))
    address = project.env.get("OLLAMA_BASE_URL", "http://localhost:11434/v1")
    project.env |= {"OPENAI_BASE_URL": address, "OLLAMA_HOST": address.removesuffix("/v1")}
    project.task("max_length(2000)", FUNCTION)
    project.take_baseline()
    first = answers(project)
    project.evaltasks("run").expect(0)
    run = read_run(str(project.logs()[-1]))
    assert (answers(project), run.usage.calls, run.usage.replayed) == (first, 0, 2)
    assert all(call.tokens > 8 for call in run.rows["r000"].attempts[0].calls)


OLLAMA = """
import json, os
from urllib.request import urlopen
from openai import OpenAI

def answer(question):
    messages = [dict(role="user", content="Name a colour. " + question)]
    body = dict(model="MODEL", messages=messages, options=dict(num_predict=8))
    lines = urlopen(os.environ["OLLAMA_HOST"] + "/api/chat", json.dumps(body).encode())
    own = "".join(json.loads(line)["message"]["content"] for line in lines)
    create = OpenAI(api_key="unused").chat.completions.create
    return own + create(model="MODEL", messages=messages, max_tokens=8).choices[0].message.content
"""


@pytest.mark.slow
def test_rows_that_open_with_the_same_request_replay_whole(project, provider):
    rows = project.read_jsonl("rows.jsonl")
    for number, row in enumerate(rows):
        row |= {"input": f"opener {number % 3}", "turns": [f"order {number}"]}
    project.write_jsonl("rows.jsonl", rows)
    project.write("shop.py", CHAT)
    project.task(solver=f"conversation({FUNCTION})")
    project.evaltasks("run").expect(2)
    assert len(provider.take_requests()) == 3 + ROWS
    for _ in range(3):
        project.evaltasks("baseline").expect(0)
        project.evaltasks("run").expect(0)
        assert not provider.take_requests()
        project.evaltasks("run", "--for-baseline").expect(0)
        assert 2 <= len(provider.take_requests()) <= 3
