"""What `evaltasks run --estimate` prints."""

from evaltasks.common.policy import Policy
from evaltasks.common.wording import amount, count
from evaltasks.record.usage import Usage
from evaltasks.report.model import Block, Group, Headline, Notes, Table
from evaltasks.report.terminal import to_terminal
from evaltasks.runner.estimate_result import Estimate

HEADINGS = ("", "model", "calls", "tokens", "cost", "size of a call")


def render(estimates: list[Estimate], policy: Policy) -> str:
    blocks: list[Block] = []
    for one in estimates:
        rows = [(i.name, i.model or "-", *_cells(i.least, i.most), i.basis) for i in one.items]
        not_run = [f"{name} will not run: {why}." for name, why in one.not_run.items()]
        blocks += [
            Headline("ESTIMATE", f"{one.task}, {count(one.rows, 'row')}"),
            Group([Table(HEADINGS, rows, "<<>>><"), Notes(not_run)]),
        ]
    lines = []
    most = sum((item.most for one in estimates for item in one.items), Usage())
    if any(item.least != item.most for one in estimates for item in one.items):
        lines.append("A range goes from no answer changed to all changed.")
    lines.append("Nothing was spent.")
    if policy.repeats > 1:
        lines.append(f"A run that noise may have failed takes up to {policy.repeats} such epochs.")
    caps = policy.budget
    limits = (
        ("calls", caps.calls, most.calls),
        ("tokens", caps.tokens, most.tokens),
        ("usd", caps.usd, most.usd),
    )
    lines += [
        f"It may reach the budget of {cap:,} {name}: raise `budget` in evaltasks.yaml."
        for name, cap, used in limits
        if cap is not None and used > cap
    ]
    return to_terminal([*blocks, Notes(lines)])


def _cells(least: Usage, most: Usage) -> list[str]:
    ends = [(f"{u.calls:,}", f"{u.tokens:,}", amount(u.usd, "usd")) for u in (least, most)]
    calls, tokens, cost = (" to ".join(dict.fromkeys(pair)) for pair in zip(*ends, strict=True))
    return [calls, tokens if most.tokens else "-", "unknown" if most.unpriced else cost]
