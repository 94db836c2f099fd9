from pathlib import Path

import click

from evaltasks.cli.options import FILE, json_option, log_dir_option, logs_argument, task_option
lazy from evaltasks.baselines.project import open_project
lazy from evaltasks.common.files.jsonl import write_json
lazy from evaltasks.report.terminal import to_terminal
lazy from evaltasks.tools.labels.calibrate import report
lazy from evaltasks.tools.labels.calibrate.calibrate import calibrate
lazy from evaltasks.tools.labels.calibrate.runs import saved_runs


@click.command("calibrate")
@logs_argument
@click.option(
    "--labels",
    type=FILE,
    help="The labels, as JSONL or a table.  [default: labels.jsonl beside the dataset]",
)
@task_option
@log_dir_option
@json_option
def command(
    logs: tuple[str, ...],
    labels: Path | None,
    tasks: tuple[str, ...],
    log_dir: str | None,
    json_file: Path | None,
) -> None:
    """Hold each scorer against labelled answers.

    Takes the newest log of each task, or the logs and folders named. Calls no model.
    """
    project = open_project(log_dir)
    result = calibrate(project, saved_runs(project, logs, tasks), labels)
    click.echo(to_terminal(report.report_of(result)), nl=False)
    if json_file:
        write_json(json_file, report.as_json(result))
    raise click.exceptions.Exit(1 if result.shortfalls else 0)
