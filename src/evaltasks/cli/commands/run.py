from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click

from evaltasks.cli.options import (
    concurrency_option,
    model_role_option,
    task_args_option,
    tier_option,
)
from evaltasks.cli.verdict import give_verdict, project_of, verdict_options
from evaltasks.common.heap import import_for_an_eval
lazy from evaltasks.common.files.jsonl import write_json
lazy from evaltasks.runner.estimate_report import render as render_estimates
lazy from evaltasks.runner.run import Runner, RunOptions
lazy from evaltasks.runner.shard_report import render as render_shard
lazy from evaltasks.runner.shards import Shard

ONE_AT_A_TIME = ("shard", "early_stop", "regrade", "join")


def _shard(
    ctx: click.Context, option: click.Parameter, given: str | None
) -> tuple[int, int] | None:
    if given is None:
        return None
    number, _, of = given.partition("/")
    if not (number.isdecimal() and of.isdecimal() and 1 <= int(number) <= int(of)):
        raise click.BadParameter("should be I/N with I from 1 to N, such as 2/4")
    return int(number), int(of)


@click.command("run")
@click.argument("tasks", nargs=-1, metavar="[TASK]...")
@tier_option
@click.option("--model", metavar="MODEL", help="The model under test, as PROVIDER/MODEL.")
@model_role_option
@task_args_option
@concurrency_option
@click.option(
    "--estimate", is_flag=True, help="Print the calls and cost to expect, and spend nothing."
)
@click.option("--early-stop", is_flag=True, help="Stop as soon as the verdict is settled.")
@click.option(
    "--escalate", is_flag=True, help="Run the full tier when a smoke run stays inconclusive."
)
@click.option(
    "--shard", callback=_shard, metavar="I/N", help="Run one part of the rows, for `gate` to join."
)
@click.option(
    "--join", is_flag=True, help="Take the shards' logs as the first epoch, and repeat if needed."
)
@click.option(
    "--regrade", is_flag=True, help="Score the newest log's answers anew; the system is not called."
)
@click.option(
    "--for-baseline",
    is_flag=True,
    help="Take every repeat, whatever the verdict, for a steadier baseline. "
    "Ask anew for the tenth of the rows with the oldest replies.",
)
@click.option(
    "--fresh", is_flag=True, help="Ask everything anew: replay no reply, and resume no run."
)
@verdict_options
def command(estimate: bool, **given: Any) -> None:
    """Evaluate tasks through Inspect, then gate them.

    A TASK is a name from evaltasks.yaml or tasks/, or a task file.
    """
    if len(chosen := [f"--{name.replace('_', '-')}" for name in ONE_AT_A_TIME if given[name]]) > 1:
        raise click.UsageError(f"{' and '.join(chosen)} cannot be used together")

    given["shard"] = given["shard"] and Shard(*given["shard"])
    options = RunOptions(**{field.name: given[field.name] for field in fields(RunOptions)})
    if estimate:
        _estimate(Runner(project_of(given), options), given["json"])
        return
    import_for_an_eval()
    if options.shard:
        _run_shard(Runner(project_of(given), options), options.shard)
    else:
        give_verdict(lambda project: Runner(project, options).compare(), given)


def _estimate(runner: Runner, json_file: Path | None) -> None:
    estimates = runner.estimate()
    click.echo(render_estimates(estimates, runner.session.policy), nl=False)
    if json_file:
        write_json(json_file, {"tasks": list(map(asdict, estimates))})


def _run_shard(runner: Runner, shard: Shard) -> None:
    runs = runner.run_shard(shard)
    click.echo(render_shard(runs), nl=False)
    raise click.exceptions.Exit(2 if any(run.faults for run in runs) else 0)
