"""`evaltasks.run`, from the places where people call it."""

import os
import sys
import textwrap

import pytest

import evaltasks
from tests.calls.in_process import inside

TESTS = """
import pytest

import evaltasks
import shop


@pytest.fixture
def anyio_backend():
    return "asyncio"


def test_sync():
    assert evaltasks.run("qa").passed


@pytest.mark.anyio
async def test_async(monkeypatch):
    monkeypatch.setattr(shop, "answer", lambda question: "wrong")
    result = evaltasks.run("qa")
    assert result.passed, result
"""


def test_each_call_sees_the_project_as_it_is_then(project):
    project.quiz(6).take_baseline()
    with inside(project):
        same = evaltasks.run()
        project.answer(["wrong"] * 6)
        worse = evaltasks.run("qa")
        overridden = evaltasks.run(project.root / "tasks/qa.py", override="intended")
        project.task("key_facts(), max_length(9)")
        project.answer([f"right {i}" for i in range(6)])
        mended = evaltasks.run()
    assert (same.verdict, same.passed, bool(same)) == ("pass", True, True)
    assert (worse.verdict, worse.passed, bool(worse)) == ("regressed", False, False)
    assert (overridden.verdict, overridden.passed) == ("regressed", True)
    assert [metric.name for metric in mended.tasks[0].metrics] == ["key_facts", "max_length"]
    assert repr(worse) == str(worse) and str(worse).startswith("REGRESSED  qa")
    assert "<table" in worse._repr_html_()


def test_a_module_of_the_callers_is_imported_anew_once_it_is_edited(project):
    project.quiz(6).take_baseline()
    with inside(project):
        sys.path.insert(0, str(project.root))
        shop = __import__("shop")
        assert evaltasks.run().passed
        project.write("shop.py", "def answer(question): return 'wrong'")
        assert not evaltasks.run().passed
        assert sys.modules["shop"] is shop


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [(["qb"], {}, "no task qb"), ([print], {}, "names of tasks"), ([], {"tier": "all"}, "tier")],
)
def test_a_wrong_call_raises(project, tasks, options, message):
    with inside(project.quiz(1)), pytest.raises(evaltasks.UserError, match=message):
        evaltasks.run(*tasks, **options)


@pytest.mark.slow
def test_under_pytest_a_failure_prints_the_whole_report(project):
    project.quiz(6).take_baseline()
    project.write("test_evals.py", TESTS)
    done = project.call(sys.executable, "-m", "pytest", "-q", "--tb=short", "test_evals.py")
    done.expect(
        1, "1 failed, 1 passed", "REGRESSED  qa", "missing fact: right", "If this is intended"
    )


@pytest.mark.slow
def test_in_a_jupyter_kernel(project):
    from jupyter_client.manager import start_new_kernel

    project.quiz(6).take_baseline()
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{project.env['PATH']}"  # noqa: PTH120
    manager, client = start_new_kernel(cwd=project.root, env=project.env | {"PATH": path})

    def cell(code):
        shown = []
        reply = client.execute_interactive(
            textwrap.dedent(code), timeout=120, output_hook=lambda one: shown.append(one["content"])
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return [one["data"] for one in shown if "data" in one][-1]

    try:
        assert cell("import evaltasks; evaltasks.run()")["text/plain"].startswith("PASS")
        project.answer(["wrong"] * 6)
        shown = cell("evaltasks.run('qa')")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert "REGRESSED" in shown["text/html"] and "<table" in shown["text/html"]
