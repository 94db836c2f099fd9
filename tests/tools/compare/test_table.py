"""The decision table, from records made by hand."""

import json
import random
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from evaltasks.common.errors import UserError
from evaltasks.common.policy import Policy
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import SystemInfo
from evaltasks.record.usage import Usage
from evaltasks.tools.compare.decide import decide
from evaltasks.tools.compare.entrants import Entrant, name_entrants
from evaltasks.tools.compare.people import with_people
from evaltasks.tools.compare.refusals import refuse_unlike
from evaltasks.tools.compare.report import as_json, as_markdown
from evaltasks.tools.labels.file import Label, Labels
from tests.support.runs import make_run
from tests.tools.compare.support import spending, table_of


def right(times, of=100):
    return [1.0] * times + [0.0] * (of - times)


def test_a_line_has_quality_time_length_tokens_cost_and_digest():
    run = spending(make_run(facts=right(80)), usd=0.002)
    for seconds, row in enumerate(run.rows.values(), 1):
        row.attempts[0].seconds = seconds
    run.rows["r003"].attempts[0].answer = "x" * 1234
    run.system_usage = Usage(calls=100, tokens=45_000)
    run.system = SystemInfo(model_digest="6833e8d6fce9")
    printed = as_markdown(table_of(big=run, bare=make_run(facts=right(80))))
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert (
        "| big | 0.800 (0.711, 0.867) | 50.500s | 95.050s | 1,234 | 450 | $2.00 | 6833e8d6fce9 |"
    ) in lines
    assert "| bare | 0.800 (0.711, 0.867) | - | - | 10 | - | - | - |" in lines
    assert lines[0].startswith("## qa: 2 runs on 100 rows, 20")


@given(st.integers(0, 30), st.integers(1, 30))
def test_on_passes_and_fails_the_test_is_the_exact_two_sided_sign_test(up, down):
    a, b = [0.0] * up + [1.0] * down + [1.0] * 5, [1.0] * up + [0.0] * down + [1.0] * 5
    (found,) = table_of(a=make_run(m=a), b=make_run(m=b)).differences
    assert found.p == pytest.approx(binomtest(up, up + down).pvalue)
    assert (found.better, found.worse) == (max(up, down), min(up, down))
    assert found.low <= found.delta <= found.high
    assert found.ahead == ("b" if up > down else "a")


def test_a_lead_that_is_real_alone_is_not_among_many_comparisons():
    runs = {"a": make_run(m=right(50)), "b": make_run(m=right(56))}
    assert table_of(**runs).differences[0].real
    many = table_of(**runs, c=make_run(m=right(53)))
    assert not any(one.real for one in many.differences)
    assert "No difference in m is beyond noise" in as_markdown(many)


def test_equal_systems_are_told_apart_no_more_often_than_alpha():
    draw = random.Random(0)

    def coins():
        return [float(draw.random() < 0.7) for _ in range(40)]

    tables = (table_of(**{name: make_run(m=coins()) for name in "abcde"}) for _ in range(100))
    assert sum(any(one.real for one in table.differences) for table in tables) <= 5


def test_paraphrases_count_once():
    runs = {"a": make_run(m=right(50)), "b": make_run(m=right(60))}
    for run in runs.values():
        for at in range(50, 60):
            run.rows[f"r{at:03}"].group = "one question"
    assert table_of(**runs).differences[0].p == 1


def test_a_metric_outside_zero_to_one_has_an_interval_around_its_mean():
    table = table_of(a=make_run(stars=[3, 4, 5, 4] * 10), b=make_run(stars=[1, 2] * 20))
    stars = table.runs[0].metrics["stars"]
    assert 3.7 < stars.low < stars.mean == 4 < stars.high < 4.3


@pytest.mark.parametrize(
    ("score", "seconds", "usd", "beaten"),
    [
        (60, 1.0, 0.01, "quality"),
        (80, 2.0, 0.01, "time"),
        (80, 1.0, 0.02, "cost"),
        (79, 2.0, 0.02, "time and cost"),
        (60, 2.0, 0.02, "quality, time and cost"),
        (79, 1.05, 0.01, False),  # behind in all, but by nothing that is more than noise
        (60, 0.5, 0.01, False),
        (60, 2.0, 0.001, False),
        (81, 2.0, 0.02, False),
        (60, 2.0, None, False),
        (60, None, 0.02, False),
    ],
)
def test_a_run_is_beaten_only_on_what_another_clearly_wins(score, seconds, usd, beaten):
    good = spending(make_run(m=right(80)), 1.0, 0.01)
    table = table_of(good=good, other=spending(make_run(m=right(score)), seconds, usd))
    assert table.runs[1].beaten_by == ["good"] * bool(beaten)
    assert re.findall("beaten on (.*) by good", as_markdown(table)) == [beaten] * bool(beaten)


def test_a_run_is_not_beaten_by_one_that_lacks_one_of_its_metrics():
    table = table_of(
        fewer=spending(make_run(m=right(90)), 1.0, 0.0),
        more=spending(make_run(m=right(50), safe=right(100)), 2.0, 0.0),
    )
    assert table.runs[1].beaten_by == []


def labels_of(run, truth, picked=None):
    rows = zip(run.rows.values(), truth, strict=False)
    return [Label(row.id, row.attempts[0].answer, bool(ok), picked=picked) for row, ok in rows]


def test_labels_of_every_answer_are_a_metric_and_belong_to_that_answer():
    runs = {name: make_run(system=name, m=right(50)) for name in "abc"}
    labels = Labels(labels_of(runs["a"], right(90)) + labels_of(runs["b"], right(70)))
    table = decide(
        {name: with_people(run, labels, 0.05) for name, run in runs.items()}, labels, Policy()
    )
    people = [run.metrics.get("people") for run in table.runs]
    assert [one and one.mean for one in people] == [0.9, 0.7, None]
    assert "a is best on people's score and its lead is beyond noise." in as_markdown(table)


@pytest.mark.parametrize("picked", ["random", "doubt"])
def test_a_sample_of_labels_gives_an_estimate_unless_they_were_picked_for_doubt(picked):
    run = make_run(m=[1.0, 0.0] * 100)
    labels = Labels(labels_of(run, [1, 0, 1, 1] * 10, picked))
    runs = {"a": with_people(run, labels, 0.05), "b": make_run(system="b", m=[1.0] * 200)}
    table = decide(runs, labels, Policy())
    assert ("| about 0.750 (" in as_markdown(table)) == (picked == "random")
    assert [one.metric for one in table.differences] == ["m"]


def judged_by(judge, definition):
    return lambda run: run.metrics.update(m=MetricInfo(definition, True, judge))


def fail_ten(run):
    for row in list(run.rows.values())[:10]:
        row.attempts[0].failure = "HTTP 503"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda run: run.rows.pop("r007"), r"different datasets, with 1 row in only one \(r007"),
        (lambda run: setattr(run.rows["r008"], "hash", "x"), r"something else in 1 row \(r008"),
        (lambda run: setattr(run, "dataset", replace(run.dataset, tier="smoke")), "tiers"),
        (judged_by("x/two", "other"), "different judges, x/one and x/two"),
        (judged_by("x/one", "other"), "the rubric or its settings differ"),
        (lambda run: run.faults.append("the log did not finish"), "did not finish"),
        (lambda run: setattr(run, "stopped_early", "settled"), "stopped early"),
        (fail_ten, "10 of 100 rows failed.*HTTP 503"),
    ],
)
def test_unlike_runs_are_refused_with_the_reason(change, reason):
    entrants = [Entrant(make_run(m=right(80)), {}, name) for name in "ab"]
    for entrant in entrants:
        judged_by("x/one", "same")(entrant.run)
    refuse_unlike(entrants, Policy())
    change(entrants[1].run)
    with pytest.raises(UserError, match=reason):
        refuse_unlike(entrants, Policy())


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (
            [({"prompt": "v1"}, "o/s"), ({"prompt": "v2"}, "o/s"), ({"prompt": "v2"}, "o/l")],
            ["v1 s", "v2 s", "v2 l"],
        ),
        ([({"k": 3, "tier": "full"}, "o/s"), ({"k": 5, "tier": "full"}, "o/s")], ["k=3", "k=5"]),
        ([({}, "openai/m"), ({}, "azure/m")], ["openai/m", "azure/m"]),
        ([({}, "o/s"), ({}, "o/s")], ["run 1", "run 2"]),
    ],
)
def test_a_name_holds_what_sets_the_run_apart(given, names):
    entrants = [
        Entrant(replace(make_run(m=[1]), system=SystemInfo(model=model)), args)
        for args, model in given
    ]
    name_entrants(entrants)
    assert [entrant.name for entrant in entrants] == names


def test_names_stay_text_in_markdown_and_json_holds_no_rows():
    table = table_of(**{"@team | <b>": make_run(m=right(9)), "b": make_run(m=right(90))})
    printed = as_markdown(table)
    assert "| `@team` &#124; \\<b\\> |" in printed
    assert "says" not in json.dumps(json.loads(as_json(table)))
