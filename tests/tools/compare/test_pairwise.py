"""`compare --pairwise`, through the real command and a scripted judge."""

import json

import pytest

from tests.support.model_server import GRADER, quoted
from tests.support.project import Project
from tests.tools.compare.support import log_answers

PAIRS = [
    *[("right", "wrong")] * 12,
    ("wrong", "right"),
    *[("same", "same\n")] * 2,
    *[("even one", "even two")] * 3,
    *[("slot one", "slot two")] * 4,
    ("mute", "right"),
    ("right", None),
]


def judge(request):
    first, second = quoted(request, "first"), quoted(request, "second")
    if "mute" in (first, second):
        return "I cannot say."
    winner = "tie" if "even" in first else "second" if second == "right" else "first"
    return json.dumps({"reason": "scripted", "winner": winner})


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pairs"))
    rows = [
        {"id": f"r{i:02}", "input": f"q{i}", "expected": {"reference": "So.", "facts": ["right"]}}
        for i in range(len(PAIRS))
    ]
    old, new = zip(*PAIRS, strict=True)
    return project, log_answers(project, rows, {"old": old, "new": new})


@pytest.fixture
def command(made, model_server):
    model_server.script = judge
    return ("compare", *made[1], "--pairwise", "--json", "o.json")


@pytest.mark.slow
def test_only_what_holds_in_both_orders_counts_and_nothing_is_asked_twice(
    project, model_server, command
):
    project.evaltasks(*command, *GRADER).expect(0, "2 ties, at no call")
    (duel,) = project.read_json("o.json")["pairwise"]["duels"]
    counts = ("a_wins", "b_wins", "ties", "order_decided", "no_verdict", "identical", "forfeits")
    assert [duel[name] for name in counts] == [13, 1, 5, 4, 1, 2, 1]
    assert duel["a_share"]["mean"] == pytest.approx(13 / 14)
    assert duel["first_slot"]["mean"] == pytest.approx((13 + 8) / (26 + 8))
    assert duel["winner"] == "old"
    asked = model_server.take_requests()
    assert len(asked) == 2 * 21
    assert {quoted(request, "reference") for request in asked} == {"So."}

    project.evaltasks(*command, *GRADER).expect(0, "2 calls made, 40 saved")
    assert {quoted(request, "question") for request in model_server.take_requests()} == {"q22"}


def test_a_judge_that_is_often_mute_names_no_winner(project, model_server, command):
    project.write("mine.md", "---\nname: tone\nversion: 1\n---\nPrefer the kinder answer.")
    model_server.script = lambda r: "" if "even" in quoted(r, "first") else judge(r)
    project.evaltasks(*command, *GRADER, "--rubric", "mine.md").expect(2, "4 of 24 pairs got no")
    assert project.read_json("o.json")["pairwise"]["duels"][0]["winner"] is None
    assert "kinder" in model_server.requests[0]["messages"][0]["content"]


def test_the_budget_stops_the_judge(project, model_server, command):
    project.write("evaltasks.yaml", "budget: {calls: 7}")
    project.evaltasks(*command, *GRADER).expect(2, "budget of 7 calls")
    assert len(model_server.requests) == 7


def test_with_no_judge_it_says_how_to_name_one(project, command):
    project.evaltasks(*command).expect(2, "--model-role grader=")


def test_peoples_labels_stand_beside_the_judge(project, command):
    labels = [
        {"id": f"r{i:02}", "answer": answer, "label": answer == "right"}
        for i, pair in enumerate(PAIRS)
        for answer in filter(None, pair)
    ]
    project.write_jsonl("labels.jsonl", labels)
    project.evaltasks(*command, *GRADER).expect(0, "old is best on people's score")
    people = [run["metrics"]["people"]["mean"] for run in project.read_json("o.json")["runs"]]
    assert people == pytest.approx([13 / 24, 2 / 24])
