"""The checks for a terminal, and for programs."""

from dataclasses import asdict

from evaltasks.common.wording import count, one_line
from evaltasks.report.model import Block, Headline, Notes, Table, Tone
from evaltasks.report.terminal import to_terminal
from evaltasks.tools.health.result import Check, Health, Status, TaskHealth, gravest

WORDS: dict[Status, str] = {
    "attention": "ATTENTION",
    "not_checked": "not checked",
    "ok": "ok",
    "not_applicable": "n/a",
}
HEADLINES: dict[Status, tuple[str, Tone]] = {
    "attention": ("NEEDS ATTENTION", "bad"),
    "not_checked": ("PARTLY CHECKED", "doubt"),
    "ok": ("HEALTHY", "good"),
}


def render(health: Health) -> str:
    blocks: list[Block] = []
    if len(health.tasks) > 1:
        blocks.append(_headline(count(len(health.tasks), "task"), health.checks))
    for task in health.tasks:
        blocks += [_headline(one_line(task.task, 80), task.checks), _table(task)]
    blocks.append(Notes(health.notes))
    blocks += [_steps(health, "not_checked", "To check the rest")]
    blocks += [_steps(health, "attention", "What to do")]
    return to_terminal(blocks)


def as_json(health: Health) -> dict[str, object]:
    tasks = [
        {"task": one.task, "status": gravest(one.checks), "checks": list(map(asdict, one.checks))}
        for one in health.tasks
    ]
    return {"status": health.status, "tasks": tasks, "notes": health.notes}


def _headline(subject: str, checks: list[Check]) -> Headline:
    word, tone = HEADLINES[gravest(checks)]
    statuses = [check.status for check in checks]
    tally = (
        f"{count(statuses.count('attention'), 'finding')}, "
        f"{statuses.count('not_checked')} not checked, {statuses.count('ok')} ok"
    )
    return Headline(word, f"{subject}: {tally}", tone)


def _table(task: TaskHealth) -> Table:
    rows = [
        (WORDS[one.status], _name(one), one_line(one.metric or "", 40), one_line(one.summary, 300))
        for one in task.checks
    ]
    return Table([], rows, "<<<<")


def _steps(health: Health, status: Status, title: str) -> Notes:
    """Each action once, with the checks that ask for it."""
    asked: dict[str, dict[str, None]] = {}
    for check in health.checks:
        if check.status == status and check.action:
            asked.setdefault(check.action, {})[_name(check)] = None
    lines = [f"  {', '.join(names)}: {action}" for action, names in asked.items()]
    return Notes([f"{title}:", *lines] if lines else [])


def _name(check: Check) -> str:
    return check.name.replace("_", " ")
