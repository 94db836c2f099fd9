from pathlib import Path

import click

lazy from evaltasks.report.terminal import to_terminal
lazy from evaltasks.tools.init.report import report_of
lazy from evaltasks.tools.init.scaffold import write_starter


@click.command("init")
@click.argument(
    "folder", default=".", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path)
)
def command(folder: Path) -> None:
    """Write a starter project that runs as it stands.

    It needs no model or key. Files that are already there are left as they are.
    """
    click.echo(to_terminal(report_of(write_starter(folder))), nl=False)
