"""The saved runs as Markdown: their medians, then each target."""

from dataclasses import dataclass
from statistics import median

from benchmarks.speed.cases import CASES, PEERS
from benchmarks.speed.tools import TOOLS

FIGURES = {
    "first_call": "First call, s",
    "cpu_seconds": "CPU s",
    "megabytes": "Peak MB",
    "system_calls": "System calls",
    "judge_calls": "Judge calls",
    "passed": "Passed",
}


@dataclass(frozen=True)
class Target:
    case: str
    figure: str
    most: float
    """As a multiple of the lowest figure among `against`; with none, in the figure's own unit."""
    against: tuple[str, ...] = PEERS
    of_case: str | None = None


TARGETS = {
    "Large prompt: half the time of promptfoo with its cache": Target(
        "prompt-large", "seconds", 1 / 2, ("promptfoo",)
    ),
    "Large prompt: a twelfth of a fresh peer's waiting alone": Target(
        "prompt-large", "seconds", CASES["prompt-large"].fresh_seconds / 12, ()
    ),
    "Prompt: faster than promptfoo with its cache": Target("prompt", "seconds", 1, ("promptfoo",)),
    "Function: a quarter of a fresh peer's waiting alone": Target(
        "function", "seconds", CASES["function"].fresh_seconds / 4, ()
    ),
    "Function: a twentieth of its calls": Target("function", "calls", 2000 / 20, ()),
    "No request changed: no call, with no key": Target("unchanged", "calls", 0, ()),
    "Refresh: a fifth of the 6,000 calls without replay": Target("refresh", "calls", 1200, ()),
    "Fresh runner: a fifth of the best peer's time": Target("fresh", "seconds", 1 / 5),
    "Fresh runner: a twentieth of its judge calls": Target("fresh", "judge_calls", 1 / 20),
    "Caches restored: no slower than promptfoo": Target("cached", "seconds", 1, ("promptfoo",)),
    "Every answer changed: no slower than the best peer": Target("changed", "seconds", 1),
    "Harness: no slower than promptfoo": Target("harness", "seconds", 1, ("promptfoo",)),
    "Harness: 60% of promptfoo's memory": Target("harness", "megabytes", 0.6, ("promptfoo",)),
    **{
        f"`{name}`: within 5% of the previous release": Target(name, "seconds", 1.05, ("previous",))
        for name in ("fresh", "changed", "harness", "gate-small", "gate-large")
    },
    "Small `gate`: twice `inspect --version`": Target(
        "gate-small", "seconds", 2, ("inspect",), "start"
    ),
    "Large `gate`: ten times the small one": Target(
        "gate-large", "seconds", 10, ("evaltasks",), "gate-small"
    ),
    "Large `gate`: under 1,000 MB": Target("gate-large", "megabytes", 1000, ()),
    "`--help`: a fifth of `inspect --version`": Target("start", "seconds", 1 / 5, ("inspect",)),
}


def render(results):
    """The text, and whether no run failed and no measured target was missed."""
    runs = {}
    for result in results:
        runs.setdefault((result["case"], result["tool"]), []).append(result)
    lines = [
        f"| Case | Rows | Tool | Wall s (range) | {' | '.join(FIGURES.values())} | Runs |",
        "|---|--:|---|--:|" + "--:|" * (len(FIGURES) + 1),
        *(_row(runs[case, tool]) for case in CASES for tool in TOOLS if (case, tool) in runs),
        "",
        "| Target | evaltasks | Limit | Result |",
        "|---|--:|--:|---|",
    ]
    fine = not any("failed" in result for result in results)
    for name, target in TARGETS.items():
        ours, limit = _median(runs.get((target.case, "evaltasks")), target.figure), target.most
        case = target.of_case or target.case
        others = [_median(runs.get((case, tool)), target.figure) for tool in target.against]
        if ours is None or None in others:
            lines.append(f"| {name} | | | not measured |")
            continue
        limit *= min(others, default=1)
        fine &= ours <= limit
        word = "met" if ours <= limit else "missed"
        lines.append(f"| {name} | {_figure(ours)} | {_figure(limit)} | {word} |")
    return "\n".join(lines), fine


def _median(runs, figure):
    return median(run[figure] for run in runs) if runs and all(figure in r for r in runs) else None


def _figure(value):
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _row(runs):
    last = runs[-1]
    cells = [CASES[last["case"]].title, f"{last['rows']:,}" if last["rows"] else ""]
    cells.append(f"{last['tool']} {last['version']}")
    if failures := [run["failed"] for run in runs if "failed" in run]:
        cells += [f"failed: {failures[0]}", *[""] * len(FIGURES)]
    else:
        times = [run["seconds"] for run in runs]
        spread = f" ({_figure(min(times))} to {_figure(max(times))})" if len(runs) > 1 else ""
        cells.append(_figure(median(times)) + spread)
        cells += [_figure(_median(runs, figure)) for figure in FIGURES]
    return f"| {' | '.join(cells)} | {len(runs)} |"
