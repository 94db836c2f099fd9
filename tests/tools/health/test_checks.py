"""Each check, on records made by hand."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaltasks import decide
from evaltasks.baselines.history import HistoryEntry, Override
from evaltasks.common.policy import Policy
from evaltasks.dataset.holdout import HoldoutUse
from evaltasks.gate.calibration import Calibration, Tally
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Origin
from evaltasks.record.sources import Sources
from evaltasks.record.usage import Usage
from evaltasks.stats.two_shares import p_of_gap
from evaltasks.tools.health.examine import examine
from evaltasks.tools.health.report import render
from evaltasks.tools.health.result import Health, Records, Timed
from tests.support.runs import make_run

NOW = datetime(2027, 1, 5, tzinfo=UTC)
MIXED = [1, 0.5] * 10


def checks(name, baseline=None, policy=None, now=NOW, **stored):
    records = Records(baseline or make_run(m=MIXED), Policy(**policy or {}), now, **stored)
    (task,) = examine([records])
    return [check for check in task.checks if check.name == name]


def check(name, *arguments, **stored):
    (found,) = checks(name, *arguments, **stored)
    assert bool(found.action) == (found.status in ("attention", "not_checked"))
    return found


def logged(run, seconds=5):
    run.origin = Origin("2027-01-04T11:00:00+00:00")
    for row in run.rows.values():
        for attempt in row.attempts:
            attempt.seconds = 0.1
    return Timed(run, seconds)


def entry(verdict="pass", **more):
    fields = {"rows": 20, "metrics": {}, "verdict": verdict, **more}
    return HistoryEntry(1, "2027-01-03T09:00:00+00:00", "d1", **fields)


def test_with_a_baseline_alone_what_needs_more_is_not_called_fine():
    (task,) = examine([Records(make_run(m=[1, 0.5] * 200), Policy(), NOW)])
    fine = {one.name for one in task.checks if one.status == "ok"}
    assert fine == {"saturated_metric", "saturated_rows"}
    assert render(Health([task])).startswith("\x1b[33m\x1b[1mPARTLY CHECKED")


@pytest.mark.parametrize(("times", "status"), [(0, "ok"), (2, "ok"), (3, "attention")])
def test_overrides_count_among_the_last_twenty_refreshes(times, status):
    override = entry("regressed", override=Override("ci", "cheaper\x1b[2J model"))
    history = [override] * 9 + [entry()] * (20 - times) + [override] * times
    found = check("overrides", history=history)
    assert (found.status, found.figures["rate"]) == (status, times / 20)
    assert ("by ci" in found.summary) == bool(times)
    assert "\x1b" not in found.summary


def test_the_first_baseline_is_no_merge():
    assert check("overrides", history=[entry(None)]).status == "not_checked"
    found = check("inconclusive", history=[entry(None), entry(), *[entry("inconclusive")] * 3])
    assert (found.status, found.figures["rate"]) == ("attention", 0.75)


def test_a_baseline_goes_stale_by_age_change_or_definition():
    run = make_run(m=MIXED)
    assert check("baseline", run).status == "not_checked"
    run.system = replace(run.system, sources=Sources("a"))
    run.dataset = replace(run.dataset, sources=Sources("b"))
    assert check("baseline", run).status == "ok"
    assert check("baseline", run, now=NOW + timedelta(31)).status == "attention"
    assert "the system changed" in check("baseline", run, changed=["system"]).summary
    newer = logged(make_run(m=MIXED))
    newer.run.metrics["m"] = MetricInfo("another")
    assert "scores m another way" in check("baseline", run, logged=[newer]).summary


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({}, "ok", "45 of 50"),
        ({"name": "other"}, "attention", "never"),
        ({"definition": "earlier"}, "attention", "another rubric"),
        ({"created": "2026-06-01T00:00:00+00:00"}, "attention", "218 days"),
        ({"created": "spring"}, "attention", "unknown age"),
        ({"tally": Tally(50, 30)}, "attention", "under the 80%"),
        ({"tally": Tally(3, 3)}, "attention", "the gate needs 20"),
    ],
)
def test_calibration(changes, status, words):
    run = make_run(m=MIXED)
    run.metrics["m"] = MetricInfo("defined", judged=True)
    stored = replace(Calibration("qa", "m", "defined", NOW.isoformat(), Tally(50, 45)), **changes)
    found = check("calibration", run, {"min_agreement": 0.8}, calibrations=[stored])
    assert found.status == status
    assert words in found.summary


def test_flips_are_counted_between_runs_of_one_system_only():
    baseline, scores = make_run(m=[1] * 20), [0] * 4 + [1] * 16
    found = check("flips", baseline, logged=[logged(make_run(m=scores))])
    assert (found.status, found.figures["rate"]) == ("attention", 0.2)
    assert found.figures["flipped"] == ["r000", "r001", "r002", "r003"]
    other = logged(make_run(system="v2", m=scores))
    assert check("flips", baseline, logged=[other]).status == "not_checked"
    unnamed = logged(make_run(system=None, m=scores))
    assert check("flips", make_run(system=None, m=MIXED), logged=[unnamed]).status == "not_checked"


def test_epochs_are_identical_runs_and_one_critical_flip_is_too_many():
    run = make_run(m=[(1, 0, 1)] + [(1, 1, 1)] * 19)
    found = check("flips", run)
    assert (found.status, found.figures["rate"]) == ("ok", pytest.approx(2 / 3 / 20))
    run.rows["r000"].critical = True
    assert check("flips", run).status == "attention"


def test_the_smallest_drop_is_one_that_the_gate_does_catch():
    steady = check("smallest_drop", make_run(m=[(1, 1)] * 400))
    assert (steady.status, steady.figures["drop"]) == ("ok", 0.02)
    noisy = check("smallest_drop", make_run(m=[(1, 0), (0, 1)] * 20 + [(1, 1)] * 260))
    assert noisy.status == "attention"
    lost, draws, caught = round(noisy.figures["drop"] * 300), random.Random(0), 0
    for _ in range(200):
        noise = [draws.randrange(2) for _ in range(40)]
        before, after = noise + [1] * 260, [1 - x for x in noise] + [0] * lost + [1] * (260 - lost)
        caught += decide({"m": before}, {"m": after}).verdict == "regressed"
    assert 0.7 < caught / 200 < 0.95


def test_a_set_too_small_even_without_noise_is_a_finding():
    found = check("smallest_drop", make_run(m=MIXED))
    assert (found.status, found.figures["drop"]) == ("attention", 0.15)


def test_saturation_spares_guards():
    run = make_run(top=[1] * 20, dead=[0] * 20, pii_leak=[1] * 20, floored=[1] * 20, m=MIXED)
    policy = {"tasks": {"qa": {"metrics": {"floored": {"floor": 0.99}}}}}
    found = {one.metric: one.status for one in checks("saturated_metric", run, policy)}
    assert found == {"top": "attention", "dead": "attention", "m": "ok"}


def test_a_row_that_any_run_moved_is_not_saturated():
    baseline = make_run(m=[1] * 19 + [0])
    assert check("saturated_rows", baseline).status == "attention"
    worse = logged(make_run(system="v2", m=[0] * 5 + [1] * 14 + [0]))
    found = check("saturated_rows", baseline, logged=[worse])
    assert (found.status, found.figures["always_zero"]) == ("ok", ["r019"])


def paired(pairs, ids="g{group}-{place}"):
    run = make_run(m=[score for pair in pairs for score in pair])
    for index, row in enumerate(run.rows.values()):
        row.group = str(index // 2)
        row.id = ids.format(group=index // 2, place=9 + index % 2, index=index)
    run.rows = {row.id: row for row in run.rows.values()}
    return run


def test_originals_that_beat_their_paraphrases():
    found = check("contamination", paired([(1, 0)] * 8 + [(1, 1)] * 12))
    assert (found.status, found.figures["lead"], found.figures["p"]) == ("attention", 0.4, 2**-8)
    assert check("contamination", paired([(1, 0), (0, 1)] * 10)).status == "ok"
    assert check("contamination", paired([(0, 1)] * 20)).status == "ok"
    assert check("contamination", paired([(1, 0)] * 4)).status == "not_checked"


def test_a_tag_names_the_original_and_derived_ids_do_not():
    run = paired([(0, 1)] * 10, ids="{index:012x}")
    assert check("contamination", run).status == "not_checked"
    for row in list(run.rows.values())[1::2]:
        row.tags = ["original"]
    assert check("contamination", run).status == "attention"


def test_the_gap_is_between_runs_of_one_system():
    dev = make_run(m=[1] * 90 + [0] * 10)
    holdout = make_run(tier="release", m=[1] * 30 + [0] * 20)
    found = check("holdout_gap", dev, holdout=holdout)
    assert (found.status, found.figures["gap"]) == ("attention", pytest.approx(0.3))
    near = make_run(tier="release", m=[1] * 43 + [0] * 7)
    assert check("holdout_gap", dev, holdout=near).status == "ok"
    moved_on = make_run(system="v2", m=[1] * 90 + [0] * 10)
    assert check("holdout_gap", moved_on, holdout=holdout).status == "not_checked"
    then = entry(system="v1", rows=100, metrics={"m": 0.62})
    found = check("holdout_gap", moved_on, holdout=holdout, history=[then])
    assert (found.status, found.figures["dev"]) == ("ok", 0.62)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 60), st.integers(1, 60), st.integers(1, 30), st.integers(1, 30))
def test_the_gap_has_the_p_of_a_chi_squared_test(a, b, c, d):
    from scipy.stats import chi2_contingency

    p, theirs = p_of_gap((a / (a + b), a + b), (c / (c + d), c + d)), 1.0
    if a * d > b * c:
        theirs = chi2_contingency([[a, b], [c, d]]).pvalue
    assert min(1, 2 * p) == pytest.approx(theirs)


def test_uses_count_runs_and_start_anew_after_a_rotation():
    def use(day, run, rows):
        return HoldoutUse(f"2027-01-{day:02}", "v1.jsonl", "qa", run, "ci", None, rows)

    worn = [use(day, str(day), [row]) for day in range(1, 7) for row in ("h1", "h2")]
    found = check("holdout_uses", holdout_uses=worn)
    assert (found.status, found.figures["uses"]) == ("attention", 6)
    found = check("holdout_uses", holdout_uses=[*worn, use(9, "new", ["h3"])])
    assert (found.status, found.figures) == ("ok", {"uses": 1, "total": 7})
    assert check("holdout_uses", holdout=make_run(m=MIXED)).status == "not_checked"


@pytest.mark.parametrize(
    ("usage", "status", "usd"),
    [
        (Usage(10, 0, 900, 0.5), "ok", 0.5),
        (Usage(10, 0, 900, 4.5), "attention", 4.5),
        (Usage(10, 0, 900, 0, unpriced=10), "not_checked", None),
    ],
)
def test_cost(usage, status, usd):
    found = check("cost", history=[entry(usage=usage)])
    assert (found.status, found.figures["usd"]) == (status, usd)


def test_time_is_the_median():
    found = check("time", logged=[logged(make_run(m=MIXED), took) for took in (5, 900, 1200)])
    assert (found.status, found.summary) == ("attention", "15 min a run (median of 3)")


def foreign(scores):
    run = make_run(m=scores)
    run.metrics["m"] = MetricInfo("defined")
    return run


@pytest.mark.parametrize(
    ("rule", "scores", "status", "advice"),
    [
        ({"better": "lower"}, [0] * 20, "attention", "harder rows"),
        ({"better": "lower"}, [1] * 20, "attention", "Check the scorer"),
        ({"ceiling": 0.01}, [0] * 20, "not_applicable", ""),
        ({"better": "higher", "range": [0, 100]}, [99, 97] * 10, "attention", "harder rows"),
        ({"better": "higher", "range": [0, 100]}, [70, 50] * 10, "ok", ""),
        ({"better": "higher"}, [70, 50] * 10, "not_applicable", ""),
    ],
)
def test_saturation_follows_the_direction_and_the_range(rule, scores, status, advice):
    found = check("saturated_metric", foreign(scores), {"tasks": {"qa": {"metrics": {"m": rule}}}})
    assert found.status == status and advice in (found.action or "")


@pytest.mark.parametrize(("second", "rate"), [(73, 0), (85, 1)])
def test_a_flip_is_a_tenth_of_the_range(second, rate):
    policy = {"tasks": {"qa": {"metrics": {"m": {"better": "higher", "range": [0, 100]}}}}}
    assert check("flips", foreign([(70, second)] * 20), policy).figures["rate"] == rate


def test_a_replayed_run_does_not_make_a_system_look_steady():
    again = logged(make_run(m=MIXED))
    for row in again.run.rows.values():
        row.attempts[0].replayed = True
    assert check("flips", logged=[again]).status == "not_checked"
