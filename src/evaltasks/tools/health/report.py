"""The checks for a terminal, and for programs."""

from dataclasses import asdict

from evaltasks.common.wording import count, one_line
from evaltasks.report.screen import headline, screen
from evaltasks.report.table import columns
from evaltasks.tools.health.result import Check, Health, Status, TaskHealth, gravest

WORDS: dict[Status, str] = {
    "attention": "ATTENTION",
    "not_checked": "not checked",
    "ok": "ok",
    "not_applicable": "n/a",
}
HEADLINES: dict[Status, tuple[str, str]] = {
    "attention": ("NEEDS ATTENTION", "red"),
    "not_checked": ("PARTLY CHECKED", "yellow"),
    "ok": ("HEALTHY", "green"),
}


def render(health: Health) -> str:
    blocks = []
    if len(health.tasks) > 1:
        blocks.append([_headline(count(len(health.tasks), "task"), health.checks)])
    for task in health.tasks:
        blocks += [[_headline(one_line(task.task, 80), task.checks)], _table(task)]
    blocks.append([one_line(note, 400) for note in health.notes])
    blocks += [_steps(health, "not_checked", "To check the rest")]
    blocks += [_steps(health, "attention", "What to do")]
    return screen(blocks)


def as_json(health: Health) -> dict[str, object]:
    tasks = [
        {"task": one.task, "status": gravest(one.checks), "checks": list(map(asdict, one.checks))}
        for one in health.tasks
    ]
    return {"status": health.status, "tasks": tasks, "notes": health.notes}


def _headline(subject: str, checks: list[Check]) -> str:
    word, colour = HEADLINES[gravest(checks)]
    statuses = [check.status for check in checks]
    tally = (
        f"{count(statuses.count('attention'), 'finding')}, "
        f"{statuses.count('not_checked')} not checked, {statuses.count('ok')} ok"
    )
    return headline(word, colour, f"{subject}: {tally}")


def _table(task: TaskHealth) -> list[str]:
    rows = [
        (WORDS[one.status], _name(one), one_line(one.metric or "", 40), one_line(one.summary, 300))
        for one in task.checks
    ]
    return columns(rows, "<<<<")


def _steps(health: Health, status: Status, title: str) -> list[str]:
    """Each action once, with the checks that ask for it."""
    asked: dict[str, dict[str, None]] = {}
    for check in health.checks:
        if check.status == status and check.action:
            asked.setdefault(check.action, {})[_name(check)] = None
    lines = [f"  {', '.join(names)}: {action}" for action, names in asked.items()]
    return [f"{title}:", *lines] if lines else []


def _name(check: Check) -> str:
    return check.name.replace("_", " ")
