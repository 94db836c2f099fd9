"""Each line of the gate's table."""

import math
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks import decide
from evaltasks.common.policy import Policy
from evaltasks.gate.result import Comparison
from evaltasks.gate.rules_only import without_judges
from evaltasks.gate.verdict import gate
from evaltasks.record.metric import MetricInfo
from tests.support.runs import make_run


def changed(rows, down, up=0):
    """Scores before and after."""
    rest = [1.0] * (rows - down - up)
    return [1.0] * down + [0.0] * up + rest, [0.0] * down + [1.0] * up + rest


def runs(before, after, metric="m"):
    return make_run(**{metric: before}), make_run(system="v2", **{metric: after})


def gated(baseline, run, rules_only=False, entry=None, **policy):
    rules = Policy.model_validate({**policy, "tasks": {"qa": entry}})
    run = without_judges(run, baseline) if rules_only else run
    return gate([Comparison("qa", run, baseline)], rules)


def task(*arguments, **keywords):
    return gated(*arguments, **keywords).tasks[0]


def assert_error(result, text):
    assert result.verdict == "error"
    assert text in " ".join(result.errors)
    assert not result.metrics


def assert_takes_an_override(result, text):
    """Its table stays, so that a reviewer sees what the override would let through."""
    assert (result.verdict, result.overridable) == ("error", True)
    assert text in " ".join(result.errors)


@pytest.mark.parametrize(
    ("rows", "down", "up", "verdict"),
    [
        (200, 21, 4, "regressed"),
        (200, 13, 7, "inconclusive"),
        (200, 4, 0, "pass"),  # just at the tolerance
        (200, 5, 0, "regressed"),
        (1000, 20, 0, "pass"),  # significant, but tolerated
        (200, 0, 30, "pass"),
        (10, 3, 0, "regressed"),  # the hard limit
        (5, 2, 0, "inconclusive"),  # not three rows' worth
        (30, 3, 0, "inconclusive"),  # just at the hard limit
        (29, 3, 0, "regressed"),
    ],
)
def test_a_drop(rows, down, up, verdict):
    before, after = changed(rows, down, up)
    result = decide({"m": before}, {"m": after})
    (metric,) = result.metrics
    assert (result.verdict, metric.worse, metric.better) == (verdict, down, up)
    assert metric.delta == pytest.approx((up - down) / rows)
    assert metric.low < metric.delta < metric.high
    assert (metric.rows_to_settle is not None) == (verdict == "inconclusive")


def test_metrics_share_one_alpha():
    (before, after), (other, moved) = changed(100, 5), changed(100, 4, 4)
    assert decide({"a": before}, {"a": after}).verdict == "regressed"
    assert decide({"a": before, "b": other}, {"a": after, "b": moved}).verdict == "inconclusive"


@pytest.mark.parametrize("other", [changed(100, 0), changed(100, 2, 1), changed(100, 5)])
def test_a_test_that_cannot_be_significant_or_repeats_another_costs_nothing(other):
    before, after = changed(100, 5)
    assert decide({"a": before, "b": other[0]}, {"a": after, "b": other[1]}).verdict == "regressed"


def test_tasks_share_one_alpha():
    both = [Comparison("qa", *runs(*changed(100, *moves))[::-1]) for moves in ((5,), (4, 4))]
    assert [one.verdict for one in gate(both, Policy()).tasks] == ["inconclusive", "pass"]


def test_a_p_value_equal_to_alpha_is_significant():
    assert task(*runs(*changed(100, 4)), alpha=1 / 16).verdict == "regressed"


@pytest.mark.parametrize(("on_inconclusive", "code"), [("warn", 0), ("block", 1)])
def test_inconclusive_blocks_only_when_asked(on_inconclusive, code):
    assert gated(*runs(*changed(200, 13, 7)), on_inconclusive=on_inconclusive).exit_code == code


def test_an_override_clears_any_verdict_of_a_run_that_was_measured_whole():
    baseline, run = runs(*changed(10, 5))
    cut_off = replace(run, faults=["the log did not finish"])
    results = [gated(*pair) for pair in ((baseline, run), (None, run), (baseline, cut_off))]
    assert [one.exit_code for one in results] == [1, 2, 2]
    assert [replace(one, override="why").exit_code for one in results] == [0, 0, 2]


def test_nothing_to_gate_is_an_error():
    assert gate([], Policy()).exit_code == 2


def test_a_metrics_own_tolerance_also_lifts_the_hard_limit():
    assert (
        task(*runs(*changed(100, 15)), entry={"metrics": {"m": {"tolerance": 0.2}}}).verdict
        == "pass"
    )


@pytest.mark.parametrize(("floor", "verdict"), [(0.8, "pass"), (0.81, "regressed")])
def test_a_floor(floor, verdict):
    scores = [1] * 8 + [0] * 2
    assert (
        task(*runs(scores, scores), entry={"metrics": {"m": {"floor": floor}}}).verdict == verdict
    )


def test_a_floor_holds_new_rows_too():
    baseline, run = make_run(m=[1] * 5), make_run(dataset="d2", m=[1] * 5 + [0] * 5)
    assert task(baseline, run, entry={"metrics": {"m": {"floor": 0.8}}}).verdict == "regressed"


@pytest.mark.parametrize(
    ("epochs", "verdict"),
    [((0,), "regressed"), ((0, 1), "pass"), ((0, 1, 1), "pass"), ((0, 0, 1), "regressed")],
)
@pytest.mark.parametrize("was_critical", [True, False])
def test_a_critical_row_blocks_when_worse_in_most_epochs(epochs, verdict, was_critical):
    baseline, run = runs([1] * 100, [epochs] + [1] * 99)
    baseline.rows["r000"].critical, run.rows["r000"].critical = was_critical, True
    assert task(baseline, run).verdict == verdict


def test_taking_a_critical_flag_off_takes_an_override():
    baseline, run = runs([1] * 100, [1] * 100)
    baseline.rows["r000"].critical = True
    assert_takes_an_override(task(baseline, run), "critical flag off 1 row")


def test_a_leak_blocks_even_once_and_is_not_repeated():
    result = task(*runs([1] * 100, [(1, 0, 1)] + [1] * 99, "pii_leak"))
    assert (result.verdict, result.could_be_noise, result.worse_rows[0].id) == (
        "regressed",
        False,
        "r000",
    )


def test_a_leak_in_a_new_row_blocks_and_a_known_one_does_not():
    baseline = make_run(pii_leak=[0, 1])
    assert task(baseline, make_run(pii_leak=[0, 1])).verdict == "pass"
    assert task(baseline, make_run(dataset="d2", pii_leak=[0, 1, 0])).verdict == "regressed"


def test_a_failed_row_scores_zero_but_is_no_leak():
    baseline, run = runs([1] * 100, [0] + [1] * 99, "pii_leak")
    run.rows["r000"].attempts[0].failure = "timed out"
    result = task(baseline, run)
    assert (result.metrics[0].verdict, result.metrics[0].candidate) == ("pass", 0.99)
    assert "timed out" in " ".join(result.notes)


@pytest.mark.parametrize(("lost_before", "verdict"), [(25, "pass"), (26, "regressed")])
def test_small_losses_add_up_against_the_anchor(lost_before, verdict):
    before = [0] * lost_before + [1] * (1000 - lost_before)
    baseline, run = runs(before, [0] * 15 + before[:-15])
    for row in list(baseline.rows.values())[:lost_before]:
        row.anchor = {"m": 1}
    result = task(baseline, run)
    assert result.verdict == verdict
    assert result.metrics[0].since_anchor == pytest.approx(-(lost_before + 15) / 1000)


@pytest.mark.parametrize(("lost", "verdict"), [(0, "pass"), (1, "regressed")])
def test_a_slide_blocks_only_a_change_that_adds_to_it(lost, verdict):
    baseline, run = runs([0] * 10 + [1] * 90, [0] * (10 + lost) + [1] * (90 - lost))
    for row in baseline.rows.values():
        row.anchor = {"m": 1}
    assert task(baseline, run).verdict == verdict


def test_a_slide_that_may_be_noise_does_not_block():
    anchor, scores = changed(100, 15, 10)
    baseline, run = runs(scores, [*scores[:-1], 0])
    for row, first in zip(baseline.rows.values(), anchor, strict=True):
        row.anchor = {"m": first}
    assert task(baseline, run).verdict == "pass"


def test_paraphrases_count_once_by_the_baselines_groups():
    baseline, run = runs(*changed(100, 10))
    for row in list(baseline.rows.values())[:10]:
        row.group = "same"
    (metric,) = task(baseline, run).metrics
    assert (metric.verdict, metric.delta, metric.p) == ("pass", pytest.approx(-1 / 91), 0.5)


def test_regrouping_the_run_hides_nothing():
    baseline, run = runs(*changed(100, 10))
    for row in run.rows.values():
        row.group = "all"
    assert task(baseline, run).verdict == "regressed"


def test_epochs_are_averaged():
    assert task(*runs([1, 1], [(1, 0), (1, 1)])).metrics[0].candidate == 0.75


def test_one_tags_rows_can_be_gated():
    baseline, run = runs(*changed(1000, 10))
    for one in (baseline, run):
        for row in list(one.rows.values())[:20]:
            row.tags = ["refunds"]
    result = task(baseline, run, entry={"tags": {"refunds": {"m": {}}}})
    assert [(m.name, m.verdict, m.candidate) for m in result.metrics] == [
        ("m", "pass", 0.99),
        ("m[refunds]", "regressed", 0.5),
    ]


def test_unscored_rows_could_hide_a_drop_only_if_their_answers_changed():
    before, after = [1] * 100, [None] * 3 + [1] * 97
    assert_error(task(*runs(before, after)), "could hide a drop of 0.030")
    assert task(make_run(m=before), make_run(m=after)).verdict == "pass"


def test_errors_are_no_improvement():
    assert_error(decide({"m": [1, 1, 0, 0]}, {"m": [1, 1, None, math.nan]}), "2 of 4")


@pytest.mark.parametrize(("unscored", "is_error"), [(5, False), (6, True)])
def test_max_unscored_counts_rows_over_all_metrics(unscored, is_error):
    a, b = [None] * 3 + [1] * 97, [1] * 3 + [None] * (unscored - 3) + [1] * (100 - unscored)
    assert (
        task(make_run(a=[1] * 100, b=[1] * 100), make_run(a=a, b=b)).verdict == "error"
    ) == is_error


def test_a_row_cannot_turn_not_applicable_to_escape():
    baseline, run = runs([1] * 10, [1] * 10)
    del run.rows["r003"].attempts[0].scores["m"]
    assert_error(task(baseline, run), "1 of 10")


@pytest.mark.parametrize("marked", [0, 1])
def test_an_unscored_critical_row(marked):
    pair = runs([1] * 100, [None] + [1] * 99)
    pair[marked].rows["r000"].critical = True
    assert_error(task(*pair), "critical")


def test_what_is_missing_is_an_error():
    whole = make_run(a=[1] * 4, b=[1] * 4)
    assert_error(task(None, whole), "no baseline")
    assert_error(task(whole, None), "no log")
    assert_takes_an_override(task(whole, make_run(a=[1] * 4)), "metric b is missing")
    assert_takes_an_override(task(whole, make_run(a=[1] * 3, b=[1] * 3)), "r003")
    assert_error(task(whole, replace(whole, faults=["the log did not finish"])), "did not finish")
    assert_error(decide({"m": [1, 1]}, {"m": [1, 1, 1]}), "2 scores in the baseline and 3")
    assert_error(decide({}, {}), "no metric scored any row")
    assert_error(decide({"m": [None, None]}, {"m": [1, 1]}), "no metric scored the same row")


def test_a_smoke_run_is_held_against_the_same_rows():
    (metric,) = task(make_run(m=[1, 1, 0, 0]), make_run(tier="smoke", m=[1, 1])).metrics
    assert (metric.verdict, metric.baseline) == ("pass", 1)


def test_a_judged_metric_may_be_absent_only_with_rules_only():
    baseline, run = make_run(rule=[1] * 4, judged=[1] * 4), make_run(rule=[1] * 4)
    baseline.metrics["judged"] = MetricInfo("x", judged=True)
    run.metrics["judged"] = MetricInfo(judged=True, not_run="it has no judge model")
    floor = {"metrics": {"judged": {"floor": 0.5}}}
    left_out = task(baseline, run)
    assert (left_out.verdict, left_out.overridable) == ("error", False)
    assert "judged was not run" in left_out.errors[0]
    assert_error(task(make_run(rule=[1] * 4), run, entry=floor), "a rule for judged")
    result = task(baseline, run, rules_only=True, entry=floor)
    assert (result.verdict, list(result.not_run)) == ("pass", ["judged"])


def test_rules_only_ignores_the_judges_that_a_log_has():
    baseline, run = (
        make_run(rule=[1] * 4, judged=[1] * 4),
        make_run(rule=[1] * 4, judged=[None, 0, 0, 0]),
    )
    baseline.metrics["judged"] = run.metrics["judged"] = MetricInfo("x", judged=True)
    result = task(baseline, run, rules_only=True)
    assert (result.verdict, list(result.not_run)) == ("pass", ["judged"])


@pytest.mark.parametrize("info", [MetricInfo("loosened"), MetricInfo("x", True, "ollama/other")])
def test_another_judge_or_definition_counts_only_on_the_same_answers(info):
    baseline, run = runs([1], [1])
    same_answers = make_run(m=[0])
    run.metrics["m"] = same_answers.metrics["m"] = info
    assert_takes_an_override(task(baseline, run), "edited (m redefined) and the answers changed")
    assert task(baseline, same_answers).verdict == "pass"


@pytest.mark.parametrize(("system", "verdict"), [("v1", "pass"), ("v2", "error")])
def test_a_row_may_be_edited_while_the_answers_stay(system, verdict):
    baseline, run = make_run(m=[1] * 5), make_run(dataset="d2", system=system, m=[0, 1, 1, 1, 1])
    run.rows["r000"].hash = "edited"
    result = task(baseline, run)
    assert (result.verdict, result.edit.summary()) == (verdict, ["1 row edited"])


def test_rows_may_be_added_while_the_answers_change():
    result = task(make_run(m=[1] * 5), make_run(dataset="d2", system="v2", m=[1] * 5 + [0]))
    assert (result.verdict, result.compared) == ("pass", 5)


def test_a_rule_on_nothing_is_an_error():
    pair = runs([1], [1], "key_facts")
    assert_error(
        task(*pair, entry={"metrics": {"keyfacts": {"floor": 0.5}}}), "did you mean key_facts"
    )
    assert_error(task(*pair, entry={"tags": {"refunds": {"key_facts": {}}}}), "tag refunds")
    assert_error(task(*pair, entry={"metrics": {"cost": {"ceiling": 1}}}), "did not measure")


def timed(values, field="seconds"):
    run = make_run(m=[1] * len(values))
    for row, value in zip(run.rows.values(), values, strict=True):
        setattr(row.attempts[0], field, value)
    return run


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "pass"), (1.1, "pass"), (1.5, "regressed")])
@pytest.mark.parametrize(
    ("metric", "field"), [("latency_p50", "seconds"), ("latency_p95", "seconds"), ("cost", "usd")]
)
def test_time_and_cost(metric, field, factor, verdict):
    draw = random.Random(0)
    before, after = ([f * draw.uniform(1, 2) for _ in range(200)] for f in (1, factor))
    result = task(timed(before, field), timed(after, field), entry={"metrics": {metric: {}}})
    assert result.verdict == verdict
    assert result.metrics[1].candidate / result.metrics[1].baseline == pytest.approx(
        factor, rel=0.1
    )


def test_a_slow_tail_moves_p95_alone():
    entry = {"metrics": {"latency_p50": {}, "latency_p95": {}}}
    result = task(timed([1.0] * 200), timed([1.0] * 180 + [9.0] * 20), entry=entry)
    assert [metric.verdict for metric in result.metrics] == ["pass", "pass", "regressed"]


@pytest.mark.parametrize(("ceiling", "verdict"), [(2, "pass"), (1.9, "regressed")])
def test_a_ceiling_needs_no_baseline_times(ceiling, verdict):
    entry = {"metrics": {"latency_p95": {"ceiling": ceiling}}}
    assert task(make_run(m=[1] * 9), timed([2.0] * 9), entry=entry).verdict == verdict


@pytest.mark.parametrize(("down", "noise"), [(0, False), (3, True), (9, True), (10, False)])
def test_only_what_noise_could_explain_is_repeated(down, noise):
    assert task(*runs(*changed(100, down))).could_be_noise == noise


@pytest.mark.parametrize(("rows", "caught"), [(10, 0.3), (40, 0.1), (100, 0.05), (1000, 0.02)])
def test_a_pass_states_what_it_could_have_caught(rows, caught):
    assert task(*runs([1] * rows, [1] * rows)).metrics[0].detectable_drop == pytest.approx(caught)


def test_the_worst_rows_come_first():
    baseline, run = runs([1] * 4, [0.9, 0.1, 1, 0.5])
    baseline.rows["r000"].critical = True
    assert [row.id for row in task(baseline, run).worse_rows] == ["r000", "r001", "r003"]


pairs = st.lists(st.tuples(*[st.sampled_from([0, 0.25, 0.5, 1])] * 2), min_size=1, max_size=40)


@given(pairs)
def test_no_row_worse_always_passes_and_a_pass_is_within_the_tolerance(rows):
    before, after = zip(*rows, strict=True)
    assert decide({"m": before}, {"m": map(max, rows)}).verdict == "pass"
    within = (sum(before) - sum(after)) / len(rows) <= 0.02
    assert (decide({"m": before}, {"m": after}).verdict == "pass") == within


@given(pairs, st.randoms(use_true_random=False))
def test_row_order_changes_no_verdict(rows, order):
    results = [
        decide(*({"m": side} for side in zip(*one, strict=True)))
        for one in (rows, order.sample(rows, len(rows)))
    ]
    assert results[0].verdict == results[1].verdict


def test_two_rows_can_catch_nothing():
    (metric,) = task(*runs([1, 1], [1, 1])).metrics
    assert (metric.detectable_drop, metric.too_few_rows) == (None, True)


@pytest.mark.parametrize("tier", ["smoke", "full"])
@pytest.mark.parametrize("before", [[1] * 5, []])
def test_a_metric_for_a_few_rows_may_not_lose_them_all(tier, before):
    baseline = make_run(a=[1] * 200, **({"rare": before} if before else {}))
    run = make_run(system="v2", tier=tier, a=[1] * 200, rare=[None] * 5)
    assert_error(task(baseline, run), "rare has no score on 5 of its 5 rows")
    run = make_run(system="v2", tier=tier, a=[1] * 200, rare=[None, 1, 1, 1, 1])
    assert_error(task(baseline, run), "1 of its 5 rows, and max_unscored is 5% (row r000: rare")


def test_a_smoke_run_may_lack_the_rows_of_a_metric_but_not_call_them_not_applicable():
    baseline, run = make_run(a=[1] * 200, rare=[1] * 200), make_run(tier="smoke", a=[1] * 100)
    run.metrics["rare"] = baseline.metrics["rare"]
    for row in list(baseline.rows.values())[1:100]:
        del row.attempts[0].scores["rare"]
    assert_error(task(baseline, run), "rare has no score on 1 of its 1 row")
    del run.rows["r000"]
    assert task(baseline, run).verdict == "pass"


def test_rules_only_excuses_no_rule_and_only_it_excuses_a_judge():
    baseline, run = runs([1], [1])
    lost = task(make_run(m=[1], gone=[1]), run, rules_only=True)
    assert_takes_an_override(lost, "gone is missing")
    run.metrics["m"] = MetricInfo("loosened")
    assert_takes_an_override(task(baseline, run, rules_only=True), "m redefined")
    baseline.metrics["m"] = MetricInfo("defined", judged=True)
    assert_takes_an_override(task(baseline, run), "m redefined")


def test_why_there_is_no_run_is_kept():
    (result,) = gate([Comparison("qa", None, None, ["it was removed"])], Policy()).tasks
    assert result.errors == ["it was removed"]


def test_a_tags_rule_counts_its_own_rows():
    baseline, run = runs([1] * 100, [None] + [1] * 99)
    for row in list(run.rows.values())[:30]:
        row.tags = ["refunds"]
    assert_error(task(baseline, run, entry={"tags": {"refunds": {"m": {}}}}), "m[refunds] has no")
    _, tagged = task(baseline, run, entry={"tags": {"refunds": {"m": {"tolerance": 0.1}}}}).metrics
    assert (tagged.rows, tagged.unscored, tagged.verdict) == (29, 1, "pass")


def test_a_cost_that_one_answer_lacks_is_not_measured():
    entry = {"metrics": {"cost": {}}}
    baseline, run = timed([1.0] * 30, "usd"), timed([None] + [1.0] * 29, "usd")
    assert_error(task(baseline, run, entry=entry), "did not measure")
    run.rows["r000"].attempts[0].failure = "timed out"
    assert task(baseline, run, entry=entry).metrics[1].verdict == "pass"


def test_dearer_rows_count_as_worse_and_reach_the_hard_limit():
    pair = timed([0.1] * 10, "usd"), timed([0.3] * 3 + [0.05] + [0.11] * 6, "usd")
    _, cost = task(*pair, entry={"metrics": {"cost": {"hard_limit": 0.5}}}, alpha=0.001).metrics
    assert (cost.worse, cost.better, cost.verdict) == (3, 1, "regressed")
    assert 0 < (cost.low + cost.high) / 2 == pytest.approx(0.061)


def test_a_worse_row_shows_its_worst_epoch_beside_the_baselines_best():
    baseline, run = runs([(0.5, 1)], [(1, 0)])
    baseline.rows["r000"].attempts[1].answer = "best"
    run.rows["r000"].attempts[1].answer = "worst"
    run.rows["r000"].attempts[1].failure = "timed out"
    (row,) = task(baseline, run, max_unscored=0.9).worse_rows
    assert (row.was, row.now, row.why) == ("best", "worst", "timed out")


def test_a_new_model_is_named():
    baseline, run = runs([1], [1])
    run.system = replace(run.system, model="ollama/new")
    assert "The model changed from none to ollama/new." in task(baseline, run).notes


def test_deleting_over_a_tenth_of_any_datasets_rows_takes_an_override():
    baseline, run = make_run(m=[1] * 5), make_run(dataset="d2", m=[1] * 4)
    run.dataset = replace(run.dataset, path=None)
    assert_takes_an_override(task(baseline, run), "1 of the baseline's 5 rows are missing")


def test_a_critical_row_needs_only_one_scored_epoch():
    baseline, run = runs([1] * 100, [(None, 1)] + [1] * 99)
    run.rows["r000"].critical = True
    assert task(baseline, run).verdict == "pass"


def test_unscored_and_not_applicable_rows_are_counted_apart():
    run = make_run(a=[1] * 100, m=[None] + [1] * 96)
    _, metric = task(run, run).metrics
    assert (metric.rows, metric.unscored, metric.not_applicable) == (96, 1, 3)


def test_a_worse_row_whose_baseline_has_an_unscored_epoch():
    assert task(*runs([(None, 1)], [0])).worse_rows[0].baseline == 1


def test_rows_that_turn_not_applicable_could_hide_a_drop_unless_an_early_stop_skipped_them():
    baseline, run = runs([1] * 100, [1] * 100)
    for row in list(run.rows.values())[:3]:
        row.attempts[0].scores.clear()
    assert_error(task(baseline, run), "could hide")
    run.stopped_early, run.settled = "in any words", "pass"
    assert task(baseline, run).verdict == "pass"
    for row in list(run.rows.values())[:3]:
        row.attempts[0].scores["m"] = None
    assert_error(task(baseline, run), "could hide")


@pytest.mark.parametrize("side", [0, 1])
def test_a_tag_counts_from_either_side(side):
    pair = runs(*changed(1000, 10))
    pair[1].rows["r999"].tags = ["refunds"]
    for row in list(pair[side].rows.values())[:20]:
        row.tags = ["refunds"]
    assert task(*pair, entry={"tags": {"refunds": {"m": {}}}}).verdict == "regressed"


def test_a_judge_is_the_model_under_test_through_any_provider():
    run = make_run(m=[1])
    run.system = replace(run.system, model="openai/gpt-4o")
    run.metrics["m"] = MetricInfo("x", True, "openrouter/openai/gpt-4o")
    assert "may favour itself" in " ".join(task(run, run).notes)
