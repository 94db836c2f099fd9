"""`compare --cascade`: the arithmetic on records, and the routing through the real command."""

import json

import pytest

from evaltasks.common.errors import UserError
from evaltasks.common.policy import Policy
from evaltasks.record.metric import MetricInfo
from evaltasks.scorers.check import Case, Outcome
from evaltasks.scorers.wrapper import Measure
from evaltasks.tools.compare.cascade import cascade_of
from evaltasks.tools.compare.entrants import Entrant
from evaltasks.tools.compare.routing import Routing, add_check
from tests.support.model_server import GRADER, quoted
from tests.support.project import Project
from tests.support.runs import make_run
from tests.tools.compare.support import log_answers, spending

FAST = [
    *["It is 14 days."] * 5,  # 14 is in the context
    *["It is 30 days."] * 3,  # 30 is only in the reference, which production does not have
    *["I would rather talk about something quite different today."] * 2,
]


def entrants():
    fast = spending(make_run(facts=[1, 1, 0, 0], short=[1, 0, 0, 1]), 1.0, 0.001)
    slow = spending(make_run(facts=[1, 0, 1, 1], short=[1, 1, 1, 1]), 10.0, 0.01)
    return Entrant(fast, {}, "fast"), Entrant(slow, {}, "slow")


def test_an_escalated_row_has_the_slow_score_and_the_time_and_cost_of_both():
    found = cascade_of(
        *entrants(), Routing(["short"], {("r001", 0), ("r002", 0)}, 0.5, 0.0001), Policy()
    )
    assert found.escalated.mean == 0.5
    assert {name: one.mean for name, one in found.standing.metrics.items()} == {"facts": 0.5}
    assert (found.standing.median_seconds, found.standing.p95_seconds) == (6.5, 11.5)
    assert found.standing.usd_per_answer == pytest.approx(0.001 + 0.0001 + 0.01 / 2)


def test_a_cost_that_is_not_known_is_not_taken_for_nothing():
    fast, slow = entrants()
    spending(slow.run, 10.0, None)
    assert (
        cascade_of(fast, slow, Routing(["short"], {("r001", 0)}), Policy()).standing.usd_per_answer
        is None
    )


def test_the_check_that_routes_cannot_be_the_only_measure():
    with pytest.raises(UserError, match="must not measure the result"):
        cascade_of(*entrants(), Routing(["short", "facts"], set()), Policy())


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("cascade"))
    expected = {"reference": "It is 30 days.", "facts": ["30"]}
    rows = [{"id": f"r{i}", "input": "How long?", "expected": expected} for i in range(10)]
    fast = [{"answer": answer, "context": ["Returns take 14 days."]} for answer in FAST]
    answers = {"fast": fast, "slow": ["It is 30 days."] * 10}
    logs = log_answers(project, rows, answers, "key_facts(), max_length(20), invented_numbers()")
    return project, ("compare", *logs, "--cascade", "--json", "o.json")


def cascade(made, *options):
    project, command = made
    project.evaltasks(*command, *options).expect(0, "fast, then slow")
    (found,) = project.read_json("o.json")["cascades"]
    metrics = {name: one["mean"] for name, one in found["standing"]["metrics"].items()}
    return found["checks"], found["escalated"]["mean"], metrics


def test_by_default_the_tasks_rules_that_need_no_reference_route(made):
    assert cascade(made) == (["max_length", "invented_numbers"], 0.5, {"key_facts": 0.5})


def test_a_check_is_run_again_without_the_reference_that_its_logged_score_saw(made):
    _, escalated, metrics = cascade(made, "--check", "invented_numbers")
    assert (escalated, metrics) == (0.3, {"key_facts": 0.3, "max_length": 0.8})


def test_a_judge_can_route_and_sees_no_reference(made, model_server):
    made[0].use(model_server)
    model_server.script = lambda r: json.dumps({"score": 5 if "days" in quoted(r, "answer") else 1})
    assert cascade(made, "--check", "relevance", *GRADER)[1] == 0.2
    assert {quoted(request, "reference") for request in model_server.requests} == {None}


@pytest.mark.parametrize(
    ("check", "message"),
    [("key_facts", "fails without what the row expects"), ("max_len", "did you mean max_length")],
)
def test_a_check_that_cannot_route_is_refused(made, check, message):
    project, command = made
    project.evaltasks(*command, "--check", check).expect(2, message)


@pytest.mark.parametrize(
    "check",
    [
        lambda case: Outcome(float(all(one in case.answer for one in case.expected.facts)), ""),
        lambda case: Outcome(float(case.answer in case.expected.reference), ""),
        lambda case: Outcome(float(case.answer == case.expected.reference[0]), ""),
    ],
)
def test_a_projects_own_check_that_leans_on_the_reference_cannot_route(check):
    run = make_run(own=[1, 0])
    cases = {(row_id, 0): Case("q", "an answer") for row_id in run.rows}
    with pytest.raises(UserError, match="own cannot route"):
        add_check(Routing([], set()), Measure("own", check, MetricInfo), cases, run)
