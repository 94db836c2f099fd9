import json
import sys

import pytest
from filelock import FileLock

from evaltasks import command_system
from evaltasks.common.errors import UserError
from tests.calls.in_process import attempts, evaluate, inside
from tests.systems.shop_service import ShopService

ECHO = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"
TROUBLE = """
import json, os, subprocess, sys

HOLD = "import fcntl, time; f = open('held', 'w'); fcntl.flock(f, fcntl.LOCK_EX); time.sleep(90)"
question = sys.stdin.read()
if question == "q0":
    subprocess.run([sys.executable, "-S", "-c", HOLD])
elif question == "q1":
    sys.exit("noise " * 50_000 + "no index for " + os.environ["SHOP_API_KEY"])
elif question == "q2":
    while True:
        print("x" * 2**20)
elif question == "q4":
    print(json.dumps({"answer": "right", "retrieved": [1]}))
elif question == "q5":
    print(json.dumps({"verdict": "right"}))
"""


def run_program(project, source, options=""):
    project.write("bot.py", source)
    project.task(solver=f'command_system([{sys.executable!r}, "-S", "bot.py"], {options})')
    return evaluate(project)


def test_the_input_arrives_as_text_however_long_or_odd(project):
    inputs = ['--help; $(ls) ${HOME} {input} "İ"', "long " * 100_000 + "end", "42"]
    project.write_jsonl("rows.jsonl", ({"id": n, "input": one} for n, one in enumerate(inputs)))
    assert [one.answer for one in attempts(run_program(project, ECHO))] == inputs


def test_a_program_has_its_own_shapes(project):
    run = run_program(project.quiz(1), ECHO, 'body={"a": {"b": "{input}"}}, answer="a.b"')
    assert attempts(run)[0].answer == "q0"


def test_a_program_need_not_read_its_input(project):
    project.write_jsonl("rows.jsonl", [{"input": "long " * 100_000}])
    assert attempts(run_program(project, "print('right')"))[0].answer == "right"


@pytest.mark.slow
def test_one_bad_row_leaves_the_others_whole_and_no_process_behind(project):
    project.env["SHOP_API_KEY"] = "c0ffee5ecret41d8"
    hung, failed, flood, silent, reply, text = attempts(
        run_program(project.quiz(6), TROUBLE, "timeout=4")
    )
    assert hung.failure == "no reply within 4 s"
    assert failed.failure.startswith("the program exited with 1: ...noise")
    assert failed.failure.endswith("no index for [secret SHOP_API_KEY]")
    assert flood.failure == "the reply is larger than the limit of 16 MB"
    assert silent.failure == "the program printed nothing"
    assert (reply.answer, text.answer) == ("right", '{"verdict": "right"}')
    assert "5ecret" not in project.stored_text()
    assert (project.root / "held").exists()
    with FileLock(project.root / "held", timeout=20):  # the hung program's child held this
        pass


def test_the_fingerprint_follows_the_sources(project):
    project.quiz(1)
    first, same, other = (
        run_program(project, source, 'sources=["bot.py"]').system.fingerprint
        for source in (ECHO, ECHO, "print('right')")
    )
    assert first == same != other


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-bot"], "no program no-such-bot on the PATH"),
        (["./evaltasks.yaml"], "not executable"),
        (["cat", "{input}"], "from stdin"),
        ([], "takes a program"),
    ],
)
def test_a_command_that_cannot_run_is_named_at_once(project, command, cause):
    with inside(project), pytest.raises(UserError, match=cause):
        command_system(command)


CHAT = [
    {"role": "user", "content": "I bought a book."},
    {"role": "assistant", "content": "Good!"},
    {"role": "user", "content": "Can I return it?"},
]


@pytest.mark.parametrize(
    "solver",
    [
        'python_system("json:dumps")',
        'command_system(["cat"])',
        'http_system("${SHOP_URL}")',
        'prompt_system("prompt.md")',
        'recorded("replies.jsonl")',
    ],
)
def test_every_system_takes_a_chat_row(project, model_server, solver):
    project.write_jsonl("rows.jsonl", [{"id": "chat", "input": CHAT}])
    project.write_jsonl("replies.jsonl", [{"id": "chat", "answer": json.dumps(CHAT)}])
    project.write("prompt.md", "Be brief.")
    project.task(solver=solver)
    model_server.script = lambda request: json.dumps(request["messages"][1:])
    with ShopService() as service:
        service.script = lambda asked: json.dumps(asked.body["input"])
        project.env["SHOP_URL"] = service.url
        run = evaluate(project, model="openai-api/loop/shop" if "prompt" in solver else "none/none")
    assert json.loads(attempts(run)[0].answer) == CHAT
