"""Which way a score is better, and what happens to one that cannot be read."""

import random
from pathlib import Path

import pytest

from evaltasks.record.metric import Scale
from evaltasks.tools.monitor.trace import Trace
from evaltasks.tools.monitor.watches import WatchedMetric, Watches
from tests.tools.monitor.feeds import invoke, monitor, restore, trace, write

SOON = ("--reference", "100")


def scored(name, values, first=0):
    return [trace(n, scores={name: value}) for n, value in enumerate(values, first)]


def ones(count, every):
    return [int(n % every == 0) for n in range(count)]


@pytest.mark.parametrize("name", ["contains-pii", "toxicity", "toxicity_free", "thumbs_down"])
@pytest.mark.parametrize("rises", [True, False])
def test_with_no_known_direction_a_move_either_way_alarms_whatever_the_name(name, rises):
    rare, common = ones(200, 50), ones(200, 2)
    write("a.jsonl", scored(name, rare + common if rises else common + rare))
    moved = f"{name} rose from 0.020 to 0.5" if rises else f"{name} fell from 0.500 to 0.0"
    done = monitor("a.jsonl", *SOON).expect(1, moved, f"--scale {name}=0..1", f"{name}=1..0")
    assert done.result["alarms"][0]["direction"] == ("up" if rises else "down")


@pytest.mark.parametrize(("scale", "verdict"), [("1..0", "OPEN"), ("0..1", "QUIET")])
def test_the_advised_option_keeps_the_reference_and_only_a_bad_move(scale, verdict):
    write("a.jsonl", scored("has pii", ones(100, 50) + ones(100, 2)))
    monitor("a.jsonl", *SOON).expect(1, f"--scale 'has pii={scale}'")
    done = monitor("a.jsonl", "--scale", f"has pii={scale}").expect(0, verdict)
    assert done.scores("has pii") == 200 and "--scale" not in done.out


def test_a_declared_score_is_shown_in_its_own_units_and_alarms_one_way():
    write("a.jsonl", scored("risk", [20] * 100 + [0] * 100))
    monitor("a.jsonl", *SOON, "--scale", "risk=100..0").expect(0, "QUIET")
    write("b.jsonl", scored("risk", [90] * 50, 200))
    done = monitor("b.jsonl", "--scale", "risk=100..0").expect(1, "risk rose from 20.000 to 90.000")
    assert done.result["candidates"] == 50
    invoke("monitor", "--state", "state", "--accept").expect(0, "new normal: 1 alarm", "90.000")


def test_the_unusual_half_makes_the_candidates_when_the_direction_is_not_known():
    write("a.jsonl", scored("contains-pii", [0] * 9 + [1]) + scored("helpful", [1] * 9 + [0], 10))
    assert monitor("a.jsonl").result["candidates"] == 2


def test_both_ways_share_one_false_alarm_rate():
    def delay(better):
        watches, draws = Watches(reference=500), random.Random(1)
        while not watches.alarms:
            watches.traces += 1
            value = draws.random() < (0.85 if watches.traces < 500 else 0.74)
            watches.see_score(Trace("t"), "score", value, WatchedMetric(Scale(better)))
        return watches.traces

    assert delay("higher") < delay(None)


def test_a_score_in_words_is_an_error_until_it_is_declared():
    write("a.jsonl", scored("tone", ["Kind"] * 100 + ["curt", "rude"] * 20))
    monitor("a.jsonl", *SOON).expect(2, "tone is not watched", "--scale tone=bad..good")
    monitor("a.jsonl", "--scale", "tone=rude..curt..kind").expect(1, "fell from 1.000 to 0.2")
    monitor("a.jsonl", "--scale", "tone=off", state="other").expect(0)


@pytest.mark.parametrize("unread", ["timeout", 7, {"error": 1}, float("inf"), float("nan"), None])
def test_old_values_do_not_hide_new_ones_that_cannot_be_read(unread):
    good = scored("helpful", [1] * 400)
    monitor(write("a.jsonl", good), *SOON).expect(0, "QUIET", "steady")
    write("a.jsonl", good + scored("helpful", [unread] * 10, 400))
    done = monitor("a.jsonl").expect(2, "10 of its 10 scores")
    assert "steady" not in done.out and done.result["metrics"][0]["watched"] is False


def test_none_counts_where_it_is_a_label_of_the_scale():
    harm = ["none"] * 95 + ["low"] * 5 + ["none", "low"] * 50
    write("a.jsonl", scored("harm", harm))
    monitor("a.jsonl", *SOON, "--scale", "harm=high..low..none").expect(1, "fell from 0.975")


@pytest.mark.parametrize("lack", [None, "None"])
def test_a_vote_that_most_traces_lack_is_no_fault(lack):
    votes = [1 if n % 4 == 0 else lack for n in range(800)]
    monitor(write("a.jsonl", scored("thumbs", votes)), *SOON).expect(0, "QUIET", "steady")


def test_minus_one_is_a_vote_down_only_where_there_is_no_zero():
    assert monitor(write("a.jsonl", scored("vote", [1, 1, -1]))).expect(0).scores("vote") == 3
    write("b.jsonl", scored("vote", [1, 0, -1]))
    monitor("b.jsonl", state="other").expect(2, "vote is not watched")


@pytest.mark.parametrize("scale", ["a", "a=1..1", "a=1..2..3", "a=bad..1", "=0..1", "a=good"])
def test_a_scale_that_makes_no_sense_is_refused(scale):
    invoke("monitor", "a.jsonl", "--state", "s", "--scale", scale).expect(2, "WORST..BEST")


def test_a_state_of_format_1_keeps_its_references_and_alarms():
    """It had `toxicity` turned around, and `stars` as shares of 1 to 5."""
    restore(Path(__file__).with_name("scales.v1.sql").read_text("utf-8"))
    write("a.jsonl", [trace(32, scores={"toxicity": 1, "stars": 1})])
    done = monitor("a.jsonl", "--scale", "stars=1..5", "--html", "page.html")
    done.expect(0, "toxicity rose from 0.000 to 1.000", "stars fell from 5.000 to 1.000")
    assert [alarm["count"] for alarm in done.result["still_open"]] == [13, 13]
    assert done.scores("toxicity") == done.scores("stars") == 33
    assert "0.394 over 33 scores" in Path("page.html").read_text("utf-8")
