"""`evaltasks dataset draft`."""

from pathlib import Path

import click

from evaltasks.cli.options import FILE, concurrency_option
lazy from evaltasks.report.terminal import to_terminal
lazy from evaltasks.tools.datasets.draft.command import draft, report_of


@click.command("draft")
@click.argument("documents", metavar="DOCS", type=click.Path(path_type=Path))
@click.argument("out", type=FILE)
@click.option(
    "--model",
    required=True,
    envvar="INSPECT_EVAL_MODEL",
    metavar="MODEL",
    help="The model that writes them, as PROVIDER/MODEL or {model: ..., max-tokens: 500}.",
)
@click.option(
    "--rows",
    type=click.IntRange(1, 10_000),
    default=50,
    show_default=True,
    metavar="N",
    help="How many to ask for. Fewer are kept.",
)
@concurrency_option
def command(documents: Path, out: Path, model: str, rows: int, concurrency: int | None) -> None:
    """Have a model draft rows from documents, for a person to review.

    DOCS is a folder of Markdown or text, or a corpus file with an id and a text in each row.
    """
    result, usage = draft(documents, out, model, rows, concurrency)
    click.echo(to_terminal(report_of(result, usage, out)), nl=False)
    raise click.exceptions.Exit(2 if result.fault or not result.drafts else 0)
