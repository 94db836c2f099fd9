"""python -m benchmarks.merges [TEAMS]

Simulated teams, each with 40 harmless merges in a row to the system of `benchmarks.simulated`. Each
pull request and each refresh is a fresh run, with the repeats of `evaltasks run` (`--for-baseline`
in a refresh) and the rules of `evaltasks baseline`.
"""

import random
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.simulated import simulate
from evaltasks.baselines.accept import accept
from evaltasks.baselines.project import Project
from evaltasks.common.policy import Policy

MERGES = 40


def verdicts_of_a_team(seed):
    draw, verdicts = random.Random(seed), Counter()
    with TemporaryDirectory() as name:
        root = Path(name)
        for _ in range(MERGES + 1):
            workspace = Project(root, Policy(), root / "baselines", name)
            if baseline := workspace.baseline("qa"):
                verdicts[simulate(baseline, draw)[1]] += 1
            accept(workspace, simulate(baseline, draw, for_baseline=True)[0])
    return verdicts


if __name__ == "__main__":
    teams = [verdicts_of_a_team(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 50)]
    total = sum(teams, Counter())
    print(", ".join(f"{name} {times / total.total():.1%}" for name, times in total.most_common()))
    print("Teams by merges blocked:", dict(sorted(Counter(t["regressed"] for t in teams).items())))
    sys.exit(total["regressed"] > 0.03 * total.total())
