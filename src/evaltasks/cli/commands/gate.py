from typing import Any

import click

from evaltasks.cli.options import logs_argument, task_option
from evaltasks.cli.verdict import give_verdict, verdict_options
lazy from evaltasks.runner.comparing import comparisons_of_logs


@click.command("gate")
@logs_argument
@task_option
@verdict_options
def command(logs: tuple[str, ...], tasks: tuple[str, ...], **options: Any) -> None:
    """Hold logs against their baselines.

    Takes the newest log of each task, or those of the tasks, logs and folders named.
    """
    give_verdict(lambda project: comparisons_of_logs(project, logs, tasks), options)
