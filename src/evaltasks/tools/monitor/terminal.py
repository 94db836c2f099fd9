"""The monitor's result for a terminal or cron's mail: the verdict first, the next step last."""

from click import style

from evaltasks.common.wording import one_line
from evaltasks.report.table import columns
from evaltasks.tools.monitor import phrases
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.result import MonitorResult

COLOURS = {"error": "red", "alarm": "red", "open": "yellow", "learning": "yellow", "quiet": "green"}


def render(result: MonitorResult) -> str:
    verdict = style(result.verdict.upper(), fg=COLOURS[result.verdict], bold=True)
    rows = phrases.metric_rows(result)
    blocks = [
        [f"{verdict}  {phrases.subject(result)}"],
        [one_line(text, 1000) for text in phrases.errors(result)],
        *(_alarm(alarm, "") for alarm in result.alarms),
        *(_alarm(alarm, " (still open)") for alarm in result.still_open),
        columns([phrases.METRIC_HEADINGS, *rows], phrases.METRIC_ALIGNMENT) if rows else [],
        ["  " * text.startswith(" ") + one_line(text, 1000) for text in phrases.remarks(result)],
        list(phrases.next_steps(result)),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _alarm(alarm: Alarm, remark: str) -> list[str]:
    details = [(f"  {label}", one_line(text, 300)) for label, text in phrases.details(alarm)]
    return [
        one_line(f"{alarm.kind}{remark}: {phrases.finding(alarm)}", 500),
        *columns(details, "<<"),
    ]
