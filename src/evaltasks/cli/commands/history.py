from pathlib import Path

import click

from evaltasks.cli.options import FILE, base_option, cleared, json_option, task_option
lazy from evaltasks.baselines.base_notes import notes_without_base
lazy from evaltasks.baselines.project import open_project
lazy from evaltasks.common.files.jsonl import write_json
lazy from evaltasks.common.files.text import write_atomic
lazy from evaltasks.tools.history import report
lazy from evaltasks.tools.history.gather import trends_of


@click.command("history")
@click.argument("names", nargs=-1, metavar="[TASK]...")
@task_option
@base_option
@json_option
@click.option(
    "--html", type=FILE, callback=cleared, help="Write one self-contained page, with charts."
)
def command(
    names: tuple[str, ...],
    tasks: tuple[str, ...],
    base: str | None,
    json_file: Path | None,
    html: Path | None,
) -> None:
    """Show each metric and slice over the merges.

    Marks the anchor, overrides and edits of the yardstick. It reads only the baselines' history.
    """
    project = open_project(base=base)
    if base is None:
        project.notes += notes_without_base(project.root)
    trends = trends_of(project, (*names, *tasks))
    click.echo(report.as_text(trends, project.notes), nl=False)
    if json_file:
        write_json(json_file, report.as_json(trends, project.notes))
    if html:
        write_atomic(html, report.as_html(trends, project.notes))
