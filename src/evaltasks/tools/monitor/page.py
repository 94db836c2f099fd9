"""The scores over time, with the alarms marked."""

from evaltasks.common.wording import amount, count
from evaltasks.report.html.charts import Point, over_time
from evaltasks.report.html.markup import Html, badge, paragraphs, table, tag
from evaltasks.report.html.page import page
from evaltasks.stats.intervals import share_interval
from evaltasks.tools.monitor import phrases
from evaltasks.tools.monitor.alarm import Alarm
from evaltasks.tools.monitor.result import MonitorResult

TONES = {"error": "bad", "alarm": "bad", "open": "doubt", "learning": "plain", "quiet": "good"}
ALARMS_SHOWN = 50


def render(result: MonitorResult) -> str:
    alarms = result.watches.alarms[-ALARMS_SHOWN:]
    rows = [[*phrases.METRIC_HEADINGS[:-1], "status"], *phrases.metric_rows(result)]
    key = (
        "The band is each point's 95% interval, the dashed line the reference, and an upright "
        "line an alarm about that score, the model or a cohort."
    )
    return page(
        f"{result.verdict.upper()}: production",
        tag("h1", badge(result.verdict.upper(), TONES[result.verdict]), " Production"),
        paragraphs([phrases.subject(result), *phrases.errors(result)]),
        [tag("h2", "Alarms"), map(_alarm, reversed(alarms))] if alarms else None,
        [
            tag("h2", "Scores"),
            table("Scores", rows, phrases.METRIC_ALIGNMENT),
            (_chart(result, metric, alarms) for metric in result.series),
            paragraphs([key], quiet=True),
        ]
        if result.series
        else None,
        paragraphs(phrases.remarks(result), quiet=True),
        paragraphs(phrases.next_steps(result)),
    )


def _alarm(alarm: Alarm) -> Html:
    tone = "bad" if alarm.status == "open" else "plain"
    return tag(
        "section",
        tag("p", badge(alarm.kind, tone), " ", phrases.finding(alarm)),
        tag("ul", (tag("li", f"{label}: {text}") for label, text in phrases.details(alarm))),
    )


def _chart(result: MonitorResult, metric: str, alarms: list[Alarm]) -> Html:
    points = [
        Point(
            one.since,
            one.mean,
            share_interval(min(1.0, one.mean), one.count),
            f"{amount(one.mean)} over {count(one.count, 'score')} to {phrases.moment(one.since)}",
        )
        for one in result.series[metric]
    ]
    events = [
        (alarm.time, f"{alarm.kind}: {phrases.finding(alarm)}")
        for alarm in alarms
        if alarm.metric in (metric, None)
    ]
    return over_time(metric, points, events, result.watches.quality[metric].learned.mean)
