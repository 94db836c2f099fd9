from typing import Any

import click

from evaltasks.cli import options
from evaltasks.common.heap import import_for_an_eval
lazy from evaltasks.report.terminal import to_terminal
lazy from evaltasks.runner.run import RunOptions
lazy from evaltasks.tools.trial.report import report_of
lazy from evaltasks.tools.trial.selection import Selection
lazy from evaltasks.tools.trial.trial import try_rows


@click.command("try")
@click.argument("task", required=False)
@click.option("--task", "named", hidden=True)
@click.option("--row", "ids", multiple=True, metavar="ID", help="This row. May be repeated.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Rows with this tag.")
@click.option("--failing", is_flag=True, help="Rows that failed last time, those that broke first.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="At most N rows.  [default: 10]")
@click.option("--context", is_flag=True, help="Show what was retrieved.")
@click.option("--tool-calls", is_flag=True, help="Show the tool calls and the final state.")
@click.option("--model", metavar="MODEL", help="The model under test, as PROVIDER/MODEL.")
@options.model_role_option
@options.task_args_option
@options.rules_only_option
@click.option("--base", metavar="REF", help="Show the baseline of REF, such as origin/main.")
@click.option("--fresh", is_flag=True, help="Ask the model anew, and replay nothing.")
@options.concurrency_option
@options.log_dir_option
def command(
    task: str | None,
    named: str | None,
    ids: tuple[str, ...],
    tags: tuple[str, ...],
    failing: bool,
    limit: int | None,
    context: bool,
    tool_calls: bool,
    **given: Any,
) -> None:
    """Run some rows, and show each beside the baseline's.

    It gives no verdict, and never runs the holdout.
    """
    import_for_an_eval()
    running = RunOptions(tasks=list(filter(None, (task, named))), **given)
    trial = try_rows(running, Selection(ids, tags, failing, limit))
    shown = ["context"] * context + ["tool-calls"] * tool_calls
    click.echo(to_terminal(report_of(trial, shown)), nl=False)
    raise click.exceptions.Exit(2 if trial.run.faults else 0)
