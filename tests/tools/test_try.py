import pytest

from tests.support.model_server import GRADER


@pytest.fixture
def shop(project):
    project.quiz(14)
    rows = project.read_jsonl("rows.jsonl")
    for row in rows[:3]:
        row["tags"] = ["billing"]
    rows[13]["split"] = "holdout"
    project.write_jsonl("rows.jsonl", rows)
    return project


@pytest.mark.slow
def test_a_row_is_shown_beside_the_baseline_and_is_no_log_for_the_gate(shop):
    shop.take_baseline()
    reply = {"answer": "wrong 1", "context": ["Clause 9."], "tool_calls": [{"name": "refund"}]}
    shop.answer(["right 0", reply, *(f"right {i}" for i in range(2, 14))])
    done = shop.evaltasks("try", "--row", "r001").expect(0, "right 1", "wrong 1", "missing fact")
    assert "r000" not in done.out and "Clause 9." not in done.out
    more = shop.evaltasks("try", "qa", "--tag", "billing", "--context", "--tool-calls")
    more.expect(0, "3 rows", "Clause 9.", "refund", "as before")
    log = next((shop.root / "logs/try").glob("*.eval"))
    shop.evaltasks("gate", log).expect(2, "evaltasks try")
    shop.evaltasks("baseline", log, "--reason", "so").expect(2, "evaltasks try")


@pytest.mark.slow
def test_the_rows_that_broke_come_before_those_that_always_failed(shop):
    shop.evaltasks("try", "--failing").expect(2, "needs a log or a baseline")
    shop.answer(["wrong" if i == 2 else "right" for i in range(14)])
    shop.take_baseline()
    shop.answer(["wrong" if i in (2, 7) else "right" for i in range(14)])
    shop.inspect_eval().expect(0)
    done = shop.evaltasks("try", "--failing", "--limit", 1).expect(0, "1 row of the 2", "r007")
    assert "r002" not in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--row", "r013"), "no row r013 outside the holdout"),
        (("-T", "tier=release"), "stays locked"),
        (("--tag", "biling"), "did you mean billing"),
    ],
)
def test_what_cannot_be_tried(shop, arguments, message):
    shop.evaltasks("try", *arguments).expect(2, message)
    assert not (shop.root / "holdout-uses.jsonl").exists()


def test_known_verdicts_are_not_paid_for_again(project, model_server):
    project.quiz(12, 'rubric_judge("rubric.md")')
    for _ in range(2):
        project.evaltasks("try", *GRADER).expect(0, "10 rows of the 12", "by its keyword")
    assert len(model_server.requests) == 10
