"""python -m benchmarks.small_drops [--trials N] [--baseline-epochs N] [--replay] [CHANGE ...]

How often the gate blocks each kind of change to the system of `benchmarks.simulated`, and how many
calls it makes. With --replay, a change alters a fifth of the requests, and the rest are replayed.
"""

import argparse
import random
import sys
from collections import Counter

from benchmarks.simulated import CHANCES, ROWS, TAGS, simulate

DROP = 0.05


def harmless(live, draw):
    return CHANCES


def broken(live, draw):
    """Five points, as 10 rows that always passed and now never do."""
    return _with(draw.sample([row for row in live if CHANCES[row] == 1], 10), 0.0)


def spread(live, draw):
    """Five points, as the same share off the chance of every row that changed."""
    kept = 1 - DROP * len(ROWS) / sum(CHANCES[row] for row in live)
    return [chance * kept if row in live else chance for row, chance in enumerate(CHANCES)]


def one_tag(live, draw):
    """One tag of 25 loses 15 rows, and 15 rows of other tags gain."""
    tag = draw.randrange(TAGS)
    lost = draw.sample([row for row in live if CHANCES[row] == 1 and row % TAGS == tag], 15)
    gained = draw.sample([row for row in live if CHANCES[row] == 0 and row % TAGS != tag], 15)
    return _with(gained, 1.0, _with(lost, 0.0))


CHANGES = {change.__name__: change for change in (harmless, broken, spread, one_tag)}
TARGETS = {"harmless": (0, 0.03), "broken": (0.95, 1), "spread": (0.75, 1), "one_tag": (0.9, 1)}
REPLAY_TARGETS = {"harmless": (0, 0.005), "broken": (0.97, 1), "spread": (0.97, 1)}


def _with(rows, chance, chances=CHANCES):
    return [chance if row in rows else old for row, old in enumerate(chances)]


def trials(change, count, replay=False, baseline_epochs=3):
    """The share of each verdict, and the mean number of calls."""
    verdicts, calls = Counter(), 0
    for seed in range(count):
        draw = random.Random(f"{change} {seed}")
        baseline, _, _ = simulate(None, draw, for_baseline=True, repeats=baseline_epochs)
        live = set(draw.sample(ROWS, len(ROWS) // 5)) if replay else ROWS
        _, verdict, made = simulate(baseline, draw, CHANGES[change](live, draw), live)
        verdicts[verdict] += 1 / count
        calls += made / count
    return verdicts, calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("changes", nargs="*")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--baseline-epochs", type=int, default=3)
    parser.add_argument("--replay", action="store_true")
    given, met = parser.parse_args(), True
    targets = REPLAY_TARGETS if given.replay else TARGETS
    print("| Change | Blocked | Inconclusive | Calls |\n|---|--:|--:|--:|")
    for change in given.changes or targets:
        shares, calls = trials(change, given.trials, given.replay, given.baseline_epochs)
        blocked, doubted = shares["regressed"], shares["inconclusive"]
        print(f"| {change} | {blocked:.1%} | {doubted:.1%} | {calls:.0f} |", flush=True)
        met &= targets[change][0] <= round(blocked, 6) <= targets[change][1]
    sys.exit(not met)


if __name__ == "__main__":
    main()
