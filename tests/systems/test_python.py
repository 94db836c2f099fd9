"""`python_system`, and what every system shares."""

import numpy as np
import pytest

from evaltasks.common.errors import UserError
from evaltasks.record.log import read_run
from evaltasks.systems.reply import SystemFailure, parse_reply
from tests.calls.in_process import attempts, evaluate, scores

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": "Yes?"},
    {"role": "user", "content": "Is it right?"},
]


@pytest.mark.parametrize(
    "code",
    [
        "def answer(q): return f'right {q}'",
        "async def answer(q): return f'right {q}'",
        "async def reply(q): return f'right {q}'\nanswer = lambda q: reply(q)",
        "import asyncio\ndef answer(q): return asyncio.run(asyncio.sleep(0, f'right {q}'))",
    ],
)
def test_a_function_may_be_sync_or_async(project, code):
    project.quiz(2).write("shop.py", code)
    assert [one.answer for one in attempts(evaluate(project))] == ["right q0", "right q1"]


def test_a_module_is_imported_in_the_project_root(project):
    project.quiz(1).write("shop.py", "TEXT = open('rubric.md').read()\nanswer = lambda q: TEXT")
    assert evaluate(project).mean("key_facts") == 1


def test_sync_functions_run_side_by_side(project):
    """All but the first, which goes alone to show whether it reports a cost."""
    code = "import threading\nturns = [*[threading.Barrier(47)] * 47, threading.Barrier(1)]\n"
    project.quiz(48).write(
        "shop.py", code + "answer = lambda q: turns.pop().wait(60) * 0 or 'right'"
    )
    assert evaluate(project, max_samples=48).mean("key_facts") == 1


def test_a_chat_row_arrives_as_plain_messages(project):
    project.quiz(0).write_jsonl("rows.jsonl", [{"input": CHAT}])
    project.write("shop.py", "def answer(messages): return repr(messages)")
    assert attempts(evaluate(project))[0].answer == repr(CHAT)


@pytest.mark.slow
def test_a_hung_thread_fails_its_row_and_does_not_keep_the_process_alive(project):
    project.quiz(3).task(solver='python_system("shop:answer", timeout=3)')
    project.write(
        "shop.py",
        """
        import threading
        def answer(question):
            return threading.Event().wait() if question == "q1" else "right"
        """,
    )
    project.call(
        "inspect", "eval", "tasks/qa.py", "--display", "none", timeout=180, cold=True
    ).expect(0)
    run = read_run(str(project.logs()[0]))
    assert scores(run, "key_facts") == [1, 0, 1]
    assert attempts(run)[1].failure == "no reply within 3 s"


def test_each_kind_of_failure_costs_only_its_own_row(project):
    project.quiz(6).task(solver='python_system("shop:answer", timeout=1)')
    project.write(
        "shop.py",
        """
        import asyncio, sys
        async def answer(question):
            match question:
                case "q0": await asyncio.Event().wait()
                case "q1": raise TimeoutError("the database")
                case "q2": sys.exit(3)
                case "q3": return None
                case "q4": return "half a pair \\ud83d"
            return "right"
        """,
    )
    run = evaluate(project)
    assert scores(run, "key_facts") == [0, 0, 0, 0, 0, 1]
    assert [one.failure for one in attempts(run)[:4]] == [
        "no reply within 1 s",
        "TimeoutError: the database (shop.py:6)",
        "SystemExit: 3 (shop.py:7)",
        "the reply is NoneType, not text or a dict",
    ]


def test_failed_rows_are_an_error_and_no_improvement(project):
    project.quiz(4).answer(["right", "right", "wrong", "wrong"])
    evaluate(project)
    project.evaltasks("baseline").expect(0)
    project.answer(["right", "right", None, None])
    evaluate(project)
    done = project.evaltasks("gate").expect(2, "2 of 4")
    assert "+0.5" not in done.out


def test_reasoning_is_removed_once(project):
    project.quiz(4).answer(
        [
            "<think>right?</think>\n\nNo.",
            "right?</think>No.",
            "<think>It is right, or",
            "<think>hm</think>It is right to end with </think> there.",
        ]
    )
    run = evaluate(project)
    answers = ["No.", "No.", "", "It is right to end with </think> there."]
    assert [one.answer for one in attempts(run)] == answers
    assert scores(run, "key_facts") == [0, 0, 0, 1]

    project.task(solver=f"recorded({run.logs[0]!r})")
    assert [one.answer for one in attempts(evaluate(project))] == answers


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("shop.answer", "should have the form module:function"),
        ("shop:anser", "did you mean answer"),
        ("shop:ANSWERS", "not a function"),
        ("store:answer", "no module 'store'"),
    ],
)
def test_a_wrong_name_is_explained(project, target, message):
    project.quiz(1).task(solver=f"python_system({target!r})")
    with pytest.raises(UserError, match=message):
        evaluate(project)


def test_ids_may_come_straight_from_a_vector_index():
    for ids in (np.array([7, 2]), [np.int64(7), 2], ("7", "2")):
        assert parse_reply({"retrieved": ids}).retrieved == ["7", "2"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"text": "right"}, "its keys: text"),
        ({"answer": object()}, "answer: "),
        ({"retrieved": {"a", "b"}}, "a set has another order"),
        ({"answer": "right", "cost": -1}, "cost: should be"),
        ({"answer": "x" * 1_000_001}, "at most 1000000"),
    ],
)
def test_a_malformed_reply_is_explained(reply, message):
    with pytest.raises(SystemFailure, match=message):
        parse_reply(reply)
