"""What `gate` and `run` share: their options, and how a verdict is given."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import click

from evaltasks.cli.options import (
    FILE,
    base_option,
    ci_option,
    cleared,
    log_dir_option,
    rules_only_option,
)
from evaltasks.common.errors import UserError
from evaltasks.report.gate.formats import FORMATS
lazy from evaltasks.baselines.gating import gate_project
lazy from evaltasks.baselines.project import Project, open_project
lazy from evaltasks.cli.ci.host import Host
lazy from evaltasks.cli.ci.hosts import host_named
lazy from evaltasks.cli.ci.override import Asked
lazy from evaltasks.common.files.text import write_atomic
lazy from evaltasks.gate.result import Comparison, GateResult, TaskResult
lazy from evaltasks.privacy.secrets import Redactor
lazy from evaltasks.project.root import project_root
lazy from evaltasks.report.gate import comment, terminal


def verdict_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of `give_verdict`."""
    options = [
        base_option,
        rules_only_option,
        click.option(
            "--override", metavar="REASON", help="Let a blocked change through, and say why."
        ),
        ci_option,
        log_dir_option,
        *(
            click.option(f"--{name}", type=FILE, callback=cleared, help=text)
            for name, (_, text) in FORMATS.items()
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def project_of(options: Mapping[str, Any]) -> Project:
    return _project(_asked(host_named(options["ci"]), options), options)


def _project(asked: Asked, options: Mapping[str, Any]) -> Project:
    project = open_project(
        options["log_dir"], options["base"], bool(asked.reason), options["rules_only"]
    )
    project.reports = [options[name].resolve() for name in FORMATS if options[name]]
    return project


def give_verdict(gather: Callable[[Project], list[Comparison]], options: Mapping[str, Any]) -> None:
    host = host_named(options["ci"])
    try:
        asked = _asked(host, options)
        project = _project(asked, options)
        result = gate_project(project, gather(project), asked.reason)
    except BaseException as error:
        # The report of an earlier run must not be left to pass for this one's.
        _write(_failure(error), host, options)
        raise
    if options["base"] or options["ci"]:
        result.override_advice = host.override_advice
    result.notes += filter(None, [asked.note])
    with host.quoting():
        click.echo(terminal.render(result), nl=False)
    _write(result, host, options)
    raise click.exceptions.Exit(result.exit_code)


def _asked(host: Host, options: Mapping[str, Any]) -> Asked:
    given = (options["override"] or "").strip()
    return Asked(given) if given else host.asked()


def _failure(error: BaseException) -> GateResult:
    cause = error.message if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    return GateResult("error", [TaskResult("evaltasks", "error", errors=[Redactor()(cause)])])


def _write(result: GateResult, host: Host, options: Mapping[str, Any]) -> None:
    if options["ci"]:
        # The jobs of a matrix share a name, and each needs a comment of its own.
        topic = [project_root().name, click.get_current_context().params["tasks"]]
        host.publish(comment.render(result), topic)
    for name, (module, _) in FORMATS.items():
        if path := options[name]:
            write_atomic(path, import_module(f"evaltasks.report.gate.{module}").render(result))
