"""Tags, columns, classes and fields, which are tested without being listed."""

import pytest

from evaltasks.gate.metric_result import Concentration
from tests.gate.test_rules import assert_error, changed, runs, task


def tagged(pair, rows, tag="billing"):
    for run in pair:
        for place, row in enumerate(run.rows.values()):
            row.tags = [tag if place < rows else "other"]
    return pair


@pytest.mark.parametrize(
    ("rows", "lost", "verdict"),
    [(20, 20, "regressed"), (25, 8, "regressed"), (25, 2, "pass"), (100, 10, "pass")],
)
def test_a_tag_blocks_past_the_hard_limit_though_other_rows_gain(rows, lost, verdict):
    before = [1] * (300 - lost) + [0] * lost
    (metric,) = task(*tagged(runs(before, before[::-1]), rows)).metrics
    assert (metric.verdict, metric.slices[0].name, metric.slices[0].verdict) == (
        verdict,
        "billing",
        verdict,
    )


def test_several_slices_share_one_reason():
    before = [1] * 300 + [0] * 40
    pair = tagged(runs(before, before[::-1]), 20)
    for row in list(pair[0].rows.values())[20:40]:
        row.tags = ["returns"]
    assert task(*pair).metrics[0].reasons == [
        "2 slices got worse (billing, returns), past the hard limit of 0.100 and beyond noise"
    ]


def test_a_pass_says_where_its_drop_lies_and_which_rows_broke():
    result = task(*tagged(runs(*changed(300, 4)), 25))
    assert (result.verdict, result.metrics[0].where) == ("pass", Concentration("billing", 4, 4))
    assert [row.broke for row in result.worse_rows] == [True] * 4


def test_a_tag_with_its_own_rule_is_held_to_that():
    entry = {"tags": {"billing": {"m": {"tolerance": 0.5}}}}
    assert task(*tagged(runs(*changed(1000, 10)), 25), entry=entry).verdict == "pass"


def test_a_star_gives_every_tag_the_rule():
    pair = tagged(runs(*[[0] * 10 + [1] * 90] * 2), 20)
    result = task(*pair, entry={"tags": {"*": {"m": {"floor": 0.8}}}})
    verdicts = {metric.name: metric.verdict for metric in result.metrics}
    assert verdicts == {"m": "pass", "m[billing]": "regressed", "m[other]": "pass"}


def test_a_column_is_sliced_when_the_policy_names_it():
    baseline, run = runs(*changed(1000, 10))
    for place, row in enumerate(run.rows.values()):
        row.columns = {"plan": "free" if place < 20 else "paid"}
    assert task(baseline, run).verdict == "pass"
    (metric,) = task(baseline, run, entry={"slices": ["plan"]}).metrics
    assert metric.reasons[0].startswith("plan=free went from 1.000 to 0.500 on 20 rows")
    assert_error(task(baseline, run, entry={"slices": ["plans"]}), "did you mean plan")


def test_a_field_that_is_lost_blocks_though_another_gains():
    pair = runs([0.5] * 20, [0.5] * 20)
    for run, right in zip(pair, ("date", "total"), strict=True):
        for row in run.rows.values():
            row.attempts[0].parts["m"] = {name: float(name == right) for name in ("date", "total")}
    assert task(*pair).metrics[0].reasons[0].startswith("the field date went from 1.000 to 0.000")


def test_slices_that_did_not_move_cost_the_mean_nothing():
    pair = runs(*changed(100, 5))
    for run in pair:
        for place, row in enumerate(run.rows.values()):
            row.tags = [f"tag{place % 20}"]
    assert task(*pair).verdict == "regressed"
