from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from evaltasks.cli import draft
from evaltasks.cli.options import FILE, json_option, task_args_option
lazy from evaltasks.common.errors import UserError
lazy from evaltasks.common.files.jsonl import write_json
lazy from evaltasks.project.root import project_root
lazy from evaltasks.report.model import Report
lazy from evaltasks.report.terminal import to_terminal
lazy from evaltasks.tools.datasets import render
lazy from evaltasks.tools.datasets.check import check
lazy from evaltasks.tools.datasets.diff import diff
lazy from evaltasks.tools.datasets.importing import import_set
lazy from evaltasks.tools.datasets.related_files import prompt_files
lazy from evaltasks.tools.datasets.rotate import rotate
lazy from evaltasks.tools.datasets.task_set import set_of, sets_of_project
lazy from evaltasks.tools.datasets.to_promptfoo.bridge import serve
lazy from evaltasks.tools.datasets.to_promptfoo.export import export


def _fields(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str | None]:
    if not all("=" in text for text in given):
        raise click.BadParameter("should be FIELD=COLUMN, such as input=Question")
    return {field: column or None for field, _, column in (text.partition("=") for text in given)}


fields_option = click.option(
    "--field",
    "fields",
    multiple=True,
    callback=_fields,
    metavar="FIELD=COLUMN",
    help="The column of a field, as in golden's fields=. May be repeated.",
)


@click.group("dataset")
def command() -> None:
    """Look after golden sets."""


@command.command("check")
@click.argument("sets", nargs=-1, metavar="[SET]...")
@click.option("--corpus", type=FILE, help="The documents.  [default: corpus.* beside the set]")
@click.option(
    "--prompt",
    "prompts",
    type=FILE,
    multiple=True,
    help="A prompt to look for rows in.  [default: the project's prompts and rubrics]",
)
@fields_option
@json_option
def check_command(
    sets: tuple[str, ...],
    corpus: Path | None,
    prompts: tuple[Path, ...],
    fields: dict[str, str | None],
    json_file: Path | None,
) -> None:
    """Find repeats, leaks and rows that cannot pass.

    SET is a task's name or a file. With none, checks the sets of the project's tasks, and the
    newest version of each set in datasets/.
    """
    root = project_root()
    found = [set_of(name) for name in sets] or sets_of_project(root)
    searched = prompts or prompt_files(root)
    results = [check(source, root, {**own, **fields}, corpus, searched) for source, own in found]
    report = [block for result in results for block in render.checked(result)]
    _give(report, json_file and {"datasets": list(map(asdict, results))}, json_file)
    raise click.exceptions.Exit(int(any(result.blocks for result in results)))


@command.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@fields_option
@json_option
def diff_command(
    old: str, new: str | None, fields: dict[str, str | None], json_file: Path | None
) -> None:
    """Show the rows that were added, removed and changed.

    Each side is a SET (a task's name or a file), or REF:SET for its file at a git ref. One SET
    alone is held against HEAD, and REF:SET alone against the file on disk.
    """
    result = diff(old, new, fields)
    _give(render.diff(result), json_file and asdict(result), json_file)


@command.command("import")
@click.argument("source")
@click.argument("target", type=FILE)
@click.option("--qrels", type=FILE, help="Relevance judgements, for the queries in SOURCE.")
@fields_option
@json_option
def import_command(
    source: str,
    target: Path,
    qrels: Path | None,
    fields: dict[str, str | None],
    json_file: Path | None,
) -> None:
    """Write another tool's test set as JSONL.

    SOURCE is a set of promptfoo, DeepEval, Ragas or OpenAI evals, a BEIR folder, TREC topics
    with --qrels, or anything that golden reads. Nothing is overwritten.

    A promptfoo project also gets a task and its prompt files. Where one of its rows ends up
    checking nothing, the exit code is 1.
    """
    found, own = (Path(source).absolute(), {}) if Path(source).is_dir() else set_of(source)
    result = import_set(found, target, qrels, {**own, **fields})
    _give(render.imported(result), json_file and asdict(result), json_file)
    raise click.exceptions.Exit(int(bool(result.unchecked)))


@command.command("export")
@click.argument("task")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--model", "models", multiple=True, metavar="MODEL", help="PROVIDER/MODEL. May be repeated."
)
@task_args_option
@json_option
def export_command(
    task: str, folder: Path, models: tuple[str, ...], args: dict[str, Any], json_file: Path | None
) -> None:
    """Write a task as a promptfoo project."""
    result = export(task, folder.absolute(), models, args)
    _give(render.exported(result), json_file and asdict(result), json_file)


@command.command(hidden=True)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def bridge(folder: Path) -> None:
    """Answer an exported project's requests. Every export's bridge.cjs calls this by its name."""
    serve(folder)


@command.command("rotate")
@click.argument("name", metavar="SET")
@click.option("--fresh", type=FILE, required=True, help="New rows for the holdout.")
@fields_option
@json_option
def rotate_command(
    name: str, fresh: Path, fields: dict[str, str | None], json_file: Path | None
) -> None:
    """Move used holdout rows to dev and fresh rows in.

    SET is a task's name or a file. Writes its next version, and leaves SET as it is.
    """
    path, own = set_of(name)
    if not isinstance(path, Path):
        raise UserError("a set on the hub cannot be rotated; import it first", path)
    result = rotate(path, fresh, project_root(), {**own, **fields})
    _give(render.rotated(result), json_file and asdict(result), json_file)


def _give(report: Report, value: object, json_file: Path | None) -> None:
    click.echo(to_terminal(report), nl=False)
    if json_file:
        write_json(json_file, value)


command.add_command(draft.command)
