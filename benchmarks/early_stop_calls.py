"""python -m benchmarks.early_stop_calls WORK

The judge calls of real `evaltasks run --early-stop` commands, those in flight at the stop included.
Every answer is new. System and judge are scripted, so the scores are known.
"""

import random
import shutil
import sys
from pathlib import Path
from statistics import median

from benchmarks.speed.cases import RIGHT, WRONG
from benchmarks.speed.process import isolate
from benchmarks.speed.services import Services
from benchmarks.wide.project import JUDGE, Project, Shape
from evaltasks.common.files.jsonl import write_jsonl

ROWS, TRIALS, JUDGE_SECONDS = 5000, 9, 0.1
FLIPS_EACH_WAY = ROWS // 40
WRONG_ROWS = range(0, ROWS, 5)
CHANGES = {"level": (0, 0, 4), "a 10-point drop": (ROWS // 10, 1, 15)}
"""The rows lost, the exit code, and how many times fewer calls are the goal."""


def answer(project, wrong, wording):
    replies = (
        {"answer": f"{wording}: order {row} has {WRONG if row in wrong else RIGHT}."}
        for row in range(ROWS)
    )
    write_jsonl(project.folder / "replies.jsonl", replies)


def changed(draw, lost):
    before = set(WRONG_ROWS)
    broken = draw.sample([row for row in range(ROWS) if row not in before], FLIPS_EACH_WAY + lost)
    return before.difference(draw.sample(WRONG_ROWS, FLIPS_EACH_WAY)).union(broken)


def main(work):
    isolate()
    services, folder, met = Services(), Path(work).absolute() / "early-stop", True
    shutil.rmtree(folder, ignore_errors=True)
    project = Project(folder, Shape(rows=ROWS, characters=0, scorers=(JUDGE,)))
    answer(project, set(WRONG_ROWS), "main")
    project.first_run()
    project.evaltasks("baseline")
    for name, (lost, exit_code, goal) in CHANGES.items():
        calls, seconds = [], []
        for trial in range(TRIALS):
            answer(project, changed(random.Random(trial), lost), f"{name} {trial}")
            services.reset(judge_seconds=JUDGE_SECONDS)
            seconds.append(project.evaltasks("run --early-stop", (exit_code,)).seconds)
            calls.append(services.judge.calls)
        fewer = ROWS / median(calls)
        print(f"{name}: {sorted(calls)} calls, {fewer:.1f} times fewer, in {median(seconds):.1f} s")
        met &= fewer >= goal
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
