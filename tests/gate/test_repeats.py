"""When `run` takes another epoch."""

from dataclasses import replace

import pytest

from evaltasks.common.policy import Policy
from evaltasks.gate.metric_result import MetricResult
from evaltasks.gate.repeats import Repeat, next_repeat
from evaltasks.gate.result import TaskResult
from tests.support.runs import make_run


def repeats(epochs, varies=True, verdict="inconclusive", unit="score", baseline=False, **fields):
    run = replace(make_run(m=[(1,) * epochs] * 2), **fields)
    run.rows["r001"].attempts[-1].answer_hash += "another" * varies
    metrics = [
        MetricResult("m", 1, verdict=verdict, unit=unit),
        MetricResult("cost", 1, unit="usd"),
    ]
    return next_repeat(run, TaskResult("qa", verdict, metrics), Policy(), baseline) == Repeat()


@pytest.mark.parametrize(("epochs", "again"), [(1, True), (2, True), (3, False)])
def test_it_goes_on_to_the_policys_repeats(epochs, again):
    assert repeats(epochs) == repeats(epochs, verdict="pass", baseline=True) == again


def test_the_same_answers_twice_end_it_unless_time_or_cost_is_in_doubt():
    assert repeats(1, varies=False)
    assert not repeats(2, varies=False)
    assert repeats(2, varies=False, unit="seconds")


def test_what_passed_stopped_or_broke_is_not_repeated():
    assert not repeats(1, verdict="pass")
    assert not repeats(1, stopped_early="settled")
    assert not repeats(1, verdict="error", baseline=True, faults=["the budget ran out"])
