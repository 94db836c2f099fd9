"""Broken rows, new failures and unscored rows: what is asked again, and what comes of it."""

import random
from dataclasses import replace

import pytest

from evaltasks.common.policy import Policy
from evaltasks.gate.repeats import Repeat, next_repeat
from evaltasks.record.run import Attempt
from tests.gate.test_rules import changed, runs, task
from tests.support.runs import make_run


def tried(baseline, run, answer):
    """The result once no row is to be tried again. `answer` gives a row's next attempt."""
    while True:
        result = task(baseline, run)
        repeat = next_repeat(run, result, Policy(repeats=1), False)
        if not (repeat and repeat.rows):
            return result, repeat
        for row in map(run.rows.get, repeat.rows):
            row.tries.append(answer(int(row.id[1:]), len(row.tries) + 1))


def scoring(score):
    return lambda row, n: Attempt(scores={"m": float(score(row, n))}, answer_hash=str(n))


@pytest.mark.parametrize(
    ("others", "verdict"),
    [
        (lambda n: n % 2, "regressed"),  # flaky
        (lambda n: 1, "pass"),  # mended
        (lambda n: 0, "pass"),  # right once, as the broken ones were in the baseline
    ],
)
def test_broken_rows_are_net_of_those_that_went_the_other_way(others, verdict):
    baseline, run = runs(*changed(200, 10, 10))
    result, _ = tried(baseline, run, scoring(lambda row, n: row >= 10 and others(n)))
    assert (result.verdict, result.metrics[0].delta) == (verdict, 0)
    assert len(run.rows["r000"].tries) == 7


def test_one_right_try_clears_a_row_and_ends_its_tries():
    baseline, run = runs(*changed(200, 10, 10))
    result, _ = tried(baseline, run, scoring(lambda row, n: n == 2))
    assert (result.verdict, result.metrics[0].broken) == ("pass", [])
    assert sum(len(row.tries) for row in run.rows.values()) == 20


@pytest.mark.parametrize(("rows", "flips"), [(200, 6), (1000, 20)])
def test_no_row_is_tried_when_that_could_not_block(rows, flips):
    assert not task(*runs(*changed(rows, flips, flips))).metrics[0].try_again


def test_a_system_that_repeats_itself_is_tried_once():
    baseline, run = runs(*changed(200, 10, 10))
    tried(baseline, run, lambda row, _: run.rows[f"r{row:03}"].attempts[0])
    assert sum(len(row.tries) for row in run.rows.values()) == 10


def test_rows_that_are_seldom_right_do_not_look_broken():
    """About 12 of 300 such rows are right in a baseline and then wrong eight times."""
    draw, blocked = random.Random(0), 0
    for _ in range(5):
        sides = [[float(draw.random() < 0.15) for _ in range(300)] for _ in range(2)]
        (metric,) = tried(*runs(*sides), scoring(lambda *_: draw.random() < 0.15))[0].metrics
        assert len(metric.broken) >= 5
        blocked += any("always got right" in reason for reason in metric.reasons)
    assert not blocked


@pytest.mark.parametrize(("broken", "verdict"), [(0, "pass"), (17, "inconclusive")])
def test_an_early_pass_stands_only_if_the_whole_run_has_few_broken_rows(broken, verdict):
    baseline, run = runs(*changed(3000, 17, 17))
    for row in list(run.rows.values())[1000:]:
        row.attempts[0].scores.clear()
    run.stopped_early, run.settled = "1,000 of 3,000 rows show it", "pass"
    result, repeat = tried(baseline, run, scoring(lambda row, n: row >= broken and n % 2))
    assert (result.verdict, repeat) == (verdict, Repeat(anew=True) if broken else None)


FAILED = Attempt(scores={"m": 0.0}, failure="KeyError: 'plan'")


def failing(rows, of):
    baseline, run = runs([1] * of, [1] * of)
    for row in list(run.rows.values())[:rows]:
        row.attempts = [FAILED]
    return baseline, run


@pytest.mark.parametrize(("rows", "of"), [(1, 200), (5, 100), (20, 1000)])
def test_a_failure_that_comes_each_time_blocks(rows, of):
    result, _ = tried(*failing(rows, of), lambda *_: FAILED)
    assert (result.verdict, result.metrics[-1].worse) == ("regressed", rows)
    assert "each time it was asked" in result.metrics[-1].reasons[0]


@pytest.mark.parametrize("answers_at", [1, 3])
def test_a_failure_that_goes_away_does_not(answers_at):
    answered = Attempt(scores={"m": 1.0})
    result, _ = tried(*failing(1, 200), lambda _, n: answered if n == answers_at else FAILED)
    assert (result.verdict, result.metrics[0].candidate) == ("pass", 0.995)


def test_a_failure_that_was_asked_once_is_in_doubt_and_a_known_one_is_not():
    baseline, run = failing(1, 200)
    assert task(baseline, run).verdict == "inconclusive"
    assert task(run, run).verdict == "pass"


def test_unscored_rows_are_scored_again_once():
    baseline, run = runs([1] * 100, [None] * 5 + [1] * 95)
    repeat = next_repeat(run, task(baseline, run), Policy(), False)
    assert (len(repeat.rows), repeat.same_answers) == (5, True)
    result, repeat = tried(baseline, run, lambda *_: Attempt())
    assert (result.verdict, repeat) == ("error", None)


@pytest.mark.parametrize("epochs", [1, 2, 3, 5])
def test_a_replayed_row_differs_by_nothing_however_many_epochs_ran(epochs):
    baseline, run = make_run(m=[(0, 1)] * 50), make_run(m=[((0, 1) * 3)[:epochs]] * 50)
    for row in run.rows.values():
        row.attempts = [replace(one, replayed=True) for one in row.attempts]
    assert task(baseline, run).metrics[0].delta == 0
