"""A comparison follows each metric's direction and range, and takes those that are no mean."""

import pytest

from evaltasks.common.policy import Policy
from evaltasks.record.metric import MetricInfo
from evaltasks.tools.compare.decide import decide
from evaltasks.tools.compare.report import as_markdown
from evaltasks.tools.labels.file import Labels
from tests.support.runs import make_run
from tests.tools.compare.support import spending, table_of


def compared(rule, **scores):
    """Runs that cost the same, of a metric `m` that says nothing of itself."""
    runs = {name: spending(make_run(m=values), 1.0, 0.001) for name, values in scores.items()}
    for run in runs.values():
        run.metrics["m"] = MetricInfo("defined")
    return decide(runs, Labels(), Policy(tasks={"qa": {"metrics": {"m": rule}}}))


@pytest.mark.parametrize(
    ("rule", "best", "other"),
    [
        ({"better": "lower"}, "low", "high"),
        ({"ceiling": 0.9}, "low", "high"),
        ({"better": "higher"}, "high", "low"),
    ],
)
def test_the_direction_says_which_run_is_ahead(rule, best, other):
    decision = compared(rule, low=[1] * 4 + [0] * 36, high=[1] * 24 + [0] * 16)
    (difference,) = decision.differences
    assert (difference.ahead, difference.better, difference.worse) == (best, 20, 0)
    text = as_markdown(decision)
    assert f"{best} is best on m" in text and f"{other} is beaten on quality by {best}" in text
    assert ("m (lower is better)" in text) == (best == "low")


def test_with_no_known_direction_no_run_is_best_or_beaten():
    decision = compared({}, low=[0] * 40, high=[1] * 40)
    text = as_markdown(decision)
    assert "m: {better: higher}" in text and "best" not in text
    assert not any(run.beaten_by for run in decision.runs)


def test_an_interval_stays_inside_the_range():
    decision = compared({"better": "higher", "range": [0, 100]}, a=[100] * 9 + [90], b=[50] * 10)
    figure = decision.runs[0].metrics["m"]
    assert 50 < figure.low < figure.mean == 99 < figure.high <= 100


def test_macro_f1_shows_a_class_that_is_never_given():
    runs = {}
    for name, given in (("whole", "rare"), ("blind", "usual")):
        pairs = [("usual", "usual")] * 90 + [("rare", given)] * 10
        runs[name] = make_run(system=name, accuracy=[float(a == b) for a, b in pairs])
        for row, pair in zip(runs[name].rows.values(), pairs, strict=True):
            row.attempts[0].classes["accuracy"] = pair
    decision = table_of(**runs)
    assert [run.metrics["macro_f1"].mean for run in decision.runs] == pytest.approx([1, 9 / 19])
    assert "whole is best on macro_f1" in as_markdown(decision)


def test_the_same_cost_in_three_epochs_and_in_one_is_no_difference():
    once, thrice = (spending(make_run(m=[epochs] * 7), 1.0, 0.001) for epochs in (1, (1, 1, 1)))
    assert not any(run.beaten_by for run in table_of(once=once, thrice=thrice).runs)
