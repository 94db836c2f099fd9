"""What a run costs, and how long it takes."""

from collections.abc import Iterator
from statistics import median

from evaltasks.common.wording import amount, count
from evaltasks.tools.health.result import Check, Records, finding

HISTORY_RUNS = 10
NEAR_THE_BUDGET = 0.8
SLOW_SECONDS = 600
KEEP_LOGS = "Run it, or name the folder that has its logs with --log-dir"


def check_cost(records: Records) -> Iterator[Check]:
    usages = [one.run.usage for one in records.logged]
    usages = usages or [entry.usage for entry in records.history[-HISTORY_RUNS:] if entry.usage]
    if not usages:
        yield Check("cost", "not_checked", "no run's use of models is on record", KEEP_LOGS)
        return
    caps = records.policy.budget.model_dump()
    middle = {name: median(getattr(usage, name) for usage in usages) for name in caps}
    near = [
        name
        for name, cap in caps.items()
        if cap and max(getattr(usage, name) for usage in usages) > NEAR_THE_BUDGET * cap
    ]
    unpriced = any(usage.unpriced for usage in usages)
    calls, tokens = count(round(middle["calls"]), "call"), count(round(middle["tokens"]), "token")
    price = "no known price" if unpriced else amount(middle["usd"], "usd")
    summary = f"{calls}, {tokens}, {price} {_a_run(len(usages))}"
    figures = {**middle, "usd": None if unpriced else middle["usd"], "runs": len(usages)}
    if near:
        summary += f"; a run took over {NEAR_THE_BUDGET:.0%} of the budget's {' and '.join(near)}"
        action = "Raise `budget` before it stops a run, or use --early-stop or --tier smoke"
        yield Check("cost", "attention", summary, action, figures=figures)
    elif unpriced:
        action = "Give the model's price under `prices` in evaltasks.yaml"
        yield Check("cost", "not_checked", summary, action, figures=figures)
    else:
        yield Check("cost", "ok", summary, figures=figures)


def check_time(records: Records) -> Iterator[Check]:
    if not records.logged:
        yield Check("time", "not_checked", "there is no finished log of it", KEEP_LOGS)
        return
    seconds = median(one.seconds for one in records.logged)
    taken = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    yield finding(
        "time",
        seconds > SLOW_SECONDS,
        f"{taken if seconds else 'under 1 s'} {_a_run(len(records.logged))}",
        "Raise --concurrency, or use --early-stop, --shard or --tier smoke",
        seconds=seconds,
        runs=len(records.logged),
    )


def _a_run(runs: int) -> str:
    return "in its one run" if runs == 1 else f"a run (median of {runs})"
