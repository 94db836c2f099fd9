"""What a system starts lasts for the whole run, and no longer."""

import os
import signal
import sys
import time

import pytest
from inspect_ai.log import read_eval_log

from evaltasks import UserError, http_system
from evaltasks.record.log import read_run
from tests.calls.in_process import attempts, evaluate, scores
from tests.systems.shop_service import ShopService

HERE_AND_APART = pytest.mark.parametrize("python", [None, sys.executable], ids=["here", "apart"])
SETUPS = """
import contextlib, time

def note(word):
    with open("notes", "a") as file:
        print(word, file=file)

def plain():
    time.sleep(0.5)
    note("start")

@contextlib.contextmanager
def manager():
    plain()
    yield
    note("stop")

async def generator():
    with manager():
        yield

def broken():
    raise OSError("no index")

def answer(question):
    note("ask")
    return "right"
"""
DIES_WHEN_ASKED = """
import os, socket, sys

listener = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while b"POST" not in (client := listener.accept()[0]).recv(999):
    client.send(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
    client.close()
print("out of memory", file=sys.stderr, flush=True)
os._exit(1)
"""
SERVICE = """
import http.server, os, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"right")

with open("pids", "a") as file:
    print(os.getpid(), file=file)
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
HANGS = """
import os, subprocess, time

def answer(question=None):
    child = subprocess.Popen(["sleep", "600"])
    with open("pids", "a") as file:
        print(os.getpid(), child.pid, file=file)
    time.sleep(600)

if __name__ == "__main__":
    answer()
"""


def started(url="http://127.0.0.1:{port}", *more):
    return f"http_system({url!r}, start={[sys.executable, 'service.py', '{port}', *more]})"


def is_running(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
            return stat.read().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError:
        return sys.platform != "linux"
    except ProcessLookupError:
        return False


def soon(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds()


def pids(project):
    return list(map(int, project.read("pids").split())) if (project.root / "pids").exists() else []


@pytest.mark.parametrize(
    ("setup", "python"),
    [("plain", None), ("manager", None), ("generator", None), ("generator", sys.executable)],
)
def test_a_setup_runs_once_and_is_not_timed(project, setup, python):
    project.quiz(3).write("shop.py", SETUPS)
    project.task(solver=f'python_system("shop:answer", setup="shop:{setup}", python={python!r})')
    run = evaluate(project, epochs=2)
    assert project.read("notes").split() == ["start", *["ask"] * 6, *["stop"] * (setup != "plain")]
    assert min(one.seconds for one in attempts(run)) < 0.5


@HERE_AND_APART
def test_a_setup_that_fails_is_an_error_with_its_line(project, python):
    project.quiz(2).write("shop.py", SETUPS)
    project.task(solver=f'python_system("shop:answer", setup="shop:broken", python={python!r})')
    failure = attempts(evaluate(project))[0].failure
    assert failure == "shop:answer could not start: OSError: no index (shop.py:23)"


@HERE_AND_APART
def test_a_crash_has_its_line_in_the_report_and_its_traceback_in_the_log(project, python):
    project.quiz(2).task(solver=f'python_system("shop:answer", python={python!r})')
    project.write("plans.py", "import json\n\ndef plan_of(q):\n    return json.loads(q)")
    project.write(
        "shop.py",
        """
        import plans
        def answer(question):
            print("a line of its own")
            return "right" if question == "q0" else plans.plan_of(question)
        """,
    )
    run = evaluate(project)
    assert scores(run, "key_facts") == [1, 0]
    assert attempts(run)[1].failure.endswith("(char 0) (plans.py:4)")
    traceback = read_eval_log(project.logs()[0]).samples[1].store["traceback"]
    assert 'shop.py", line 5, in answer' in traceback and "JSONDecodeError" in traceback


def test_the_projects_interpreter_starts_again_after_it_dies(project):
    project.quiz(3).task(solver=f'python_system("shop:answer", python={sys.executable!r})')
    code = "import os\ndef answer(q): return os._exit(3) if q == 'q1' else 'right'"
    project.write("shop.py", code)
    run = evaluate(project, max_samples=1)
    assert [one.failure for one in attempts(run)] == [None, "the interpreter exited with 3", None]


def test_a_session_that_a_function_keeps_lasts_through_every_pass_of_a_run(project):
    """The answers vary, so that taking a baseline asks every row again."""
    with ShopService() as service:
        project.quiz(4).write(
            "shop.py",
            f"""
            import contextlib, uuid, aiohttp

            @contextlib.asynccontextmanager
            async def start():
                global session
                async with aiohttp.ClientSession() as session:
                    print("started")
                    yield
                print("stopped")

            async def answer(question):
                async with session.post("{service.url}", json=question) as response:
                    return (await response.json())["answer"] + " " + uuid.uuid4().hex
            """,
        )
        project.task(solver='python_system("shop:answer", setup="shop:start")')
        out = project.evaltasks("run", "--for-baseline").out
    assert len(project.logs()) > 1, out
    assert (out.count("started"), out.count("stopped")) == (1, 1), out
    assert all(read_run(str(log)).mean("key_facts") == 1 for log in project.logs())


def test_a_service_is_started_once_and_stopped(project):
    project.quiz(3).write("service.py", SERVICE)
    project.task(solver=started())
    assert evaluate(project, epochs=2).mean("key_facts") == 1
    (pid,) = pids(project)
    assert not is_running(pid)


def test_a_service_that_does_not_start_says_why(project):
    project.quiz(2).write("service.py", "import shop_models")
    project.task(solver=started())
    failure = attempts(evaluate(project))[0].failure
    assert "exited with 1 before it answered" in failure and "shop_models" in failure


def test_a_service_that_dies_in_the_run_says_how(project):
    project.quiz(2).write("service.py", DIES_WHEN_ASKED)
    project.task(solver=started())
    assert "exited with 1: out of memory" in attempts(evaluate(project))[0].failure


def test_an_older_service_at_the_same_address_is_not_measured(project):
    with ShopService() as older:
        project.quiz(1).task(solver=started(older.url))
        assert "something already answers" in attempts(evaluate(project))[0].failure


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solver", "number"),
    [
        (f'command_system([{sys.executable!r}, "shop.py"])', signal.SIGKILL),
        (f'python_system("shop:answer", python={sys.executable!r})', signal.SIGTERM),
        (f'python_system("shop:answer", python={sys.executable!r})', signal.SIGINT),
        (f'http_system("http://127.0.0.1:{{port}}", start=[{sys.executable!r}, "shop.py"])', 9),
    ],
    ids=["program", "interpreter", "interrupted", "service"],
)
def test_no_process_outlives_a_run_that_is_killed(project, solver, number):
    project.quiz(1).write("shop.py", HANGS)
    project.task(solver=solver)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with project.start("evaltasks", "run", cold=True) as process:
        assert soon(lambda: pids(project))
        process.send_signal(number)
        assert soon(lambda: not any(map(is_running, pids(project))), 30)
        out = process.communicate(timeout=60)[0]
    assert process.returncode != 0 and "Traceback" not in out, out


def test_only_a_service_that_is_started_can_use_the_gateway():
    with pytest.raises(UserError, match="needs start="):
        http_system("http://127.0.0.1:1", gateway=True)
