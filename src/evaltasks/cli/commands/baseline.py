from pathlib import Path

import click

from evaltasks.cli.options import (
    base_option,
    ci_option,
    json_option,
    log_dir_option,
    logs_argument,
    task_option,
)
lazy from evaltasks.baselines.accept import accept
lazy from evaltasks.baselines.history import Override
lazy from evaltasks.baselines.logs import runs_or_refuse
lazy from evaltasks.baselines.project import open_project
lazy from evaltasks.baselines.refresh import Refresh
lazy from evaltasks.cli.ci.hosts import host_named
lazy from evaltasks.common.files.jsonl import write_json
lazy from evaltasks.project.root import project_root
lazy from evaltasks.report import acceptance
lazy from evaltasks.report.markdown import to_markdown
lazy from evaltasks.report.terminal import to_terminal
lazy from evaltasks.runner.comparing import comparison_for_baseline as compare


@click.command("baseline")
@logs_argument
@task_option
@click.option("--reason", help="Accept a run that the gate blocks, and record why.")
@click.option("--by", metavar="NAME", help="Who gives the reason.  [default: git's user.name]")
@click.option("--anchor", is_flag=True, help="Count small losses from this run on.")
@click.option(
    "--push", is_flag=True, help="Push them to the branch eval-baselines, for the commit at HEAD."
)
@base_option
@ci_option
@log_dir_option
@json_option
def command(
    logs: tuple[str, ...],
    tasks: tuple[str, ...],
    reason: str | None,
    by: str | None,
    anchor: bool,
    push: bool,
    base: str | None,
    ci: str | None,
    log_dir: str | None,
    json_file: Path | None,
) -> None:
    """Accept logs as the baselines.

    Takes the newest log of each task, or those of the tasks, logs and folders named.
    """
    if base and push:
        raise click.UsageError("--base and --push cannot be used together")

    host, reason = host_named(ci), (reason or "").strip()
    override = Override(by or host.person(project_root()), reason) if reason else None
    if push:
        results = Refresh(log_dir, override, anchor, host.overrides_in, compare).push(logs, tasks)
    else:
        project = open_project(log_dir, base, overridden=bool(override))
        runs = runs_or_refuse(project, logs, tasks)
        results = [accept(project, run, override, anchor, None, compare) for run in runs]
    report = acceptance.blocks(results, push)
    with host.quoting():
        click.echo(to_terminal(report), nl=False)
    host.publish(to_markdown(report))
    if json_file:
        write_json(json_file, acceptance.as_json(results))
    raise click.exceptions.Exit(max(result.exit_code for result in results))
