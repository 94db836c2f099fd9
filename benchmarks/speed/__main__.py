"""python -m benchmarks.speed PEERS WORK

evaltasks, plain Inspect, promptfoo and DeepEval side by side; see README.md in this folder.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.speed.bench import Bench, takes_part
from benchmarks.speed.cases import CASES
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
    add("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    add("--runs", type=int, default=3, help="0 only prepares, and prints what is saved")
    add("--scale", type=float, default=1, help="multiplies the rows of every case")
    add("--once-over", type=float, metavar="SECONDS", help="do not repeat a run that is so slow")
    add("--again", action="store_true", help="drop the saved runs of these cases and tools")
    return parser.parse_args()


def save(path, results):
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(results, indent=1))
    draft.replace(path)


def of(results, case, tool):
    return [run for run in results if (run["case"], run["tool"]) == (case.name, tool.name)]


def is_due(saved, turn, once_over):
    slow = once_over and any(run.get("seconds", 0) > once_over for run in saved)
    return len(saved) <= turn and not slow and not any("failed" in run for run in saved)


def main():
    given = parse()
    isolate()
    bench = Bench(given.peers.absolute(), given.work.absolute(), Services())
    cases = [CASES[name].scaled(given.scale) for name in given.cases]
    tools = [TOOLS[name] for name in given.tools]
    pairs = [(case, tool) for case in cases for tool in tools if takes_part(case, tool)]
    versions = {tool.name: bench.version(tool) for tool in tools}

    path = bench.work / f"results-{given.scale:g}.json"
    results = json.loads(path.read_text()) if path.exists() else []
    for case, tool in pairs:
        dropped = [run for run in of(results, case, tool) if given.again or "failed" in run]
        results = [run for run in results if run not in dropped]
        print(f"preparing {case.name} for {tool.name}", file=sys.stderr)
        bench.prepare(case, tool)

    # The tools take turns, so that a slow spell of the machine falls on all of them.
    for turn in range(given.runs):
        for case, tool in pairs:
            if is_due(of(results, case, tool), turn, given.once_over):
                try:
                    figures = bench.measure(case, tool)
                except Failed as cause:
                    figures = {"failed": str(cause)}
                names = {"case": case.name, "tool": tool.name, "version": versions[tool.name]}
                results.append({**names, "rows": case.rows, **figures})
                save(path, results)
                print(results[-1], file=sys.stderr)
    text, fine = render(results)
    print(text)
    return 0 if fine else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failed, FileNotFoundError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
