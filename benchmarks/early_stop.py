"""python -m benchmarks.early_stop [--trials N]

How many rows `run --early-stop` needs, and how often its verdict is not the whole run's. The rows
are simulated: 5,000 with a 0/1 score, of which 5% flip, half up and half down, besides the drop.
"""

import argparse
import random
import sys
from statistics import median

from evaltasks import decide
from evaltasks.common.policy import Policy
from evaltasks.gate.settling import Settling, unit_order
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Attempt, RowRecord, Run

ROWS = 5000
DROPS = (0.0, 0.01, 0.018, 0.02, 0.0202, 0.022, 0.03, 0.05, 0.10)
FEWER_ROWS = {0.0: 4, 0.10: 15}


def scores(rows, drop, flips=0.05):
    """Before and after, with exactly this drop."""
    up = round(rows * flips / 2)
    down = up + round(rows * drop)
    pairs = [(0.0, 1.0)] * up + [(1.0, 0.0)] * down
    pairs += [(1.0, 1.0)] * (rows * 3 // 5) + [(0.0, 0.0)] * rows
    return zip(*pairs[:rows], strict=True)


def trials(rows, drop, count):
    """For each seeded order: the rows seen, and whether the verdict is the whole run's."""
    before, after = scores(rows, drop)
    whole = decide({"judged": before}, {"judged": after}).verdict
    baseline = Run("qa", metrics={"judged": MetricInfo(better="higher", range=(0, 1))})
    for index, score in enumerate(before):
        baseline.rows[str(index)] = RowRecord(
            str(index), attempts=[Attempt(scores={"judged": score})]
        )
    attempts = {score: Attempt(scores={"judged": score}) for score in (0.0, 1.0)}
    for _ in range(count):
        seed = str(random.Random(f"{drop} {_}").random())
        order = unit_order([RowRecord(row_id) for row_id in baseline.rows], baseline, seed)
        settling, seen = Settling(order, baseline, baseline.metrics, Policy()), 0
        for (row,) in order:
            row.attempts.append(attempts[after[int(row.id)]])
            settling.advance()
            seen += 1
            if settling.verdict:
                break
        yield seen, seen == rows or settling.verdict == whole


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    count, met = parser.parse_args().trials, True
    print("| Drop | Median rows | Times fewer | Another verdict |\n|---|---|---|---|")
    for drop in DROPS:
        seen, agreed = zip(*trials(ROWS, drop, count), strict=True)
        fewer, wrong = ROWS / median(seen), 1 - sum(agreed) / count
        print(f"| {drop:.4g} | {median(seen):,.0f} | {fewer:.1f} | {wrong:.1%} |", flush=True)
        met &= fewer >= FEWER_ROWS.get(drop, 1) and wrong <= 0.01
    sys.exit(not met)


if __name__ == "__main__":
    main()
