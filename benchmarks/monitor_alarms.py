"""python -m benchmarks.monitor_alarms [DATA] [--streams N]

How often a steady stream raises an alarm, and how many traces it takes to catch a change. Each
stream goes through all the watches at once. Without DATA the traffic is simulated. With it, the
traffic is EVOUNA's questions and answers with people's verdicts as the score, and the new cohort
is Cranfield's queries.
"""

import argparse
import json
import random
import sys
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from statistics import median

from evaltasks.record.metric import Scale
from evaltasks.tools.monitor.trace import Trace
from evaltasks.tools.monitor.watches import WatchedMetric, Watches

LENGTH = 20_000
PATIENCE = 5000
MOST_FALSE_ALARMS = 0.05
LONGEST_DELAY = {"quality": 400, "model": 100, "cohort": 1000}


@dataclass
class Traffic:
    """Inputs with their scores. `good` and `bad` are drawn from in the ratio `quality`."""

    good: list[str]
    bad: list[str]
    others: list[str]
    quality: float = 0.85
    other_share: float = 0.0
    model: str = "model-a"
    metrics: int = 1
    better: str | None = "higher"

    def trace(self, number, draws):
        passed = draws.random() < self.quality
        pool = self.good if passed else self.bad
        question = draws.choice(self.others if draws.random() < self.other_share else pool)
        # One answer in 500 comes from a fallback, which the reference period may not have seen.
        model = "fallback" if draws.random() < 0.002 else self.model
        scores = {f"other{n}": float(draws.random() < 0.85) for n in range(1, self.metrics)}
        scores["correct"] = float(passed)
        return Trace(f"t{number}", float(number), question, "", model=model, scores=scores)


def simulated():
    """Words follow Zipf's law. The cohort shares only the commonest ones."""
    draws = random.Random(0)

    def questions(count, topic):
        names = ["".join(draws.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(topic)]
        words = ["the", "a", "is", "of", "how", "what", "can", "i", "my", "to", *names]
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        sizes = (draws.randint(4, 14) for _ in range(count))
        return [" ".join(draws.choices(words, cum_weights=weights, k=size)) for size in sizes]

    usual = questions(20_000, 20_000)
    return Traffic(usual, usual, questions(2000, 2000))


def real(data):
    rows = [json.loads(line) for line in (data / "evouna/nq.jsonl").open(encoding="utf-8")]
    rows = [row for row in rows if row["system"] == "gpt4"]
    good, bad = ([row["input"] for row in rows if row["human"] is kind] for kind in (True, False))
    queries = (data / "cranfield/queries.jsonl").open(encoding="utf-8")
    return Traffic(good, bad, [json.loads(line)["text"] for line in queries])


def change_at(seed):
    return random.Random(f"change {seed}").randrange(1000, 3000)


def watch(before, after, seed, length, until=None):
    """The alarms of one stream."""
    watches, draws, change = Watches(), random.Random(seed), change_at(seed)
    metric = WatchedMetric(Scale(before.better))
    for number in range(length):
        trace = (before if number < change else after).trace(number, draws)
        watches.traces += 1
        watches.see_model(trace, trace.model)
        watches.see_input(trace)
        for name, value in trace.scores.items():
            watches.see_score(trace, name, value, metric)
        if until and watches.alarms and watches.alarms[-1].kind == until:
            break
    return watches.alarms


def false_alarm_rate(traffic, streams):
    return sum(bool(watch(traffic, traffic, seed, LENGTH)) for seed in range(streams)) / streams


def changed(traffic, kind):
    changes = {
        "quality": {"quality": 0.75},
        "model": {"model": "model-b"},
        "cohort": {"other_share": 0.2},
    }
    return replace(traffic, **changes[kind])


def delays(traffic, kind, streams):
    """An alarm that came before the change, or never, counts as `PATIENCE`."""
    found = []
    for seed in (f"{kind} {number}" for number in range(streams)):
        change = change_at(seed)
        alarms = watch(traffic, changed(traffic, kind), seed, change + PATIENCE, kind)
        times = [alarm.time + 1 - change for alarm in alarms if alarm.kind == kind]
        found.append(times[0] if times and times[0] > 0 else PATIENCE)
    return sorted(found)


def repeated(traffic, kind, streams):
    """The streams in which one lasting change gave more than one alarm of its kind."""
    runs = (watch(traffic, changed(traffic, kind), seed, LENGTH) for seed in range(streams))
    return sum(sum(alarm.kind == kind for alarm in alarms) > 1 for alarms in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--quality", type=float, default=0.85, help="of the steady streams")
    parser.add_argument("--metrics", type=int, default=1)
    parser.add_argument("--either-way", action="store_true", help="the direction is not known")
    given = parser.parse_args()
    traffic = replace(real(given.data) if given.data else simulated(), metrics=given.metrics)
    traffic.better = None if given.either_way else "higher"
    rate = false_alarm_rate(replace(traffic, quality=given.quality), given.streams)
    print(f"steady streams of {LENGTH:,} with any alarm: {rate:.1%}", flush=True)
    met, long_ones = rate <= MOST_FALSE_ALARMS, max(1, given.streams // 10)
    print("| Change | Median traces | 9 in 10 within | Alarmed twice |\n|---|---|---|---|")
    for kind, longest in LONGEST_DELAY.items():
        found = delays(traffic, kind, given.streams)
        twice = f"{repeated(traffic, kind, long_ones)} of {long_ones}"
        cells = f"{median(found):,.0f} | {found[len(found) * 9 // 10]:,.0f} | {twice}"
        print(f"| {kind} | {cells} |", flush=True)
        met &= median(found) <= longest
    sys.exit(not met)


if __name__ == "__main__":
    main()
