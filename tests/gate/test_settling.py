"""A run that stops early gets the verdict of the whole run, from the gate itself."""

from dataclasses import replace

import pytest

from evaltasks.common.policy import Policy
from evaltasks.gate.bounds import Bounds
from evaltasks.gate.catalog import metric_named
from evaltasks.gate.result import Comparison
from evaltasks.gate.settling import Settling, unit_order
from evaltasks.gate.verdict import gate
from tests.support.runs import make_run

LEVEL = [1, 1, 1, 1, 0] * 300


def policy_of(entry=None, **policy):
    return Policy.model_validate({**policy, "tasks": {"qa": entry}})


def stopped(baseline, run, policy=None):
    """The run as its log would hold it."""
    order = unit_order([replace(row, attempts=[]) for row in run.rows.values()], baseline, "0")
    settling, seen = Settling(order, baseline, run.metrics, policy or policy_of()), {}
    for row in (row for unit in order for row in unit):
        row.attempts, seen[row.id] = run.rows[row.id].attempts, row
        settling.advance()
        if settling.verdict and len(seen) < len(run.rows):
            return replace(run, rows=seen, stopped_early=settling.reason, settled=settling.verdict)
    return run


def verdict(baseline, run, policy=None):
    return gate([Comparison("qa", run, baseline)], policy or policy_of()).verdict


def marked(run, rows, **fields):
    for row in list(run.rows.values())[:rows]:
        run.rows[row.id] = replace(row, **fields)
    return run


@pytest.mark.parametrize(
    ("scores", "whole"),
    [([1] * 100 + [1, 1, 1, 0, 0] * 280, "regressed"), ([0] * 100 + [1] * 1400, "pass")],
)
def test_critical_rows_come_first_but_do_not_tilt_a_floor(scores, whole):
    run, policy = make_run(m=scores), policy_of({"metrics": {"m": {"floor": 0.8}}})
    marked(run, 100, critical=True)
    assert verdict(run, run, policy) == verdict(run, stopped(run, run, policy), policy) == whole


def test_a_mistyped_tag_is_not_stopped_into_a_pass():
    run, policy = make_run(m=LEVEL), policy_of({"tags": {"refnuds": {"m": {}}}})
    assert stopped(run, run).stopped_early
    assert verdict(run, stopped(run, run, policy), policy) == "error"


def test_a_run_that_stopped_on_a_regression_never_passes():
    baseline = make_run(m=[1] * 100)
    part = replace(make_run(m=[1] * 20), stopped_early="20 of 100 rows show that m has dropped")
    assert verdict(baseline, part) == "error"


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("score", [0, None])
def test_a_critical_row_that_is_worse_or_unscored_runs_to_the_end(side, score):
    pair = make_run(m=LEVEL), make_run(m=[score, *LEVEL[1:]])
    marked(pair[side], 1, critical=True)
    assert not stopped(*pair).stopped_early


@pytest.mark.parametrize(("before", "whole"), [(1, "regressed"), (0, "pass")])
def test_only_a_new_leak_settles_a_regression(before, whole):
    baseline = marked(make_run(pii_leak=[before] + [1] * 999), 1, critical=True)
    part = stopped(baseline, marked(make_run(pii_leak=[0] + [1] * 999), 1, critical=True))
    assert part.stopped_early
    assert (verdict(baseline, part), len(part.rows) == 1) == (whole, whole == "regressed")


@pytest.mark.parametrize(("ceiling", "whole"), [(1, "pass"), (0.5, "regressed")])
def test_a_ceiling_settles_as_a_floor_does(ceiling, whole):
    run, policy = make_run(m=LEVEL), policy_of({"metrics": {"m": {"ceiling": ceiling}}})
    assert stopped(run, run, policy).settled == whole


@pytest.mark.parametrize(("after", "whole"), [([1] * 1000, "regressed"), ([0] * 1000, "pass")])
def test_a_metric_where_lower_is_better(after, whole):
    policy = policy_of({"metrics": {"m": {"better": "lower"}}})
    assert stopped(make_run(m=[0, 1] * 500), make_run(m=after), policy).settled == whole


@pytest.mark.parametrize(("lost", "whole"), [(0, "pass"), (12, "regressed")])
def test_a_small_tag_is_never_skipped(lost, whole):
    baseline = marked(make_run(m=[1] * 3000), 12, tags=["rare"])
    run = marked(make_run(m=[0] * lost + [1] * (3000 - lost)), 12, tags=["rare"])
    part = stopped(baseline, run)
    assert (verdict(baseline, part), len(part.rows) < 1000) == (whole, whole == "pass")


def test_a_new_failure_settles_no_pass():
    run = marked(make_run(m=LEVEL), 1, tags=["first"])
    run.rows["r000"].attempts[0].failure = "KeyError"
    assert not stopped(marked(make_run(m=LEVEL), 1, tags=["first"]), run).stopped_early


def test_a_drop_in_one_tag_settles_on_the_baselines_tags():
    baseline = marked(make_run(m=[1] * 1000), 500, tags=["rare"])
    run = marked(make_run(m=[0, 1] * 250 + [1] * 500), 500, tags=["rare"])
    policy = policy_of({"metrics": {"m": {"tolerance": 0.9}}, "tags": {"rare": {"m": {}}}})
    part = stopped(baseline, run, policy)
    assert (verdict(baseline, part, policy), len(part.rows) < 200) == ("regressed", True)


def test_too_many_failed_rows_settle_nothing():
    run = make_run(m=[0] * 1000)
    for row in list(run.rows.values())[:100]:
        row.attempts[0].failure = "timed out"
    assert not stopped(make_run(m=[0] * 1000), run).stopped_early


def test_a_slide_is_left_to_the_whole_run():
    scores = [0] * 300 + [1] * 700
    baseline = marked(make_run(m=scores), 300, anchor={"m": 1})
    assert not stopped(baseline, make_run(m=[*scores[:-1], 0])).stopped_early


def test_a_hard_limit_under_the_tolerance_settles_a_regression():
    baseline, policy = make_run(m=[1] * 1000), policy_of(tolerance=0.5)
    policy.tasks["qa"] = policy_of({"metrics": {"m": {"hard_limit": 0.05}}}).entry("qa")
    part = stopped(baseline, make_run(m=[0, 1, 1, 1] * 250), policy)
    assert (verdict(baseline, part, policy), len(part.rows) < 200) == ("regressed", True)


def test_rows_that_the_baseline_lacks_are_checked_for_leaks():
    run = marked(make_run(pii_leak=[0] + [1] * 99), 1, hash="edited", critical=True)
    assert "a new leak" in stopped(make_run(pii_leak=[0] + [1] * 99), run).stopped_early


def test_a_sure_failure_is_one_that_the_whole_run_would_find_significant():
    baseline = marked(make_run(m=[1] * 400), 1, anchor={"m": 0})
    units = [[row] for row in baseline.rows.values()]
    drop, slide, _ = Bounds(metric_named("m", baseline), units, baseline, Policy(), 2).all()
    assert (drop.passes_within, slide.passes_within) == (0.02, 0.04)
    assert (drop.fails_past, slide.fails_past) == (pytest.approx(0.1), None)


def test_a_new_row_with_nothing_to_check_is_no_failed_row():
    run = marked(make_run(m=LEVEL), 1, hash="edited", critical=True)
    run.rows["r000"].attempts[0].scores.clear()
    assert stopped(make_run(m=LEVEL), run).stopped_early


def test_many_metrics_settle_though_one_does_not_apply_to_a_critical_row():
    run = marked(make_run(**{f"m{n}": LEVEL for n in range(12)}), 1, critical=True)
    del run.rows["r000"].attempts[0].scores["m0"]
    assert stopped(run, run).stopped_early.endswith("would pass")
