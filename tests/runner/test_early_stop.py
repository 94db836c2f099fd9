from statistics import median

import pytest

from benchmarks.early_stop import trials
from evaltasks.common.policy import Policy
from evaltasks.gate.settling import Settling, unit_order
from evaltasks.record.run import RowRecord
from tests.support.model_server import GRADER
from tests.support.runs import make_run

EARLY = ("run", "--early-stop", "--concurrency", "4", *GRADER)


def settled(baseline, run, entry=None, seed="0"):
    waiting = [RowRecord(row.id, row.hash, tags=row.tags) for row in run.rows.values()]
    order = unit_order(waiting, baseline, seed)
    settling = Settling(
        order, baseline, run.metrics, Policy.model_validate({"tasks": {"qa": entry}})
    )
    for row in (row for unit in order[: len(order) * 3 // 4] for row in unit):
        row.attempts = run.rows[row.id].attempts
        settling.advance()
    return settling.verdict


@pytest.mark.parametrize(("drop", "fewer"), [(0, 4), (0.1, 15)])
@pytest.mark.slow
def test_a_clear_verdict_takes_few_rows(drop, fewer):
    seen, agreed = zip(*trials(5000, drop, 15), strict=True)
    assert median(seen) <= 5000 / fewer
    assert all(agreed)


@pytest.mark.parametrize("drop", [0.02, 0.022])
@pytest.mark.slow
def test_at_the_tolerance_it_rarely_stops_at_another_verdict(drop):
    assert sum(not agreed for _, agreed in trials(1000, drop, 100)) <= 2


def test_no_pass_is_settled_that_another_rule_would_block():
    level = [1] * 1600 + [0] * 400
    baseline = make_run(m=level)
    assert settled(baseline, make_run(m=level)) == "pass"
    assert settled(baseline, make_run(m=level), {"metrics": {"m": {"floor": 0.9}}}) == "regressed"
    assert settled(baseline, make_run(m=level[:1800] + [None] * 200)) is None

    worse = make_run(m=[0] * 5 + level[5:])
    for row in list(baseline.rows.values())[:5]:
        row.tags = ["rare"]
    assert settled(baseline, worse) != "pass"
    assert settled(baseline, worse, {"tags": {"rare": {"m": {"tolerance": 1}}}}) != "regressed"
    baseline.rows["r000"].critical = True
    assert settled(baseline, worse) is None

    for row in baseline.rows.values():
        row.anchor = {"m": 1}
    assert settled(baseline, make_run(m=level)) is None


def test_rows_that_finish_out_of_turn_wait():
    baseline, run = make_run(m=[1] * 1000), make_run(m=[1] * 1000)
    order = unit_order(list(run.rows.values()), baseline, "0")
    order[0][0].attempts = []
    settling = Settling(order, baseline, run.metrics, Policy())
    settling.advance()
    assert settling.verdict is None


@pytest.mark.slow
def test_it_stops_says_so_and_is_no_baseline(project, model_server):
    project.quiz(500, 'rubric_judge("rubric.md")').take_baseline(*GRADER)
    for word, code, verdict in (("right", 0, "PASS"), ("wrong", 1, "REGRESSED")):
        model_server.take_requests()
        project.answer([f"{word} again {i}" for i in range(500)])
        project.evaltasks(*EARLY).expect(code, verdict, "Stopped early", "of 500 rows show")
        assert len(model_server.take_requests()) < 300
    project.evaltasks("gate").expect(1, "Stopped early")
    project.evaltasks("baseline", "--reason", "any").expect(2, "stopped early")


@pytest.mark.slow
def test_a_pass_still_checks_every_row_for_leaks(project, model_server):
    project.quiz(500, 'rubric_judge("rubric.md"), pii_leak()').take_baseline(*GRADER)
    model_server.take_requests()
    project.answer([f"right again {i}" for i in range(500)])
    project.evaltasks(*EARLY, "--json", "out.json").expect(0, "Stopped early")
    judged, leak = project.read_json("out.json")["tasks"][0]["metrics"]
    assert leak["rows"] == 500
    assert judged["rows"] == len(model_server.requests) < 300
