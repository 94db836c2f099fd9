from pathlib import Path

import click

from evaltasks.cli.options import base_option, json_option, log_dir_option, task_option
lazy from evaltasks.baselines.project import open_project
lazy from evaltasks.common.files.jsonl import write_json
lazy from evaltasks.tools.health import report
lazy from evaltasks.tools.health.examine import health_of


@click.command("health")
@click.argument("names", nargs=-1, metavar="[TASK]...")
@task_option
@click.option("--strict", is_flag=True, help="Exit with 1 when a check needs attention.")
@base_option
@log_dir_option
@json_option
def command(
    names: tuple[str, ...],
    tasks: tuple[str, ...],
    strict: bool,
    base: str | None,
    log_dir: str | None,
    json_file: Path | None,
) -> None:
    """Say whether the eval itself still works.

    Reads the baselines, their history and the recent logs. It calls no model.
    """
    health = health_of(open_project(log_dir, base), (*names, *tasks))
    click.echo(report.render(health), nl=False)
    if json_file:
        write_json(json_file, report.as_json(health))
    raise click.exceptions.Exit(int(strict and health.status == "attention"))
