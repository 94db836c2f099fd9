from pathlib import Path
from typing import Any

import click

from evaltasks.cli.options import FILE, log_dir_option, logs_argument, task_option
from evaltasks.common.errors import short_path
from evaltasks.common.wording import count
lazy from evaltasks.baselines.project import Project, open_project
lazy from evaltasks.cli.review_proposals import review_proposals
lazy from evaltasks.project.git import person
lazy from evaltasks.tools.labels.calibrate.runs import saved_runs
lazy from evaltasks.tools.labels.review.guides import with_guides
lazy from evaltasks.tools.labels.review.queue import queue_of
lazy from evaltasks.tools.labels.review.sheet import export_sheet, import_sheet
lazy from evaltasks.tools.labels.review.terminal import label_in_terminal

NEXT_STEP = "Hold the scorers against them: evaltasks calibrate"


@click.command("review")
@logs_argument
@click.option(
    "--labels", type=FILE, help="Where labels go.  [default: labels.jsonl beside the dataset]"
)
@click.option(
    "--sample",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    metavar="N",
    help="Rows in the random sample, counting those already labelled.",
)
@click.option("--by", metavar="NAME", help="Who labels.  [default: git's user.name]")
@click.option("--export", type=FILE, help="Review in a .csv, .tsv or .xlsx instead.")
@click.option("--import", "import_", type=FILE, help="Take the decisions from such a sheet.")
@click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Review the monitor's candidates instead.",
)
@click.option("--drafts", type=FILE, help="Review the rows of `dataset draft` instead.")
@click.option(
    "--dataset", metavar="SET", help="The golden set, or the task, that candidates or drafts join."
)
@task_option
@log_dir_option
def command(by: str | None, **given: Any) -> None:
    """Label answers, or turn drafts and the monitor's candidates into golden rows.

    Offers a random sample, the answers with no verdict, and those on which scorers disagree.
    Takes the newest log of each task, or the logs and folders named.
    """
    if given["export"] and given["import_"]:
        raise click.UsageError("--export and --import cannot be used together")
    if given["state"] and given["drafts"]:
        raise click.UsageError("--state and --drafts cannot be used together")
    proposals = given["state"] or given["drafts"]
    if given["dataset"] and not proposals:
        raise click.UsageError("--dataset needs --state or --drafts")
    if proposals and (given["logs"] or given["labels"] or len(given["tasks"]) > 1):
        raise click.UsageError("--state and --drafts take no LOG or --labels, and one --task")

    project = open_project(given["log_dir"])
    by = (by or "").strip() or person(project.root)
    if proposals:
        review_proposals(given, by)
    else:
        click.echo(_import(project, by, given) if given["import_"] else _offer(project, by, given))


def _import(project: Project, by: str, given: dict[str, Any]) -> str:
    runs = saved_runs(project, given["logs"], given["tasks"])
    added = import_sheet(project.root, given["import_"], runs, given["labels"], by)
    lines = [f"Saved {count(new, 'new label')} in {short_path(to)}." for to, new in added.items()]
    return "\n".join([*lines, NEXT_STEP])


def _offer(project: Project, by: str, given: dict[str, Any]) -> str:
    runs = saved_runs(project, given["logs"], given["tasks"])
    items = with_guides(queue_of(project.root, runs, given["labels"], given["sample"]))
    if not items:
        return f"No answer waits for a label. A larger --sample offers more.\n{NEXT_STEP}"
    if sheet := given["export"]:
        export_sheet(sheet, items)
        return (
            f"Wrote {count(len(items), 'answer')} to {sheet}. Under label, write correct or "
            f"incorrect, from the top down.\nThen: evaltasks review --import {sheet}"
        )
    saved = label_in_terminal(project.root, items, by)
    files = ", ".join(dict.fromkeys(short_path(item.path) for item in items))
    return f"\nSaved {count(saved, 'label')} in {files}.\n{NEXT_STEP}"
