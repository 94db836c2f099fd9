"""A simulated system, run with the gate's own rules and repeats.

It has 200 rows, three metrics and eight tags. On each metric a fifth of the rows pass on the toss
of a coin, so a tenth flip between runs.
"""

from dataclasses import replace

from evaltasks.common.policy import Policy
from evaltasks.gate.repeats import Repeat, next_repeat
from evaltasks.gate.result import Comparison, TaskResult
from evaltasks.gate.verdict import gate
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Attempt, RowRecord, Run, SystemInfo

METRICS = ("first", "second", "third")
TAGS = 8
CHANCES = [1.0] * 140 + [0.5] * 40 + [0.0] * 20
"""Of each row's passing. Row `i` has the tag `i % TAGS`."""
ROWS = range(len(CHANCES))
SHARE = MetricInfo(better="higher", range=(0, 1))
FIRST = TaskResult("qa", "pass")
"""A run with no baseline needs no gate."""


def attempt(row_id, chances, draw):
    """A change is to the first metric alone, which is the hardest to find."""
    row = int(row_id)
    own = (chances[row], CHANCES[row], CHANCES[row])
    scores = {name: float(draw.random() < one) for name, one in zip(METRICS, own, strict=True)}
    return Attempt(scores=scores, answer_hash=str(draw.random()))


def simulate(baseline, draw, chances=CHANCES, live=ROWS, for_baseline=False, repeats=3):
    """The run, its verdict and its calls. Rows that are not `live` replay the baseline's epochs."""
    policy, metrics = Policy(repeats=repeats), dict.fromkeys(METRICS, SHARE)
    rows = {str(row): RowRecord(str(row), tags=[f"tag{row % TAGS}"]) for row in ROWS}
    run, calls, repeat = Run("qa", rows, metrics, system=SystemInfo("shop", "v1")), 0, Repeat()
    while repeat:
        for row_id in repeat.rows or rows:
            row = rows[row_id]
            if repeat.rows or int(row_id) in live:
                (row.tries if repeat.rows else row.attempts).append(attempt(row_id, chances, draw))
                calls += 1
            else:
                recorded = baseline.rows[row_id].attempts
                replayed = recorded[len(row.attempts) % len(recorded)]
                row.attempts.append(replace(replayed, replayed=True))
        result = gate([Comparison("qa", run, baseline)], policy).tasks[0] if baseline else FIRST
        repeat = next_repeat(run, result, policy, for_baseline)
    return run, result.verdict, calls
