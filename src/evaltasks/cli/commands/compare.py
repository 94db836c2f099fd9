from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from evaltasks.cli.options import (
    FILE,
    concurrency_option,
    json_option,
    log_dir_option,
    model_role_option,
    parse_task_args,
    rules_only_option,
    tier_option,
)
from evaltasks.common.errors import UserError
from evaltasks.common.heap import import_for_an_eval
lazy from evaltasks.baselines.project import open_project
lazy from evaltasks.common.files.text import write_atomic
lazy from evaltasks.tools.compare import report
lazy from evaltasks.tools.compare.comparison import CompareOptions, compare
lazy from evaltasks.tools.compare.matrix import Matrix
lazy from evaltasks.tools.compare.report import as_html, as_json, as_markdown
lazy from evaltasks.tools.compare.result import Decision

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEEDS = {
    **dict.fromkeys(("models", "args", "tier", "fresh"), "run"),
    "rubric": "pairwise",
    "checks": "cascade",
}


def _axes(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[object]]:
    axes: dict[str, list[object]] = {}
    for text in dict.fromkeys(given):
        for name, value in parse_task_args(ctx, option, (text,)).items():
            axes.setdefault(name, []).append(value)
    return axes


@click.command("compare")
@click.argument("names", nargs=-1, metavar="LOG LOG... | --run [TASK]...")
@click.option("--run", is_flag=True, help="Make the logs: each model with each task argument.")
@click.option(
    "--model", "models", multiple=True, metavar="MODEL", help="A model to try. May be repeated."
)
@click.option(
    "-T",
    "args",
    multiple=True,
    callback=_axes,
    metavar="NAME=VALUE",
    help="An argument of the task. Repeat a name to try each value.",
)
@tier_option
@click.option("--fresh", is_flag=True, help="Run the cells that have finished again too.")
@click.option(
    "--pairwise", is_flag=True, help="Ask a judge which answer is better, in both orders."
)
@click.option("--rubric", type=INPUT_FILE, help="Your own rubric for --pairwise.")
@click.option(
    "--cascade", is_flag=True, help="Work out what a slow run behind a fast one would give."
)
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="METRIC",
    help="The check whose failure calls the slow run. May be repeated.",
)
@click.option(
    "--labels", type=INPUT_FILE, help="People's labels.  [default: labels.jsonl by the dataset]"
)
@model_role_option
@rules_only_option
@concurrency_option
@log_dir_option
@json_option
@click.option("--markdown", type=FILE, help="Write what is printed to a file too.")
@click.option(
    "--html", type=FILE, help="Write one self-contained page, with the rows side by side."
)
def command(names: tuple[str, ...], **given: Any) -> None:
    """Choose between prompts and models, on quality, time and cost.

    Prints a decision table as Markdown. A LOG may be a folder of logs.
    """
    for option in command.params:
        if (needed := NEEDS.get(option.name or "")) and given[option.name] and not given[needed]:
            raise click.UsageError(f"{option.opts[0]} goes with --{needed}")
    if given["pairwise"] and given["rules_only"]:
        raise click.UsageError("--pairwise and --rules-only cannot be used together")

    if given["run"]:
        import_for_an_eval()
    matrix = Matrix(names, given["models"], given["args"], given["roles"], given["tier"])
    options = CompareOptions(**{field.name: given[field.name] for field in fields(CompareOptions)})
    try:
        project = open_project(given["log_dir"], rules_only=given["rules_only"])
        decision = compare(project, matrix if given["run"] else names, options)
    except UserError as error:
        # The table of an earlier call must not be left to pass for this one's.
        _write(Decision(errors=[error.message]), given)
        raise
    click.echo(report.as_markdown(decision), nl=False)
    _write(decision, given)
    raise click.exceptions.Exit(2 if decision.errors else 0)


def _write(decision: Decision, given: dict[str, Any]) -> None:
    for name, render in {"json_file": as_json, "markdown": as_markdown, "html": as_html}.items():
        if path := given[name]:
            write_atomic(path, render(decision))
