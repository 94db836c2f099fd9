"""python -m benchmarks.macro_f1 [SHUFFLES]

How often the gate blocks macro-F1 when two runs of one simulated classifier are compared, and the
processor time that it adds to a verdict. The classes' sizes fall as 1, 1/2, 1/3 and so on.
"""

import random
import sys
import time

from evaltasks.common.policy import Policy
from evaltasks.gate.result import Comparison
from evaltasks.gate.verdict import gate
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import Attempt, RowRecord, Run

RIGHT = 0.8


def two_runs(rows, classes, draw, with_classes=True):
    names = [f"class{number}" for number in range(classes)]
    labels = draw.choices(names, [1 / size for size in range(1, classes + 1)], k=rows)
    for _ in range(2):
        run = Run("triage", metrics={"accuracy": MetricInfo(better="higher", range=(0, 1))})
        for row, label in enumerate(labels):
            said = label if draw.random() < RIGHT else draw.choice(names)
            attempt = Attempt(scores={"accuracy": float(said == label)})
            attempt.classes = {"accuracy": (label, said)} if with_classes else {}
            run.rows[str(row)] = RowRecord(str(row), attempts=[attempt])
        yield run


def harmless(rows, classes, shuffles):
    """The shares in which the test alone is significant, and in which the gate blocks macro-F1."""
    draw, significant, blocked = random.Random(0), 0, 0
    for _ in range(shuffles):
        result = gate([Comparison("triage", *two_runs(rows, classes, draw))], Policy())
        _, macro_f1 = result.tasks[0].metrics
        significant += macro_f1.p <= Policy().alpha
        blocked += macro_f1.verdict == "regressed"
    return significant / shuffles, blocked / shuffles


def seconds(rows, classes, with_classes):
    comparison = Comparison("triage", *two_runs(rows, classes, random.Random(0), with_classes))
    start = time.process_time()
    gate([comparison], Policy())
    return time.process_time() - start


def main(shuffles):
    met = True
    for rows, classes in ((50, 5), (200, 10)):
        significant, blocked = harmless(rows, classes, shuffles)
        print(
            f"{rows} rows, {classes} classes: p <= alpha {significant:.1%}, blocked {blocked:.1%}"
        )
        met &= blocked <= Policy().alpha
    for rows, classes in ((5000, 10), (5000, 1000), (50000, 10)):
        added = seconds(rows, classes, True) - seconds(rows, classes, False)
        print(f"{rows:,} rows, {classes:,} classes: {added:.2f} s more", flush=True)
        met &= added < 2 * rows / 5000
    return met


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 1000))
