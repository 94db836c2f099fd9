"""python -m benchmarks.wide WORK [GROUP...]

Times each reader, scorer, solver and command at a usual size and at ten times that. The exit code
is 1 when a CPU time grew more than fifteenfold.
"""

import shutil
import sys
from pathlib import Path

from benchmarks.dataset_scale import MOST_GROWTH
from benchmarks.speed.process import Failed, isolate
from benchmarks.speed.services import Services
from benchmarks.wide import commands, library, systems
from benchmarks.wide.server import WideHandler

GROUPS = {
    job.__name__: job
    for job in (
        *(library.readers, library.scorers, library.decide),
        *(commands.solvers, commands.shapes, commands.commands),
        *(systems.conversations, systems.streams, systems.replay),
        *(commands.authoring, commands.yardstick),
    )
}
TOO_SHORT_TO_TELL = 0.02


def costs(work, group, times):
    folder = work / f"{group}-{times}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return GROUPS[group](folder, times)


def cell(cost):
    return f"{cost.seconds:.2f} s, {cost.cpu_seconds:.2f} s of CPU, {cost.megabytes:.0f} MB"


def main(work, *groups):
    isolate()
    Services(WideHandler)
    work, linear = Path(work).absolute(), True
    for group in groups or GROUPS:
        print(f"\n| {group} | Usual | Ten times |\n|---|--:|--:|")
        both = zip(costs(work, group, 1), costs(work, group, 10), strict=True)
        for (name, small), (_, large) in both:
            print(f"| {name} | {cell(small)} | {cell(large)} |", flush=True)
            linear &= large.cpu_seconds <= MOST_GROWTH * max(small.cpu_seconds, TOO_SHORT_TO_TELL)
    return int(not linear)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
    except Failed as error:
        sys.exit(f"Error: {error}")
