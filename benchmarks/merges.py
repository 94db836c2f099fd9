"""python -m benchmarks.merges [TEAMS]

Simulated teams, each with 40 harmless merges in a row on 200 rows and three metrics. A fifth of the
rows pass on the toss of a coin, so a tenth flip between runs. Each pull request and each refresh
is a fresh run, with the repeats of `evaltasks run` (`--for-baseline` in a refresh) and the
rules of `evaltasks baseline`.
"""

import random
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from evaltasks.baselines.accept import accept
from evaltasks.baselines.project import Project
from evaltasks.common.policy import Policy
from evaltasks.gate.repeats import worth_repeating
from evaltasks.gate.result import Comparison
from evaltasks.gate.verdict import gate
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Attempt, RowRecord, Run, SystemInfo

CHANCES = [1.0] * 140 + [0.5] * 40 + [0.0] * 20
METRICS = ("first", "second", "third")
MERGES = 40


def fresh_run(baseline, draw, for_baseline):
    run = Run("qa", metrics=dict.fromkeys(METRICS, MetricInfo()), system=SystemInfo("shop", "v1"))
    while True:
        for index, chance in enumerate(CHANCES):
            scores = {name: float(draw.random() < chance) for name in METRICS}
            row = run.rows.setdefault(str(index), RowRecord(str(index)))
            row.attempts.append(Attempt(scores=scores, answer_hash=str(scores)))
        result = gate([Comparison("qa", run, baseline)], Policy()).tasks[0]
        if not worth_repeating(run, result, Policy(), for_baseline):
            return run, result.verdict


def verdicts_of_a_team(seed):
    draw, verdicts = random.Random(seed), Counter()
    with TemporaryDirectory() as name:
        root = Path(name)
        for _ in range(MERGES + 1):
            workspace = Project(root, Policy(), root / "baselines", name)
            if baseline := workspace.baseline("qa"):
                verdicts[fresh_run(baseline, draw, for_baseline=False)[1]] += 1
            accept(workspace, fresh_run(baseline, draw, for_baseline=True)[0])
    return verdicts


if __name__ == "__main__":
    teams = [verdicts_of_a_team(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 50)]
    total = sum(teams, Counter())
    print(", ".join(f"{name} {times / total.total():.1%}" for name, times in total.most_common()))
    print("Teams by merges blocked:", dict(sorted(Counter(t["regressed"] for t in teams).items())))
    sys.exit(total["regressed"] > 0.03 * total.total())
