import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
lazy from dotenv import find_dotenv, load_dotenv

from evaltasks.cli import options
from evaltasks.common.errors import UserError
lazy from evaltasks.common.files.text import write_atomic
lazy from evaltasks.report.html.page import to_html
lazy from evaltasks.report.terminal import to_terminal
lazy from evaltasks.tools.monitor import json_report
lazy from evaltasks.tools.monitor.report import report_of
lazy from evaltasks.tools.monitor.result import MonitorResult
lazy from evaltasks.tools.monitor.run import Monitor
lazy from evaltasks.tools.monitor.scales import GivenScale
lazy from evaltasks.tools.monitor.scoring import scoring_with
lazy from evaltasks.tools.monitor.webhook import Webhook

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
NUMBER = r"-?\d+(?:\.\d+)?"
FOR_A_TASK = {"roles": "--model-role", "args": "-T"}


def _duration(ctx: click.Context, option: click.Parameter, given: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", given.strip().lower())):
        raise click.BadParameter("should be a number and s, m, h or d, such as 90m")
    return float(found[1]) * SECONDS[found[2]]


def _scales(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, GivenScale | None]:
    pairs = (text.rpartition("=") for text in given)
    return {name.strip(): _scale(name, scale.strip().lower()) for name, _, scale in pairs}


def _scale(name: str, text: str) -> GivenScale | None:
    steps = [step.strip() for step in text.split("..")]
    numbers = [float(step) for step in steps if re.fullmatch(NUMBER, step)]
    if name and text == "off":
        return None
    if name and len(set(numbers)) == len(steps) == 2:
        return GivenScale.between(*numbers)
    if name and not numbers and all(steps) and len(set(steps)) == len(steps) > 1:
        return GivenScale.of_labels(steps)
    raise click.BadParameter(
        "should be NAME=WORST..BEST, such as stars=1..5 or tone=rude..curt..kind, or NAME=off"
    )


@click.command("monitor")
@click.argument("traces", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--state",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the monitor remembers what it has seen.",
)
@click.option("--task", metavar="NAME", help="Score with this task's scorers and golden set.")
@options.task_args_option
@options.model_role_option
@options.rules_only_option
@options.concurrency_option
@click.option(
    "--judge-share",
    "sample",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.1,
    metavar="SHARE",
    help="The share of the traces that judges see.  [default: 0.1]",
)
@click.option(
    "--dataset",
    type=options.FILE,
    help="The golden set, if it is not the task's.",
)
@click.option(
    "--scale",
    "scales",
    multiple=True,
    callback=_scales,
    metavar="NAME=WORST..BEST",
    help="The scale of a score that comes with the traces, in numbers or words, or NAME=off.  "
    "[default: from 0 to 1, and a move either way alarms]",
)
@click.option(
    "--reference",
    type=click.IntRange(20, 100_000),
    metavar="N",
    help="How many traces make the reference period.  [default: 1000]",
)
@click.option(
    "--max-silence",
    default="6h",
    callback=_duration,
    metavar="TIME",
    help="Exit 2 once no run has found a new trace for this long.  [default: 6h]",
)
@click.option("--webhook", metavar="VARIABLE", help="Post alarms to the URL in this variable.")
@click.option("--accept", is_flag=True, help="Take what the open alarms found as the new normal.")
@options.json_option
@click.option("--html", type=options.FILE, help="Draw the scores over time, with the alarms.")
def command(traces: tuple[Path, ...], **given: Any) -> None:
    """Score production traces and raise drift alarms.

    TRACES are files or folders of our own JSONL, OTLP JSON or Langfuse exports. A new alarm
    exits 1. A feed that is silent or mostly unreadable exits 2.
    """
    if not traces and not given["accept"]:
        raise click.UsageError("name the files or folders of traces")
    for name, flag in FOR_A_TASK.items():
        if given[name] and not given["task"]:
            raise click.UsageError(f"{flag} needs --task")

    def show(result: MonitorResult) -> None:
        click.echo(to_terminal(report_of(result)), nl=False)
        _write(result, given)

    try:
        with ExitStack() as stack:
            result = _monitor(given, stack).run(traces, show, given["accept"])
    except UserError as error:
        # The report of an earlier run must not be left to pass for this one's.
        _write(MonitorResult(str(given["state"]), faults=[error.message]), given)
        raise
    raise click.exceptions.Exit(result.exit_code)


def _monitor(given: dict[str, Any], stack: ExitStack) -> Monitor:
    load_dotenv(find_dotenv(usecwd=True))
    settings = ("state", "max_silence", "reference", "scales", "dataset")
    monitor = Monitor(*(given[name] for name in settings))
    monitor.webhook = Webhook(given["webhook"]) if given["webhook"] is not None else None
    if given["task"]:
        settings_of_task = ("task", "args", "roles", "rules_only", "concurrency", "sample")
        monitor.scoring = stack.enter_context(
            scoring_with(*(given[name] for name in settings_of_task))
        )
    return monitor


def _write(result: MonitorResult, given: dict[str, Any]) -> None:
    if given["json_file"]:
        write_atomic(given["json_file"], json_report.render(result))
    if given["html"]:
        write_atomic(given["html"], to_html(report_of(result, history=True)))
