from click import unstyle

from evaltasks.common.policy import Policy
from evaltasks.common.wording import amount
from evaltasks.gate.result import Comparison
from evaltasks.gate.verdict import gate
from evaltasks.record.usage import Usage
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
