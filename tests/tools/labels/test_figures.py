import random
from dataclasses import replace
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.common.files.jsonl import json_text
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import JudgeVerdict
from evaltasks.record.usage import Usage
from evaltasks.record.withhold import withhold_private_text
from evaltasks.report.terminal import to_terminal
from evaltasks.stats.agreement import cohens_kappa
from evaltasks.stats.corrected import corrected_mean
from evaltasks.tools.labels.calibrate.measure import LabelledRun, measure
from evaltasks.tools.labels.calibrate.report import as_json, report_of
from evaltasks.tools.labels.file import Label, Labels
from tests.support.runs import make_run


def render(result):
    return to_terminal(report_of(result))


def labels_of(run, truth, places=None, picked=None):
    rows = list(run.rows.values())
    return [
        Label(rows[at].id, rows[at].attempts[0].answer, bool(truth[at]), picked=picked)
        for at in (range(len(truth)) if places is None else places)
    ]


def measured(run, labels):
    return measure([LabelledRun(run, Labels(labels))])


def first_scorer(run, labels):
    return measured(run, labels).runs[0].scorers[0]


@pytest.fixture
def harsh():
    """People pass 70%. A rule misses a third of those, and a judge errs on one in ten."""
    chance = random.Random(1)
    truth = [chance.random() < 0.7 for _ in range(1000)]
    rule = [float(right and chance.random() < 2 / 3) for right in truth]
    judge = [float(right != (chance.random() < 0.1)) for right in truth]
    doubtful = [at for at in range(1000) if rule[at] != judge[at]]
    return make_run(rule=rule, judge=judge), truth, doubtful


def test_counts_kappa_and_tags():
    scores = [1] * 20 + [1] * 5 + [0] * 10 + [0] * 15 + [None] * 2
    truth = [1] * 20 + [0] * 5 + [1] * 10 + [0] * 15 + [1, 0]
    run = make_run(judge=scores)
    run.rows["r020"].tags = run.rows["r000"].tags = ["bulk"]
    found = first_scorer(run, labels_of(run, truth))
    assert (found.agree, found.false_pass, found.false_fail, found.no_verdict) == (35, 5, 10, 2)
    assert found.kappa == pytest.approx(0.4)
    assert (found.intervals["agree"].value, found.intervals["false_pass"].value) == (35 / 52, 0.25)
    assert (found.tags["bulk"].labelled, found.tags["bulk"].false_pass) == (2, 1)
    assert len(found.disagreements) == 17
    assert (found.disagreements[0].id, found.disagreements[0].kind) == ("r020", "false_pass")


def test_kappa_at_its_edges():
    assert cohens_kappa(9, 0, 0, 0) is cohens_kappa(0, 0, 0, 0) is None
    perfect = cohens_kappa(5, 0, 0, 5)
    assert perfect.value == perfect.high == 1
    assert perfect.low < 0.7


def test_an_answer_with_a_fact_missing_fails_and_a_row_with_none_is_not_counted():
    run = make_run(key_facts=[0.75, 1, 1])
    del run.rows["r002"].attempts[0].scores["key_facts"]
    found = first_scorer(run, labels_of(run, [0, 1, 1]))
    assert (found.labelled, found.agree) == (2, 2)


def scale_run(grades):
    run = make_run(judge=[float(grade >= 4) for grade in grades])
    run.metrics["judge"] = MetricInfo("d", True, "x/judge", (1, 5), 4)
    for row, grade in zip(run.rows.values(), grades, strict=True):
        row.attempts[0].verdicts["judge"] = JudgeVerdict("key", grade)
    return run


def test_the_best_threshold_of_a_scale():
    run = scale_run([1, 2, 3, 4, 5] * 8)
    result = measured(run, labels_of(run, [0, 0, 1, 1, 1] * 8))
    found = result.runs[0].scorers[0].thresholds
    assert {cut.threshold: cut.agreement for cut in found.each} == {2: 0.8, 3: 1, 4: 0.8, 5: 0.6}
    assert (found.best, found.current, found.held_out.value) == (3, 4, 1)
    assert "in use" in render(result)


def test_a_threshold_chosen_on_noise_gets_no_credit_for_it():
    chosen, held_out = [], []
    for chance in map(random.Random, range(60)):
        run = scale_run([chance.randint(1, 5) for _ in range(30)])
        found = first_scorer(run, labels_of(run, [chance.random() < 0.5 for _ in range(30)]))
        chosen.append(max(cut.agreement for cut in found.thresholds.each))
        held_out.append(found.thresholds.held_out.value)
    assert fmean(chosen) > 0.55
    assert fmean(held_out) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("fooled", [True, False])
def test_length_bias_is_not_confused_with_long_answers_being_better(fooled):
    long = [at % 2 for at in range(200)]
    truth = [at % 10 < (8 if is_long else 2) for at, is_long in enumerate(long)]
    run = make_run(judge=[float(t or (fooled and n)) for t, n in zip(truth, long, strict=True)])
    for row, is_long in zip(run.rows.values(), long, strict=True):
        row.attempts[0].answer += " and more" * 9 * is_long
    bias = first_scorer(run, labels_of(run, truth)).length_bias
    assert bias.low > 0.3 if fooled else bias.value == 0


def test_bias_towards_the_judges_own_model():
    truth, runs = [0, 1] * 30, []
    for model, scores in (("other/judge", [1] * 60), ("x/rival", truth)):
        run = make_run(system=model, judge=scores)
        run.system = replace(run.system, model=model)
        run.metrics["judge"] = MetricInfo("d", True, "x/judge")
        runs.append(LabelledRun(run, Labels(labels_of(run, truth))))
    assert measure(runs).runs[0].scorers[0].own_model_bias.value == 0.5
    assert "also name a log of another model" in render(measure(runs[:1]))


def test_cheap_against_dear():
    truth, runs = [0, 1] * 20, []
    for model, scores, usd in (("dear", truth, 0.4), ("cheap", [1, 1] * 10 + truth[20:], 0.004)):
        run = make_run(judge=scores)
        run.metrics["judge"] = MetricInfo(model, True, model)
        run.judge_usage["judge"] = Usage(calls=40, usd=usd, seconds=80)
        runs.append(LabelledRun(run, Labels(labels_of(run, truth))))
    (pair,) = (result := measure(runs)).pairs
    assert (pair.first.judge, pair.first.agreement.value) == ("cheap", 0.75)
    assert (pair.same_verdict, pair.difference.value, pair.second.seconds_per_call) == (
        0.75,
        0.25,
        2,
    )
    assert pair.correlation == pytest.approx(3**-0.5)
    assert "$10.00" in render(result)


def test_the_corrected_interval_holds_the_truth_and_beats_the_labels_alone(harsh):
    run, truth, _ = harsh
    scores, covered, widths = [row.score("rule") for row in run.rows.values()], [], []
    for chance in map(random.Random, range(300)):
        drawn = set(chance.sample(range(1000), 100))
        labels = [right if at in drawn else None for at, right in enumerate(truth)]
        found, alone = corrected_mean(scores, labels), corrected_mean([None] * 1000, labels)
        covered.append(found.low <= fmean(truth) <= found.high)
        widths.append((found.high - found.low) / (alone.high - alone.low))
    assert fmean(covered) >= 0.93
    assert fmean(widths) < 0.9


@given(st.lists(st.tuples(st.none() | st.floats(0, 1), st.none() | st.booleans()), max_size=40))
def test_a_corrected_score_is_in_order_and_exact_when_all_is_labelled(answers):
    scores, labels = [score for score, _ in answers], [label for _, label in answers]
    if found := corrected_mean(scores, labels):
        assert 0 <= found.low <= found.mean <= found.high <= 1
    if answers:
        whole = corrected_mean(scores, sure := [bool(label) for label in labels])
        assert (whole.low, whole.high) == pytest.approx((fmean(sure),) * 2)


def test_labels_picked_for_doubt_do_not_move_the_corrected_score(harsh):
    run, truth, doubtful = harsh
    drawn = labels_of(run, truth, range(100), "random")
    picked = labels_of(run, truth, [at for at in doubtful if at >= 100], "doubt")
    alone, mixed = first_scorer(run, drawn), first_scorer(run, drawn + picked)
    assert (mixed.corrected, mixed.sample) == (alone.corrected, alone.sample)
    assert mixed.labelled == 100 + len(picked)
    assert first_scorer(run, picked).corrected is None


def test_nor_do_doubtful_labels_that_say_nothing_of_how_they_were_picked(harsh):
    run, truth, doubtful = harsh
    places = {*range(100), *doubtful}
    result = measured(run, labels_of(run, truth, places))
    found = result.runs[0].scorers[0].corrected
    assert found.low <= fmean(truth) <= found.high < fmean(truth[at] for at in places)
    assert "more doubtful answers than chance" in render(result)
    assert first_scorer(run, labels_of(run, truth, doubtful)).corrected is None


def test_answers_that_stayed_the_same_do_not_speak_for_those_that_changed():
    run = make_run(judge=[1] * 500)
    labels = labels_of(run, [1] * 500, range(100), "random")
    for changed, low in ((30, pytest.approx(0.67, abs=0.02)), (60, None)):
        for row in list(run.rows.values())[:changed]:
            row.attempts[0].answer = row.attempts[0].answer_hash = "now wrong"
        assert getattr(first_scorer(run, labels).corrected, "low", None) == low


def test_groups_count_once_and_failures_score_zero_as_in_the_gate():
    run = make_run(judge=[1, 1, 1, 0, 0])
    for row_id in ("r000", "r001", "r002"):
        run.rows[row_id].group = "same"
    run.rows["r004"].attempts[0].failure = "timed out"
    found = first_scorer(run, labels_of(run, [1, 1, 1, 0, 1]))
    assert (found.labelled, found.corrected.mean) == (4, pytest.approx(run.mean("judge")))


def test_a_holdout_is_calibrated_without_its_text():
    run = make_run(tier="release", judge=[1, 0])
    labels = [replace(one, answer_hash=one.answer) for one in labels_of(run, [0, 1])]
    withhold_private_text(run)
    result = measured(run, labels)
    assert len(result.runs[0].scorers[0].disagreements) == 2
    assert "says" not in (shown := render(result) + json_text(as_json(result)))
    assert "q0" not in shown
