"""python -m benchmarks.wide WORK [GROUP...]

Times each reader, scorer, solver and command at a usual size and at ten times that. The exit code
is 1 when a time grew more than fifteenfold.
"""

import shutil
import sys
from pathlib import Path

from benchmarks.dataset_scale import MOST_GROWTH
from benchmarks.speed.process import Failed, isolate
from benchmarks.speed.services import Services
from benchmarks.wide import commands, library

GROUPS = {
    job.__name__: job
    for job in (
        *(library.readers, library.scorers, library.decide),
        *(commands.solvers, commands.shapes, commands.commands),
    )
}
TOO_SHORT_TO_TELL = 0.02


def costs(work, group, times):
    folder = work / f"{group}-{times}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return GROUPS[group](folder, times)


def main(work, *groups):
    isolate()
    Services()
    work, linear = Path(work).absolute(), True
    for group in groups or GROUPS:
        print(f"\n| {group} | Usual | Ten times |\n|---|--:|--:|")
        both = zip(costs(work, group, 1), costs(work, group, 10), strict=True)
        for (name, small), (_, large) in both:
            cells = (f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in (small, large))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            linear &= large.seconds <= MOST_GROWTH * max(small.seconds, TOO_SHORT_TO_TELL)
    return int(not linear)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
    except Failed as error:
        sys.exit(f"Error: {error}")
