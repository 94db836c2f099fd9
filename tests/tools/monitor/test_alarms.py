import random
from dataclasses import replace
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import monitor_alarms as streams
from evaltasks.stats.drop_scan import MOST_STRETCHES, DropScan, Tally, evidence_of_change
from evaltasks.tools.monitor.words import words_of
from tests.tools.monitor.feeds import invoke, monitor, poor, steady, trace, write


@pytest.fixture(scope="module")
def traffic():
    return streams.simulated()


def first_drop(seed, size, before, after, length):
    draws = random.Random(seed)
    scan = DropScan(Tally(size, sum(draws.random() < before for _ in range(size))), 0.02)
    for number in range(length):
        scan.add(float(draws.random() < after), number)
        if scan.drop:
            return number + 1
    return None


@pytest.mark.parametrize(("size", "mean"), [(1000, 0.85), (1000, 0.5), (50, 0.85), (1000, 0.99)])
def test_steady_scores_rarely_alarm_whatever_the_reference(size, mean):
    alarms = sum(bool(first_drop(seed, size, mean, mean, 19_000)) for seed in range(40))
    assert alarms <= 3


def test_a_drop_of_ten_points_is_caught_within_a_median_of_400():
    assert median(first_drop(seed, 1000, 0.85, 0.75, 3000) or 3000 for seed in range(200)) <= 400


def test_steady_streams_raise_no_alarm_of_any_kind(traffic):
    assert streams.false_alarm_rate(traffic, 4) == 0


@pytest.mark.parametrize("kind", ["model", "cohort"])
def test_a_change_is_caught_in_time(traffic, kind):
    assert median(streams.delays(traffic, kind, 7)) <= streams.LONGEST_DELAY[kind]


def test_lasting_changes_give_one_alarm_each(traffic):
    after = replace(traffic, quality=0.75, model="model-b", other_share=0.2)
    alarms = streams.watch(traffic, after, 1, 15_000)
    assert sorted(alarm.kind for alarm in alarms) == ["cohort", "model", "quality"]


@given(st.lists(st.floats(0, 1), max_size=300), st.integers(0, 100))
def test_any_scores_keep_the_scan_small_and_a_drop_real(scores, passed):
    scan = DropScan(Tally(100, passed), 0.02)
    for score in scores:
        was_open = scan.drop
        scan.add(score, 0)
        assert len(scan.stretches) <= MOST_STRETCHES
        assert was_open or not scan.drop or scan.drop.mean < passed / 100


def test_the_evidence_is_half_the_g_statistic():
    from scipy.stats import chi2_contingency

    g = chi2_contingency([[850, 150], [300, 100]], False, "log-likelihood").statistic
    assert evidence_of_change(Tally(1000, 850), Tally(400, 300)) == pytest.approx(g / 2)


def test_an_alarm_says_since_when_how_big_and_what_to_read_and_says_it_once():
    write("a.jsonl", steady(0, 1202) + poor(1202, 1300))
    (alarm,) = monitor("a.jsonl").expect(1, "ALARM", "thumbs fell from 0.857").result["alarms"]
    assert (alarm["kind"], alarm["metric"], alarm["after"]) == ("quality", "thumbs", 0)
    assert alarm["since"] == "2025-06-15T15:26:42+00:00" and alarm["read"][0] == "t1202"
    assert 1202 < int(alarm["trace"][1:]) < 1220

    again = monitor(write("b.jsonl", poor(1300, 1400))).expect(0, "OPEN", "--accept")
    assert again.kinds == [] and again.result["still_open"][0]["count"] == 198


def test_a_second_incident_after_a_recovery_is_a_second_alarm():
    monitor(write("a.jsonl", steady(0, 1100) + poor(1100, 1150))).expect(1)
    monitor(write("b.jsonl", steady(1150, 1500))).expect(0, "QUIET")
    assert monitor(write("c.jsonl", poor(1500, 1550))).expect(1).kinds == ["quality"]


def test_accepting_makes_the_change_the_new_reference():
    halved = [trace(number, number % 2, model="model-b") for number in range(1000, 3500)]
    first = monitor(write("a.jsonl", steady(0, 1000) + halved[:1200])).expect(1)
    assert sorted(first.kinds) == ["model", "quality"]
    invoke("monitor", "--state", "state", "--accept").expect(0, "new normal: 2 alarms")
    monitor(write("b.jsonl", halved[1200:])).expect(0, "QUIET")
    last = monitor(write("c.jsonl", poor(3500, 3600))).expect(1, "model-a took over from model-b")
    assert sorted(last.kinds) == ["model", "quality"]


def test_a_second_swap_is_news_while_the_first_is_open():
    records = steady(0, 1100) + steady(1100, 1300, model="b") + steady(1300, 1400, model="c")
    done = monitor(write("a.jsonl", records)).expect(1, "b took over", "c took over from b")
    assert done.kinds == ["model", "model"]


def test_a_routers_mix_is_no_swap_until_it_shifts():
    mixed = [trace(number, model="small" if number % 4 else "big") for number in range(3000)]
    monitor(write("a.jsonl", mixed)).expect(0, "QUIET")
    shifted = [trace(number, model="small") for number in range(3000, 3150)]
    monitor(write("b.jsonl", shifted)).expect(1, "small took over from big")


@pytest.mark.parametrize(
    "question", ["Siparişim nerede kaldı acaba", "我的订单什么时候到", "Is the wholesale API down"]
)
def test_a_cohort_is_shown_with_examples_and_what_the_golden_set_has_of_it(question):
    later = [trace(n) if n % 5 else trace(n, input=f"{question} {n}") for n in range(1000, 4000)]
    write("a.jsonl", steady(0, 1000) + later)
    usual = [{"input": one["input"]} for one in steady(0, 5)]
    done = monitor("a.jsonl", "--dataset", write("v1.jsonl", usual))
    done.expect(1, question, "does not cover it: 0 of 5 rows")
    (alarm,) = done.result["alarms"]
    assert alarm["after"] == pytest.approx(0.2, abs=0.01)
    assert all(int(name[1:]) % 5 == 0 for name in alarm["read"])

    write("v2.jsonl", [*usual, {"input": question}])
    monitor("a.jsonl", "--dataset", "v1.jsonl", state="other").expect(1, "covers it: 1 of 6 rows")


def test_a_cohort_that_has_left_closes_its_alarm():
    visitors = [trace(n, input="Is the wholesale API down") for n in range(1000, 1100)]
    done = monitor(write("a.jsonl", steady(0, 1000) + visitors + steady(1100, 3500))).expect(1)
    assert [(one["kind"], one["status"]) for one in done.result["alarms"]] == [
        ("cohort", "recovered")
    ]


def test_words_hold_no_address_or_number():
    assert words_of("Mail Ann@shop.example about order A-1234 now") == [
        "mail",
        "about",
        "order",
        "now",
    ]
    assert words_of("退款给 ann@shop.example 13800138000") == ["退款", "款给", "(very short)"]


def test_a_score_on_another_scale_waits_for_that_scale():
    write("a.jsonl", [trace(n, scores={"stars": 5 if n < 1100 else 1}) for n in range(1150)])
    assert monitor("a.jsonl").expect(2, "--scale stars=1..5").result["metrics"] == []
    assert monitor("a.jsonl", "--scale", "stars=1..5").expect(1).scores("stars") == 1150
    monitor("a.jsonl", "--scale", "stars=off", state="other").expect(0, "quality is not watched")


def test_a_score_that_stops_arriving_is_not_quiet():
    write("a.jsonl", steady(0, 1100) + [trace(number, None) for number in range(1100, 2200)])
    monitor("a.jsonl").expect(2, "thumbs has had no score for 1,100 traces")
    monitor("a.jsonl", "--accept").expect(0)


def test_leaking_is_never_the_new_normal():
    leaks = [trace(n, scores={"pii_leak": int(n < 1000 or n % 2)}) for n in range(1400)]
    monitor(write("a.jsonl", leaks[:1200])).expect(1, "pii_leak")
    invoke("monitor", "--state", "state", "--accept").expect(0, "new normal: 0 alarms")
    monitor(write("b.jsonl", leaks[1200:])).expect(0, "OPEN")


def test_a_rare_fallback_is_no_second_swap():
    later = [trace(n, model="model-b" if n % 50 else "fallback") for n in range(1101, 2600)]
    assert monitor(write("a.jsonl", steady(0, 1101) + later)).expect(1).kinds == ["model"]
