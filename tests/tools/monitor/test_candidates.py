from pathlib import Path

from evaltasks.dataset.load import load_rows
from evaltasks.tools.monitor import candidates
from evaltasks.tools.monitor.alarm import Example
from evaltasks.tools.monitor.state import open_state
from tests.tools.monitor.feeds import invoke, monitor, poor, steady, stored, trace, write

PERSONAL = "I am ann@mail.example, card 4111 1111 1111 1111"


def review(typed, *arguments):
    return invoke("review", "--state", "state", "--by", "tester", *arguments, typed=typed)


def test_each_kind_of_failure_is_a_candidate_once():
    records = [
        trace(0, scores={"helpful": 1}),
        trace(1, 0, input="Where is it?"),
        trace(2, 0, input="where  is it"),
        trace(3, tags=["escalated"]),
        trace(4, scores={"escalated": True}),
        trace(5, scores={"helpful": 0.2, "escalated": False}),
        trace(6, None, answer=None, error="timeout"),
        trace(7, 0, input="Already golden"),
    ]
    write("v1.jsonl", [{"input": "already golden."}])
    assert monitor(write("a.jsonl", records), "--dataset", "v1.jsonl").result["candidates"] == 5
    done = review("s\n" * 5).expect(0, "thumbs down (thumbs 0), asked 2 times", "No row was added")
    assert done.out.count("of 5  escalated") == done.out.count("of 5  low score") == 2


def test_personal_data_and_secrets_reach_neither_state_nor_reports(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "opensesame99")
    text = f"{PERSONAL}, token opensesame99"
    chat = [{"role": role, "content": text} for role in ("user", "assistant", "user")]
    later = [trace(n, 0, input=chat if n % 2 else text, answer=text) for n in range(1000, 1600)]
    write("a.jsonl", steady(0, 900) + poor(900, 1000, input=text) + later + poor(1600, 1601))
    done = monitor("a.jsonl", "--html", "page.html").expect(1, "[email], card [card]")
    everything = repr(done) + stored() + Path("page.html").read_text("utf-8")
    assert not any(part in everything for part in ("ann@", "4111 1111", "opensesame"))


def test_accepted_rows_make_the_next_version_and_a_fifth_is_held_out():
    write("v1.jsonl", [{"id": "old", "input": "Do you ship?"}])
    monitor(write("a.jsonl", poor(0, 7)), "--dataset", "v1.jsonl")
    review("a\nIn 14 days.\n14; days|weeks\n" * 5 + "r\nq\n").expect(0, "v2.jsonl with 5 new rows")
    old, *new = load_rows(Path("v2.jsonl"))
    assert old.id == "old" and len(load_rows(Path("v1.jsonl"))) == 1
    assert [row.split for row in new] == ["dev"] * 4 + ["holdout"]
    assert [row.critical for row in new] == [True] * 4 + [False]
    assert new[0].plain()["expected"] == {"reference": "In 14 days.", "facts": ["14", "days|weeks"]}
    assert new[0].source == {
        "trace": "t6",
        "time": "2025-06-15T15:06:46+00:00",
        "model": "model-a",
        "reason": "thumbs down",
        "reviewed_by": "tester",
    }

    again = [one | {"id": "again" + one["id"]} for one in poor(0, 7)]
    assert monitor(write("b.jsonl", again)).result["candidates"] == 1
    review("e\nWithout the name?\nYes.\n\n").expect(0, "v3.jsonl with 1 new row")
    assert [row.input for row in load_rows(Path("v3.jsonl"))][6:] == ["Without the name?"]


def test_the_models_answer_is_never_the_reference_and_an_interruption_keeps_what_was_typed():
    monitor(write("a.jsonl", poor(0, 2)))
    review("").expect(2, "--dataset FILE")
    review("a\n\n \nMine.\na|\n\na\n\n\n", "--dataset", "v1.jsonl").expect(0, "an empty fact")
    (row,) = load_rows(Path("v1.jsonl"))
    assert row.expected.reference == ["Mine."]
    assert monitor("a.jsonl").result["candidates"] == 1


def test_a_full_queue_keeps_the_newest_and_those_that_an_alarm_names(monkeypatch):
    monkeypatch.setattr(candidates, "KEPT_PER_REASON", 3)
    done = monitor(write("a.jsonl", steady(0, 1102) + poor(1102, 1200))).expect(1)
    assert done.result["candidates"] == 8
    shown = review("s\n" * 8, "--dataset", "v1.jsonl").out
    assert shown.index("trace t1102") < shown.index("trace t1199")


def test_variables_are_masked_and_kept_and_tell_candidates_apart():
    records = [
        trace(0, 0, input="Refund?", vars={"plan": "free", "contact": "ann@mail.example"}),
        trace(1, 0, input={"question": "Refund?", "plan": "pro"}),
        trace(2, 0, input={"city": "Oslo", "days": 3}, id="ann@mail.example"),
        trace(3, 0, input="Refund?", vars={"plan": "gold"}),
    ]
    write("v1.jsonl", [{"input": "refund", "vars": {"plan": "gold"}}])
    assert monitor(write("a.jsonl", records), "--dataset", "v1.jsonl").result["candidates"] == 3
    review("a\nYes.\n\n" * 3).expect(0, "3 new rows")
    assert [row.variables for row in load_rows(Path("v2.jsonl"))[1:]] == [
        {"city": "Oslo", "days": 3},
        {"plan": "pro"},
        {"plan": "free", "contact": "[email]"},
    ]
    assert "ann@" not in Path("v2.jsonl").read_text("utf-8")


def test_a_review_needs_a_state():
    review("").expect(2, "no monitor state")
    assert not Path("state").exists()


def test_a_trace_offered_for_two_reasons_was_asked_once(tmp_path):
    example = Example("t1", 0, "Where is it?", "Here.")
    with open_state(tmp_path, create=True) as state:
        table = candidates.Candidates(state.db)
        table.add([candidates.Candidate(example, r) for r in ("low score", "new cohort")], set())
        assert [one.seen for one in table.waiting(set())] == [1]
