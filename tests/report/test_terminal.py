from click import unstyle

from evaltasks.common.policy import Policy
from evaltasks.common.wording import amount
from evaltasks.gate.metric_result import Concentration, Confusion, MetricResult, RowChange
from evaltasks.gate.result import Comparison, GateResult, TaskResult
from evaltasks.gate.verdict import gate
from evaltasks.record.usage import Usage
from evaltasks.report.gate import comment, junit
from evaltasks.report.gate.terminal import render
from tests.support.runs import make_run


def printed(run, baseline):
    return unstyle(render(gate([Comparison("qa", run, baseline)], Policy())))


def test_a_regression():
    baseline = make_run(key_facts=[1] * 21 + [0] * 4 + [1] * 175, mrr=[0.5] * 200)
    run = make_run(system="v2", key_facts=[0] * 21 + [1] * 179, mrr=[0.5] * 200)
    run.rows["r000"].attempts[0].why["key_facts"] = "missing fact: 14 days"
    run.judge_usage["judged"] = Usage(25, 175, 12000, 0.0312)
    assert (
        printed(run, baseline)
        == """\
REGRESSED  qa against main@3f2a1c9, 200 rows

metric     baseline    now  change (95% interval)    worse  better
key_facts     0.980  0.895  -0.085 (-0.134, -0.036)     21       4  regressed
mrr           0.500  0.500  +0.000 (+0.000, +0.000)      0       0  pass

key_facts: it got worse by 0.085, past the tolerance of 0.020 and beyond noise.

r000  q0
  why   key_facts, missing fact: 14 days
  was   v1 says 0
  now   v2 says 0
r001  q1
  why   key_facts
  was   v1 says 1
  now   v2 says 1
r002  q2
  why   key_facts
  was   v1 says 2
  now   v2 says 2
and 18 more: inspect view --log-dir logs

Judges: 25 calls made, 175 saved, 12,000 tokens, $0.031.

If this is intended: evaltasks baseline --reason "..."
"""
    )


def test_an_answer_cannot_drive_the_terminal_or_a_ci_log():
    run = make_run(system="\x1b[2J\n::error::x", m=[0] * 9)
    lines = printed(run, make_run(m=[1] * 9)).splitlines()
    assert not any("\x1b" in line or line.lstrip().startswith("::") for line in lines)


def test_amounts():
    assert [amount(v, signed=True) for v in (-0.0001, -0.0852, 0.1)] == [
        "+0.000",
        "-0.085",
        "+0.100",
    ]
    assert [amount(v, "usd") for v in (0, 0.000123, 1234.5)] == ["$0.00", "$0.00012", "$1,234.50"]


def test_amounts_show_no_leftovers_of_floating_point():
    assert amount(0.003 / 3 - 0.001 + 1.1e-19, "usd") == "$0.00"
    assert amount(-1.1e-19, "usd", signed=True) == "+$0.00"
    assert [amount(v, "count") for v in (2.25, 1234.6)] == ["2.2", "1,235"]


def shown(*tasks, verdict="pass", **fields):
    return unstyle(render(GateResult(verdict, list(tasks), **fields)))


def test_a_first_run_is_not_headed_error_and_gives_its_next_step_last():
    text = printed(make_run(m=[1] * 9), None)
    assert text.startswith("NO BASELINE  qa, 9 rows") and "ERROR" not in text
    assert text.endswith("evaltasks baseline\n")


def test_a_note_that_several_tasks_have_comes_once():
    text = shown(*(TaskResult(name, "pass", notes=["Same.", f"Of {name}."]) for name in "ab"))
    assert text.count("Same.") == 1 and "a, b: Same." in text and "Of b." in text


def test_the_headline_counts_the_rows_that_were_compared():
    assert "qa, 13 of 60 rows" in shown(TaskResult("qa", "pass", rows=60, compared=13))


def test_a_pass_says_where_a_drop_lies_and_shows_only_the_rows_that_broke():
    metric = MetricResult("m", 0.9, 0.92, -0.02, where=Concentration("billing", 5, 5), broken=["b"])
    rows = [RowChange(name, "m", 1, 0, "", f"{name}?", "yes", "no", False) for name in "ab"]
    text = shown(TaskResult("qa", "pass", [metric], worse_rows=rows))
    assert "all 5 in billing" in text and "1 row newly broke:\nb  b?" in text and "a?" not in text


def test_a_direction_that_is_lower_or_unknown_is_said():
    metrics = [
        MetricResult("m", 0.6, 0.1, 0.5, 0, 1, direction=way, worse=2) for way in ("lower", None)
    ]
    text = shown(TaskResult("qa", "pass", metrics))
    assert "m (lower is better)" in text and "2 fell" in text


def test_the_confusion_table_has_each_change():
    cells = [("bug", "bug", 8, 0), ("bug", "ask", 0, 7), ("bug", "", 0, 1), ("ask", "ask", 20, 20)]
    metric = MetricResult(
        "accuracy", 0.7, 1, -0.3, worse=8, confusion=[Confusion(*c) for c in cells]
    )
    assert """
expected / given     ask     bug  (none)
ask                   20       0       0
bug               7 (+7)  0 (-8)  1 (+1)
""" in shown(TaskResult("qa", "pass", [metric]))


def test_an_overridden_error_says_so_and_fails_no_junit_case():
    task = TaskResult("qa", "error", errors=["the judge is retired"], overridable=True)
    result = GateResult("error", [task], override="new judge")
    assert unstyle(render(result)).startswith("ERROR, overridden")
    assert 'failures="0" errors="0" skipped="1"' in junit.render(result)


def test_a_row_shows_its_variables_and_its_whole_reason():
    why = "KeyError: " + "x" * 280 + " (shop.py:12)"
    row = RowChange(
        "a", "m", 1, 0, why, "", "yes " * 99, "no", False, vars={"plan": "free", "n": 3}
    )
    result = GateResult("regressed", [TaskResult("qa", "regressed", worse_rows=[row])])
    for text in (render(result), comment.render(result)):
        assert "plan=free, n=3" in text and why in text and "yes " * 99 not in text
