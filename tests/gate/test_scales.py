"""Directions and ranges, through `decide` and the policy."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks import UserError, decide
from evaltasks.record.metric import MetricInfo
from tests.gate.test_rules import assert_error, changed, runs, task
from tests.support.runs import make_run

scores = st.sampled_from([0, 0.25, 0.5, 1])


@given(st.lists(st.tuples(scores, scores), min_size=1, max_size=40), st.booleans())
def test_a_mirrored_or_stretched_metric_gets_the_same_verdict(rows, mirrored):
    sides = list(zip(*rows, strict=True))
    moved = ({"m": [1 + 4 * (1 - v if mirrored else v) for v in side]} for side in sides)
    theirs = decide(*moved, better="lower" if mirrored else "higher", range=(1, 5)).metrics[0]
    ours = decide(*({"m": side} for side in sides)).metrics[0]
    assert (theirs.verdict, theirs.worse, theirs.p) == (ours.verdict, ours.worse, ours.p)


@pytest.mark.parametrize(("after", "verdict"), [(490, "pass"), (489, "regressed")])
def test_with_no_range_the_tolerance_is_a_share_of_the_baseline(after, verdict):
    assert decide({"m": [500] * 20}, {"m": [after] * 20}).verdict == verdict


@pytest.mark.parametrize(
    ("tolerance", "verdict"), [(10, "pass"), ("10%", "pass"), (5, "regressed")]
)
def test_a_metrics_tolerance_is_an_amount_or_a_percentage(tolerance, verdict):
    rule = {"m": {"tolerance": tolerance}}
    assert (
        decide({"m": [80] * 20}, {"m": [70] * 20}, range=(0, 100), metrics=rule).verdict == verdict
    )


def unknown(down, up):
    pair = runs(*changed(100, down, up))
    for run in pair:
        run.metrics["m"] = MetricInfo("defined")
    return pair


@pytest.mark.parametrize(
    ("rule", "falling", "rising"),
    [
        ({}, "regressed", "regressed"),
        ({"floor": 0, "ceiling": 1}, "regressed", "regressed"),
        ({"floor": 0}, "regressed", "pass"),
        ({"ceiling": 1}, "pass", "regressed"),
        ({"better": "Lower", "floor": 0}, "pass", "regressed"),
    ],
)
def test_what_gives_a_direction(rule, falling, rising):
    entry = {"metrics": {"m": rule}}
    found = [task(*unknown(*moves), entry=entry).verdict for moves in ((8, 0), (0, 8), (1, 1))]
    assert found == [falling, rising, "pass"]


def test_a_score_outside_its_range_is_an_error():
    assert_error(decide({"m": [1, 5]}, {"m": [1, 7]}, range=(1, 5)), "outside its range of 1 to 5")


@pytest.mark.parametrize(
    "bad", [{"better": "up"}, {"range": (5, 1)}, {"range": 5}, {"tolerence": 0.1}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(UserError, match=next(iter(bad))):
        decide({"m": [1]}, {"m": [1]}, **bad)


def precision(values):
    """None where the row was not flagged."""
    run = make_run(a=[1] * len(values), m=values)
    run.metrics["m"] = MetricInfo("defined", better="higher", kind="rate", source="a")
    for attempt in (one for row in run.rows.values() for one in row.attempts):
        attempt.scores = {name: one for name, one in attempt.scores.items() if one is not None}
    return run


def test_a_ratio_weighs_a_row_by_the_epochs_that_count():
    flaky = [(0, None, None), (None, 0, None), (None, None, 0)]
    baseline, run = (
        precision([(1, 1, 1)] * 30 + flaky * 10),
        precision([1] * 30 + [0, None, None] * 10),
    )
    _, metric = task(baseline, run).metrics
    assert (metric.baseline, metric.candidate) == pytest.approx((0.75, 0.75))
    for row in run.rows.values():
        row.attempts[0].replayed = True
    _, metric = task(baseline, run).metrics
    assert (metric.delta, metric.worse, metric.better) == (0, 0, 0)
