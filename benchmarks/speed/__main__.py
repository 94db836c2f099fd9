"""python -m benchmarks.speed PEERS WORK

evaltasks, plain Inspect, promptfoo and DeepEval side by side; see README.md in this folder.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.cases import CASES, PEERS
from benchmarks.speed.process import Failed, isolate
from benchmarks.speed.services import Services
from benchmarks.speed.table import render
from benchmarks.speed.tools import TOOLS


def parse():
    parser = argparse.ArgumentParser(usage="%(prog)s PEERS WORK [options]", description=__doc__)
    add = parser.add_argument
    add("peers", type=Path, help="the folder that holds the peers' installs")
    add("work", type=Path, help="a folder for prepared projects and the results")
    add("--cases", nargs="+", choices=CASES, default=list(CASES))
    add("--tools", nargs="+", choices=TOOLS, default=["evaltasks", *PEERS, "floor"])
    add("--runs", type=int, default=3, help="0 only prepares")
    add("--scale", type=float, default=1, help="multiplies the rows of every case")
    add("--once-over", type=float, metavar="SECONDS", help="do not repeat a run that is so slow")
    add("--again", action="store_true", help="drop the saved runs of these cases and tools")
    add("--table", action="store_true", help="only print what is saved")
    return parser.parse_args()


def saved_runs(path):
    return json.loads(path.read_text()) if path.exists() else []


def save(path, runs):
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(runs, indent=1))
    draft.replace(path)


def is_due(saved, turn, once_over):
    slow = once_over and any(run.get("seconds", 0) > once_over for run in saved)
    return len(saved) <= turn and not slow and not any("failed" in run for run in saved)


def main():
    given = parse()
    isolate()
    bench = Bench(given.peers.absolute(), given.work.absolute(), Services())
    cases = [CASES[name].scaled(given.scale) for name in given.cases]
    # A file for each case and tool, so that commands which run side by side add up to one table.
    results = bench.work / f"results-{given.scale:g}"
    results.mkdir(parents=True, exist_ok=True)
    pairs = {
        results / f"{case.name}.{name}.json": (case, TOOLS[name])
        for case in cases
        for name in given.tools
        if name in case.tools and not given.table
    }
    versions = {name: bench.version(TOOLS[name]) for name in {t.name for _, t in pairs.values()}}
    for path, (case, tool) in pairs.items():
        if given.again or any("failed" in run for run in saved_runs(path)):
            path.unlink(missing_ok=True)
        print(f"preparing {case.name} for {tool.name}", file=sys.stderr)
        bench.prepare(case, tool)

    # The tools take turns, so that a slow spell of the machine falls on all of them.
    for turn in range(given.runs):
        for path, (case, tool) in pairs.items():
            if is_due(runs := saved_runs(path), turn, given.once_over):
                try:
                    figures = bench.measure(case, tool)
                except Failed as cause:
                    figures = {"failed": str(cause)}
                names = {"case": case.name, "tool": tool.name, "version": versions[tool.name]}
                runs.append({**names, "rows": case.rows, **figures})
                save(path, runs)
                print(runs[-1], file=sys.stderr)
    text, fine = render([run for path in results.glob("*.json") for run in saved_runs(path)])
    print(text)
    return 0 if fine else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failed, FileNotFoundError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
