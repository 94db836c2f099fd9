"""Options that mean the same in every command."""

from pathlib import Path

import click

lazy from evaltasks.common.files.yaml_text import parse_yaml

FILE = click.Path(dir_okay=False, path_type=Path)


def cleared(ctx: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """If the command fails, an earlier result must not be left to pass for its own."""
    if path and path.is_file() and not path.is_symlink():
        path.unlink()
    return path


logs_argument = click.argument("logs", nargs=-1, metavar="[TASK|LOG]...")
json_option = click.option(
    "--json", "json_file", type=FILE, callback=cleared, help="Write the result as JSON."
)
task_option = click.option(
    "--task", "tasks", multiple=True, metavar="NAME", help="Only this task. May be repeated."
)
log_dir_option = click.option(
    "--log-dir",
    metavar="DIR",
    help="Where logs are kept, such as s3://bucket/logs.  [default: logs]",
)
base_option = click.option(
    "--base",
    metavar="REF",
    help="Take the yardstick and baselines from where this branch left REF, such as origin/main.",
)
ci_option = click.option(
    "--ci",
    type=click.Choice(["github", "gitlab"], case_sensitive=False),
    help="Read overrides from this CI. On GitHub, a verdict goes to the summary and a comment.",
)
tier_option = click.option(
    "--tier",
    type=click.Choice(["smoke", "full", "release"], case_sensitive=False),
    help="Which rows to run.  [default: full]",
)
rules_only_option = click.option(
    "--rules-only", is_flag=True, help="Leave out the judges, so that no model or key is needed."
)
concurrency_option = click.option(
    "--concurrency",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Calls at once to each model or system that this command calls.",
)


def _roles(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.partition("=") for text in given]
    if not all(role and model for role, _, model in pairs):
        raise click.BadParameter("should be ROLE=PROVIDER/MODEL, such as grader=ollama/qwen3:4b")
    return {role: model for role, _, model in pairs}


model_role_option = click.option(
    "--model-role",
    "roles",
    multiple=True,
    callback=_roles,
    metavar="ROLE=MODEL",
    help="The judge's model, as grader=PROVIDER/MODEL.",
)


def parse_task_args(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, object]:
    pairs = [text.partition("=") for text in given]
    if not all(name and equals for name, equals, _ in pairs):
        raise click.BadParameter("should be NAME=VALUE")
    if not pairs:
        return {}

    return {name.replace("-", "_"): parse_yaml(value, f"-T {name}") for name, _, value in pairs}


task_args_option = click.option(
    "-T",
    "args",
    multiple=True,
    callback=parse_task_args,
    metavar="NAME=VALUE",
    help="An argument of the task.",
)
