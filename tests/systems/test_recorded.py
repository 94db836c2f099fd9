"""`recorded`."""

import pytest

from evaltasks.common.errors import UserError
from tests.calls.in_process import attempts, evaluate, scores


def test_replies_are_found_by_id_and_a_missing_one_is_a_failure(project):
    project.quiz(3).task(solver='recorded("saved.jsonl")')
    project.write_jsonl(
        "saved.jsonl",
        [{"id": "r002", "answer": "right", "cost": 9}, {"id": "r000", "answer": "wrong"}],
    )
    run = evaluate(project)
    assert scores(run, "key_facts") == [0, 0, 1]
    assert attempts(run)[1].failure == "there is no saved reply for this row"
    assert (run.usage.usd, attempts(run)[2].seconds) == (0, None)


def test_a_log_is_replayed_epoch_by_epoch_with_its_context(project):
    project.quiz(1).write(
        "shop.py",
        """
        replies = iter(["a", "b"])
        def answer(question):
            return {"answer": (text := next(replies)), "retrieved": ["d1"], "context": [text]}
        """,
    )
    first = evaluate(project, epochs=2)
    project.task(solver=f"recorded({first.logs[0]!r})")
    was, now = (run.rows["r000"].attempts for run in (first, evaluate(project, epochs=2)))
    assert [one.reply_hash for one in now] == [one.reply_hash for one in was]
    assert sorted(one.answer for one in now) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"answer": "a"}', "line 1: id: missing"),
        ('{"id": 1, "answer": "a"}\n\n{"id": "1", "answer": "b"}', "line 3: a second reply"),
        ('{"id": 1, "output": "a"}', "line 1: the reply has no answer"),
        ('{"id": 1,', "line 1: not valid JSON"),
    ],
)
def test_a_bad_line_is_named(project, text, message):
    project.quiz(1).task(solver='recorded("saved.jsonl")')
    project.write("saved.jsonl", text)
    with pytest.raises(UserError, match=message):
        evaluate(project)
